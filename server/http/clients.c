#include "server/http/clients.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#include "core/base/clock.h"

static const double SLOWEST_BYTES_A_SECOND = 1024;
static const double QUIET_SECONDS = 1;
static const double PROBE_SECONDS = 1;
static const double LINGER_SECONDS = 30;

/* Its thread wakes to find the socket shut, and cleans up. Needs the lock. */
static void cut_off(client *self) {
    shutdown(self->socket, SHUT_RDWR);
    self->cut_off = true;
    self->list->count--;
    self->list->cut_off++;
}

/* True if a client had been quiet long enough to lose its place. One that is only between two
 * requests is left alone until the spare places run out too. */
static bool make_room(client_list *list) {
    double earliest = INFINITY;
    client *each, *quietest = NULL;
    LIST_FOREACH(each, &list->all, link) {
        double deadline = each->deadline;
        if (each->cut_off || deadline >= earliest) continue;
        earliest = deadline;
        quietest = each;
    }
    bool quiet = earliest < clock_seconds() + list->patience - QUIET_SECONDS;
    if (quietest && (quiet || list->count >= list->limit + SPARE_CLIENTS)) cut_off(quietest);
    return quiet;
}

void client_join(client *self, client_list *list, int socket) {
    *self = (client){.list = list, .socket = socket, .probe_lock = PTHREAD_MUTEX_INITIALIZER};
    client_restart_clock(self);
    pthread_mutex_lock(&list->lock);
    self->surplus = list->count >= list->limit && !make_room(list);
    LIST_INSERT_HEAD(&list->all, self, link);
    list->count++;
    pthread_mutex_unlock(&list->lock);
}

void client_leave(client *self) {
    pthread_mutex_lock(&self->list->lock);
    LIST_REMOVE(self, link);
    if (!self->cut_off) self->list->count--;
    pthread_mutex_unlock(&self->list->lock);
}

void client_list_sweep(client_list *list) {
    double now = clock_seconds();
    client *each;
    pthread_mutex_lock(&list->lock);
    LIST_FOREACH(each, &list->all, link) {
        if (!each->cut_off && each->deadline < now) cut_off(each);
    }
    pthread_mutex_unlock(&list->lock);
}

void client_pause(client *self) {
    self->patience_left = atomic_exchange(&self->deadline, INFINITY) - clock_seconds();
}

void client_resume(client *self, uint64_t bytes_moved) {
    double earned = (double)bytes_moved / SLOWEST_BYTES_A_SECOND;
    self->deadline = clock_seconds() + fmin(self->patience_left + earned, self->list->patience);
}

void client_restart_clock(client *self) { self->deadline = clock_seconds() + self->list->patience; }

void client_linger(client *self) {
    char discarded[1 << 16];
    struct pollfd socket = {.fd = self->socket, .events = POLLIN};
    shutdown(self->socket, SHUT_WR);
    for (double end = clock_seconds() + LINGER_SECONDS; clock_seconds() < end;)
        if (poll(&socket, 1, 1000 * QUIET_SECONDS) <= 0 ||
            recv(self->socket, discarded, sizeof discarded, 0) <= 0)
            break;
}

void client_begin_work(client *self, client_probe probe) {
    pthread_mutex_lock(&self->probe_lock);
    self->probe = probe;
    self->work_began = self->next_probe = clock_seconds();
    self->stayed_open = false;
    pthread_mutex_unlock(&self->probe_lock);
}

void client_begin_reply(client *self) {
    pthread_mutex_lock(&self->probe_lock);
    self->probe = PROBE_NONE;
    pthread_mutex_unlock(&self->probe_lock);
    client_restart_clock(self);
}

static void send_probe(client *self, double now) {
    static const char INTERIM[] = "HTTP/1.1 100 Continue\r\n\r\n";
    if (self->probe == PROBE_INTERIM) {
        send(self->socket, INTERIM, strlen(INTERIM), MSG_DONTWAIT);
        self->next_probe = now + PROBE_SECONDS;
    } else {
        /* Only once, since a second urgent byte can push the first into the stream. */
        send(self->socket, "\n", 1, MSG_DONTWAIT | MSG_OOB);
        self->next_probe = INFINITY;
    }
}

bool client_has_left(void *closure) {
    client *self = closure;
    struct pollfd socket = {.fd = self->socket, .events = POLLRDHUP | POLLOUT};
    double now = clock_seconds();
    if (poll(&socket, 1, 0) < 0) return false;
    bool left = socket.revents & (POLLHUP | POLLERR);
    pthread_mutex_lock(&self->probe_lock);
    if (!(socket.revents & POLLRDHUP))
        self->stayed_open |= now > self->work_began + PROBE_SECONDS;
    else if (self->probe == PROBE_NONE) /* the reply's next piece may be a long time coming */
        left |= self->stayed_open;
    else if (now >= self->next_probe && socket.revents & POLLOUT)
        send_probe(self, now);
    pthread_mutex_unlock(&self->probe_lock);
    return left;
}
