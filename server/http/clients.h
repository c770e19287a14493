/* The open connections, and how much longer the server will wait for each.
 *
 * libmicrohttpd's own timeout counts our work as the client's silence, and one byte a minute
 * satisfies it. Here only time spent waiting for the client counts, and only bytes earn it back. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "core/base/common.h"

typedef struct {
    pthread_mutex_t lock;
    LIST_HEAD(, client) all;
    atomic_size_t count; /* without those that were cut off and are about to close */
    size_t limit;
    double patience; /* in seconds */
    atomic_uint_fast64_t cut_off;
} client_list;

/* What can be sent ahead of a reply, to learn whether anyone is there: see client_has_left. */
typedef enum {
    PROBE_NONE,
    PROBE_INTERIM, /* "100 Continue", which is the one that Python's http.client skips */
    PROBE_URGENT,  /* a byte of TCP urgent data, which the receiver leaves out of the stream */
} client_probe;

typedef struct client {
    client_list *list;
    LIST_ENTRY(client) link;
    int socket;
    bool surplus; /* came when the list was full */
    bool cut_off;
    _Atomic(double) deadline; /* infinite while the server is the one at work */
    double patience_left;     /* when that work began */

    pthread_mutex_t probe_lock; /* guards the rest, and keeps a probe out of the reply */
    client_probe probe;
    double work_began, next_probe;
    bool stayed_open; /* well after its request, so it is not a client that half-closes */
} client;

/* Let in past the limit, for health checks and to be told that the server is full. */
enum { SPARE_CLIENTS = 64 };

/* At the limit, this makes room by cutting off the client that has been quiet for longest. */
void client_join(client *self, client_list *list, int socket);
void client_leave(client *self);

/* Whether it came when the list was full, and the list still is. */
static inline bool client_is_surplus(const client *self) {
    return self->surplus && self->list->count > self->list->limit;
}

/* Cuts off those whose time is up. */
void client_list_sweep(client_list *list);

/* These are for the client's own thread. Its clock stands still from pause to resume. */
void client_pause(client *self);
void client_resume(client *self, uint64_t bytes_moved);
void client_restart_clock(client *self);

/* Between these two, nothing else is being sent, so a probe may be. */
void client_begin_work(client *self, client_probe probe);
void client_begin_reply(client *self);

/* Discards what the client is still sending. Closing on unread data resets the connection, and a
 * client that writes its whole body before it reads would never see the reply. */
void client_linger(client *self);

/* From any thread. A client that has gone and one that has only closed its sending side (RFC 9112,
 * 9.6) look alike until something is sent: the first answers with a reset. So a client whose input
 * has ended, and no other, is sent a probe. Once the reply has begun, its own bytes serve. */
bool client_has_left(void *self);
