/* The life of a request: its head, each part of its body, its handler, and the end of its reply. */
#include <inttypes.h>
#include <netdb.h>

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "server/http/internal.h"
#include "server/json/write.h"
#include "server/log.h"

/* libmicrohttpd cannot reply in the middle of a body. After a failure there, the rest is discarded
 * to get to the reply, unless it runs this far past the limit. */
static const uint64_t MOST_DISCARDED = 1024 * MEBIBYTE;

/* A connection has one request at a time, so a request needs no allocation of its own. */
typedef struct {
    client client;
    http_request request;
} connection_state;

void *http_application(const http_request *request) { return request->server->closure; }
const spool *http_body(const http_request *request) { return &request->body; }
work_context *http_context(http_request *request) { return &request->context; }

static bool has_room(const http_server *server, size_t working, failure *why) {
    return working <= server->settings->max_requests ||
           failure_set(why, FAILURE_BUSY, "overloaded",
                       "The server is working on %" PRIu64 " requests, which is its limit "
                       "(--max-requests). Try again shortly.",
                       server->settings->max_requests);
}

bool http_ready(const http_request *request, failure *why) {
    const http_server *server = request->server;
    if (server->draining)
        return failure_set(why, FAILURE_BUSY, "shutting_down",
                           "The server is shutting down. Try again shortly.");
    if (client_is_surplus(request->client))
        return failure_set(why, FAILURE_BUSY, "too_many_connections",
                           "The server has %zu connections, which is its limit "
                           "(--max-connections). Try again shortly.",
                           server->clients.limit);
    return has_room(server, server->working + 1, why);
}

/* Health and metrics lie outside the API proper, and matter most under overload. */
static bool is_api(const http_route *route) { return strncmp(route->path, "/v1/", 4) == 0; }

/* The caller's own id is kept, if it is fit for a log. */
static void choose_id(http_request *request) {
    static const char PLAIN[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_.";
    const char *given = http_header(request, "X-Request-Id");
    size_t length = given ? strspn(given, PLAIN) : 0;
    if (length && length < sizeof request->id && !given[length])
        memcpy(request->id, given, length);
    else
        snprintf(request->id, sizeof request->id, "%016" PRIx64,
                 hash_mix(request->server->next_id++));
}

/* Everything that the head alone can settle. */
static bool admit(http_request *request, failure *why) {
    if (!access_check_site(request, why)) return false;
    if (access_is_preflight(request)) return access_answer_preflight(request, why);
    return router_find(request, why) && access_check_key(request, why) &&
           router_read_parameters(request) && access_check_corpus(request, why) &&
           headers_check(request) && body_check_headers(request, why) &&
           (!is_api(request->route) || http_ready(request, why));
}

static bool handle(http_request *request, failure *why) {
    request->working = is_api(request->route);
    if (request->working && !has_room(request->server, ++request->server->working, why))
        return false;
    return body_finish(request, why) && request->route->handle(request, why);
}

static enum MHD_Result begin(http_request *request) {
    request->server->open++;
    request->start = clock_seconds();
    request->body.directory = request->finished.directory = request->server->settings->directory;
    request->context = request->server->blank;
    request->context.abandoned = client_has_left;
    request->context.owner = request->client;
    client_restart_clock(request->client);
    choose_id(request);

    /* A reply made now closes the connection, so it waits a call unless it saves an upload. */
    request->body_unread = !admit(request, &request->why) && body_is_coming(request);
    return request->body_unread ? reply_send(request) : MHD_YES;
}

static enum MHD_Result receive(http_request *request, span bytes) {
    client_pause(request->client);
    request->received += bytes.size;
    if (!request->why.kind && !body_receive(request, bytes, &request->why)) body_free(request);
    client_resume(request->client, bytes.size);
    return request->received < request->server->settings->max_body + MOST_DISCARDED;
}

static void stop_working(http_request *request) {
    if (request->working) request->server->working--;
    request->working = false;
}

static enum MHD_Result answer(http_request *request) {
    client_pause(request->client);
    /* Bytes written past libmicrohttpd would break TLS, and HTTP/1.0 has no interim responses. */
    bool takes_interim = !request->is_http_1_0 && !request->server->certificate;
    client_begin_work(request->client, takes_interim ? PROBE_INTERIM : PROBE_URGENT);
    /* A handler may get over a failure, and leave it behind in `why`. */
    if (!request->why.kind && !request->response && handle(request, &request->why))
        request->why.kind = FAILURE_NONE;
    /* Before the reply leaves, or the client's next request could find this one in its way. */
    if (!request->stream) stop_working(request);
    client_begin_reply(request->client);
    return reply_send(request);
}

enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_size, void **state) {
    if (*state) {
        span bytes = {upload, *upload_size};
        *upload_size = 0;
        return bytes.size ? receive(*state, bytes) : answer(*state);
    }
    connection_state *own =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!own)
        return MHD_queue_response(connection, MHD_HTTP_SERVICE_UNAVAILABLE,
                                  ((http_server *)server)->out_of_memory);
    own->request = (http_request){.server = server,
                                  .client = &own->client,
                                  .connection = connection,
                                  .method = method,
                                  .is_http_1_0 = strcmp(version, MHD_HTTP_VERSION_1_0) == 0};
    router_read_target(&own->request, path);
    return begin(*state = &own->request);
}

static log_level level_of(const http_request *request) {
    if (request->why.kind == FAILURE_BUSY) return LOG_WARNING;
    if (request->why.kind == FAILURE_INTERNAL || request->why.kind == FAILURE_DISK_FULL)
        return LOG_ERROR;
    return request->why.kind || (request->route && is_api(request->route)) ? LOG_INFO : LOG_DEBUG;
}

/* Headers and the query are left out: a key may be in either. */
static void log_request(const http_request *request, double seconds) {
    json_writer line;
    if (!log_begin(&line, level_of(request), "request")) return;
    const union MHD_ConnectionInfo *peer =
        MHD_get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    char address[64];
    write_string_member(&line, "request_id", request->id);
    if (getnameinfo(peer->client_addr, sizeof(struct sockaddr_in6), address, sizeof address, NULL,
                    0, NI_NUMERICHOST) == 0)
        write_string_member(&line, "client", address);
    if (*http_key_name(request)) write_string_member(&line, "key", http_key_name(request));
    write_string_member(&line, "method", request->method);
    write_string_member(&line, "path", request->path);
    write_integer_member(&line, "status", request->status);
    write_number_member(&line, "ms", (double)(int64_t)(seconds * 1e6) / 1e3);
    write_integer_member(&line, "received", (int64_t)request->received);
    write_integer_member(&line, "sent", (int64_t)request->sent);
    if (request->why.kind) write_string_member(&line, "code", request->why.code);
    if (level_of(request) == LOG_ERROR) write_string_member(&line, "detail", request->why.detail);
    log_end(&line);
}

void request_end(void *server, UNUSED struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode ending) {
    http_request *request = *state;
    if (!request) return;
    if (ending != MHD_REQUEST_TERMINATED_COMPLETED_OK || !request->status)
        request->status = request->why.kind ? http_status_of(request->why.kind) : HTTP_CLIENT_LEFT;
    double seconds = clock_seconds() - request->start;
    metrics_count(request, seconds);
    log_request(request, seconds);

    reply_free(request);
    context_end(&request->context);
    body_free(request);
    for (unsigned i = 0; i < request->parameter_count; i++) free(request->parameters[i].value);
    key_set_release(request->keys);
    stop_working(request);
    ((http_server *)server)->open--;

    if (request->body_unread) client_linger(request->client);
    client_restart_clock(request->client);
}

void request_notice_connection(void *server, struct MHD_Connection *connection, void **state,
                               enum MHD_ConnectionNotificationCode event) {
    connection_state *own = *state;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        if (own) client_leave(&own->client);
        free(own);
    } else if ((*state = own = malloc(sizeof *own))) {
        client_join(
            &own->client, &((http_server *)server)->clients,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    }
}
