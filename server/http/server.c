#include <malloc.h>
#include <sys/random.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "core/simd/simd.h"
#include "server/http/internal.h"
#include "server/json/write.h"
#include "server/log.h"

/* Holds a request's head, and a chunk of a stream. It is cleared after every request. */
static const size_t CONNECTION_MEMORY = (size_t)64 << 10;
static const size_t THREAD_STACK = 2 * MEBIBYTE;

static bool read_pem(const char *path, char **text, failure *why) {
    if (!path) return true;
    FILE *file = fopen(path, "re");
    bool ok =
        (file && getdelim(text, &(size_t){0}, '\0', file) > 0) ||
        failure_set(why, FAILURE_INVALID, "bad_setting", "Cannot read a PEM file at %s: %m.", path);
    if (file) fclose(file);
    return ok;
}

http_server *http_server_new(const config *settings, const http_route *routes, failure *why) {
    http_server *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    size_t route_count = 0;
    while (routes[route_count].method) route_count++;
    uint64_t seed;
    if (getentropy(&seed, sizeof seed)) seed = time(NULL);
    *self = (http_server){
        .settings = settings,
        .routes = routes,
        .route_count = route_count,
        .listener = -1,
        .keys_lock = PTHREAD_MUTEX_INITIALIZER,
        .clients = {.lock = PTHREAD_MUTEX_INITIALIZER,
                    .limit = settings->max_connections,
                    .patience = (double)settings->idle_timeout},
        .out_of_memory = reply_for_out_of_memory(),
        .metrics = metrics_new(route_count),
        .next_id = seed,
    };
    if (((self->out_of_memory && self->metrics) || failure_no_memory(why)) &&
        access_load_keys(self, why) && read_pem(settings->tls_cert, &self->certificate, why) &&
        read_pem(settings->tls_key, &self->private_key, why) && listener_open(self, why))
        return self;
    http_server_free(self);
    return NULL;
}

void http_server_free(http_server *self) {
    if (!self) return;
    if (self->listener >= 0) close(self->listener);
    if (self->out_of_memory) MHD_destroy_response(self->out_of_memory);
    key_set_release(self->keys);
    free(self->metrics);
    free(self->certificate);
    free(self->private_key);
    free(self);
}

/* libmicrohttpd would decode the path before we split it, and make a%2Fb two segments. */
static size_t leave_escaped(UNUSED void *closure, UNUSED struct MHD_Connection *connection,
                            char *text) {
    return strlen(text);
}

static struct MHD_Daemon *start(http_server *self, failure *why) {
    struct MHD_OptionItem tls[] = {
        {MHD_OPTION_HTTPS_MEM_CERT, 0, self->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, self->private_key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END}};
    if (self->certificate)
        gmp_wait_for_memory();
    else
        tls[0].option = MHD_OPTION_END;
    /* clang-format off */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC |
            (self->certificate ? MHD_USE_TLS : 0),
        0, NULL, NULL, request_advance, self,
        MHD_OPTION_LISTEN_SOCKET, self->listener,
        MHD_OPTION_NOTIFY_CONNECTION, request_notice_connection, self,
        MHD_OPTION_NOTIFY_COMPLETED, request_end, self,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)self->clients.limit + 4 * SPARE_CLIENTS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY,
        MHD_OPTION_THREAD_STACK_SIZE, THREAD_STACK,
        MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    if (!daemon)
        failure_record(why, FAILURE_INTERNAL, "cannot_start", "Cannot start serving%s.",
                       self->certificate ? ". --tls-cert and --tls-key must be a certificate and "
                                           "its unencrypted key, both as PEM"
                                         : ": out of memory or threads");
    return daemon;
}

static void announce(const http_server *self) {
    json_writer line;
    if (!log_begin(&line, LOG_INFO, "listening")) return;
    write_string_member(&line, "url", self->url);
    write_string_member(&line, "version", GRAPHKIN_VERSION);
    write_string_member(&line, "db", self->settings->db);
    write_string_member(&line, "simd", simd_name(simd_chosen()));
    write_integer_member(&line, "threads", (int64_t)self->settings->threads);
    log_end(&line);
}

/* Keeps an eye on the clients for a moment. True if a signal to stop came. */
static bool watch(http_server *self, const sigset_t *signals, long milliseconds) {
    client_list_sweep(&self->clients);
    int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = milliseconds * 1000000});
    if (number == SIGHUP) access_reload_keys(self);
    return number > 0 && number != SIGHUP;
}

/* Each connection's thread allocates from an arena of its own, where what one large request freed
 * is of no use to the next. Returns when to do this again: seldom, if it took long. */
static double give_memory_back(void) {
    double start = clock_seconds();
    malloc_trim(0);
    return start + 1 + 200 * (clock_seconds() - start);
}

bool http_server_run(http_server *self, void *closure, work_context blank, const sigset_t *signals,
                     failure *why) {
    self->closure = closure;
    self->blank = blank;
    struct MHD_Daemon *daemon = start(self, why);
    if (!daemon) return self->listener = -1, false; /* which libmicrohttpd may have closed */
    announce(self);
    for (double due = 0; !watch(self, signals, 250);)
        if (!self->working && clock_seconds() > due) due = give_memory_back();

    self->draining = true;
    MHD_quiesce_daemon(daemon);
    shutdown(self->listener, SHUT_RDWR); /* so that newcomers are refused, not left in the queue */
    log_message(LOG_INFO, "stopping");
    double deadline = clock_seconds() + (double)self->settings->drain_timeout;
    while (self->open && clock_seconds() < deadline && !watch(self, signals, 5)) continue;
    MHD_stop_daemon(daemon); /* shuts the sockets, which cancels whatever work is left */
    return true;
}
