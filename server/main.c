#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/simd/simd.h"
#include "server/api/routes.h"
#include "server/http/server.h"
#include "server/log.h"
#include "server/service/service.h"
#include "server/service/temporary.h"

enum { EXIT_USAGE = 2 };

static void prepare_process(void) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* or libarchive cannot name a zip's non-ASCII members */

    /* A client that left and a file that may not grow are errors for the call that meets them. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    /* Left alone, glibc raises both thresholds after a large request, and then keeps up to 64 MiB
     * of freed memory in each arena, out of malloc_trim's reach. */
    mallopt(M_MMAP_THRESHOLD, 32 * MEBIBYTE);
    mallopt(M_TRIM_THRESHOLD, 4 * MEBIBYTE);

    /* Each of malloc's arenas takes 64 MiB of addresses. Under ulimit -v they get an eighth. */
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, (int)MIN(1 + addresses.rlim_cur / (512 * MEBIBYTE), 64));
}

/* The seconds between cancelling what is left and exiting regardless. */
enum { LAST_SECONDS = 1 };

/* How long a stop may take from now on, or 0 while the server is starting. */
static atomic_uint seconds_to_stop;
static pthread_t main_thread;

/* This is safe at any moment, as a kill is: whatever was acknowledged is on disk. */
static void exit_at_once(int number) {
    (void)number;
    _exit(EXIT_SUCCESS);
}

/* Sets the deadline, and tells http_server_run. A handler works on whichever thread gets the
 * signal, even one that a library started before main and that does not block it. */
static void begin_stopping(int number) {
    if (!seconds_to_stop) exit_at_once(number);
    alarm(atomic_exchange(&seconds_to_stop, LAST_SECONDS));
    pthread_kill(main_thread, SIGUSR1);
}

/* For such a library's thread: ours block the signal, and http_server_run waits for it. */
static void pass_to_main_thread(int number) { pthread_kill(main_thread, number); }

static void handle_signal(int number, void (*handler)(int)) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

/* The kernel closes a pipe however its writer ends, so a parent that holds the other end of our
 * input takes us with it, even if it is killed. PR_SET_PDEATHSIG would not do: it fires when the
 * parent's thread ends, and not its process. */
static void *stop_at_end_of_input(void *is_temporary) {
    char ignored[256];
    for (ssize_t size; (size = read(STDIN_FILENO, ignored, sizeof ignored));)
        if (size < 0 && errno != EINTR) break;
    if (is_temporary) { /* nothing is worth finishing */
        temporary_remove();
        _exit(EXIT_SUCCESS);
    }
    kill(getpid(), SIGTERM);
    return NULL;
}

static bool watch_input(config *settings, failure *why) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, stop_at_end_of_input, settings->temporary ? settings : NULL))
        return failure_no_memory(why);
    pthread_detach(thread);
    return true;
}

static bool serve(config *settings, failure *why) {
    /* SIGHUP also means that a terminal has closed, which ends a server with no keys to read. */
    bool takes_sighup = settings->keys_file || !isatty(STDERR_FILENO);
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR1);
    if (takes_sighup) sigaddset(&awaited, SIGHUP);
    pthread_sigmask(SIG_SETMASK, &awaited, NULL);
    main_thread = pthread_self();
    if (takes_sighup) handle_signal(SIGHUP, pass_to_main_thread);
    handle_signal(SIGALRM, exit_at_once);
    handle_signal(SIGINT, begin_stopping);
    handle_signal(SIGTERM, begin_stopping);
    if (settings->temporary && !temporary_create(settings, why)) return false;
    if (settings->stop_on_eof && !watch_input(settings, why)) return false;

    /* The port comes first: finding it taken should not cost loading the database. */
    http_server *server = http_server_new(settings, ROUTES, why);
    service *state = server ? service_open(settings, why) : NULL;
    seconds_to_stop = settings->drain_timeout + LAST_SECONDS;
    bool served = state && http_server_run(server, state, service_context(state), &awaited, why);
    if (state) service_close(state);
    http_server_free(server);
    return served;
}

static bool has_argument(char **arguments, const char *wanted) {
    while (*arguments && strcmp(*arguments, wanted) != 0) arguments++;
    return *arguments;
}

int main(int count, char **arguments) {
    if (has_argument(arguments, "--help") || has_argument(arguments, "-h")) {
        config_print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (has_argument(arguments, "--version")) {
        puts("graphkin " GRAPHKIN_VERSION);
        return EXIT_SUCCESS;
    }
    if (count < 2 || strcmp(arguments[1], "serve") != 0) {
        config_print_help(stderr);
        return EXIT_USAGE;
    }

    prepare_process();
    config settings;
    failure why = {0};
    bool ok = config_read(&settings, arguments + 2, &why) && simd_choose(settings.simd, &why) &&
              log_choose_level(settings.log_level, &why) && serve(&settings, &why);
    temporary_remove();
    config_free(&settings);
    if (ok) return EXIT_SUCCESS;
    fprintf(stderr, "graphkin: %s\n", why.detail);
    return why.kind == FAILURE_INVALID ? EXIT_USAGE : EXIT_FAILURE;
}
