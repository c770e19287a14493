/* What the files of this folder share. */
#pragma once

#include <microhttpd.h>

#include "server/http/clients.h"
#include "server/http/keys.h"
#include "server/http/server.h"

#define UNUSED __attribute__((unused))

enum { MOST_PARAMETERS = 12, REQUEST_ID_SIZE = 65 };

/* The status under which nginx, and so most log tools, know a client that left. */
enum { HTTP_CLIENT_LEFT = 499 };

struct http_server {
    const config *settings;
    const http_route *routes;
    size_t route_count;
    void *closure;
    work_context blank;

    int listener;
    char url[128];
    char *certificate, *private_key;

    pthread_mutex_t keys_lock; /* guards the pointer */
    key_set *keys;
    atomic_bool keys_stale; /* the keys file was refused when it was last read */

    client_list clients;
    atomic_size_t open;     /* requests, from their head to the end of their reply */
    atomic_size_t working;  /* those of them that count against --max-requests */
    atomic_size_t buffered; /* bytes of their bodies that are in memory */
    atomic_bool draining;

    struct MHD_Response *out_of_memory; /* made while there still is some */
    struct route_metrics *metrics;      /* one a route, and one more for all other paths */
    _Atomic(uint64_t) next_id;
};

typedef struct {
    span name;
    char *value;
    bool in_query;
} http_parameter;

struct http_request {
    http_server *server;
    client *client;
    struct MHD_Connection *connection;
    const char *method, *path;
    bool is_http_1_0;
    char authority[300]; /* of a target in absolute form, where it takes the place of Host */
    char id[REQUEST_ID_SIZE];
    double start;

    const http_route *route;
    http_parameter parameters[MOST_PARAMETERS];
    unsigned parameter_count;
    key_set *keys;           /* a reference to the set that `key` was looked up in */
    const access_key *key;   /* NULL if it has none of the server's */
    const char *cors_origin; /* the page's origin, if it is on the list */

    spool body;
    uint64_t received;
    size_t buffered;
    bool foreign_charset; /* Content-Type names one that is not UTF-8 */
    bool body_unread, working;
    work_context context;
    failure why;

    unsigned status; /* 0 until there is a reply */
    struct MHD_Response *response;
    buffer headers; /* name, NUL, value, NUL... */
    buffer content;
    stream *stream;
    spool finished; /* the whole of a stream whose length had to be known */
    span unsent[2]; /* of `content`, then of the stream's latest piece or of `finished` */
    uint64_t sent;
};

/* libmicrohttpd's callbacks, in request.c. */
void request_notice_connection(void *server, struct MHD_Connection *connection, void **state,
                               enum MHD_ConnectionNotificationCode event);
enum MHD_Result request_advance(void *server, struct MHD_Connection *connection, const char *path,
                                const char *method, const char *version, const char *upload,
                                size_t *upload_size, void **state);
void request_end(void *server, struct MHD_Connection *connection, void **state,
                 enum MHD_RequestTerminationCode ending);

/* listener.c: sets `listener` and `url`. */
bool listener_open(http_server *server, failure *why);

/* gmp_memory.c */
void gmp_wait_for_memory(void);

/* router.c */
void router_read_target(http_request *request, const char *target);
bool router_find(http_request *request, failure *why);
bool router_read_parameters(http_request *request); /* fails into `request->why` */

/* fields.c: whether `word` is in a list with commas or spaces between its items. */
bool list_contains(const char *list, span word, int compare(const char *, const char *, size_t));

/* access.c */
bool access_load_keys(http_server *server, failure *why);
void access_reload_keys(http_server *server);
bool access_check_settings(const config *settings, bool on_loopback, failure *why);
bool access_check_site(http_request *request, failure *why);
bool access_check_key(http_request *request, failure *why);
bool access_check_corpus(const http_request *request, failure *why);
bool access_is_preflight(const http_request *request);
bool access_answer_preflight(http_request *request, failure *why);

/* headers.c: fails into `request->why`. */
bool headers_check(http_request *request);

/* body.c */
bool body_is_coming(const http_request *request);
bool body_check_headers(http_request *request, failure *why);
bool body_receive(http_request *request, span bytes, failure *why);
bool body_finish(http_request *request, failure *why);
void body_free(http_request *request);

/* reply.c: sends the reply that was made, or else the request's failure. */
enum MHD_Result reply_send(http_request *request);
void reply_free(http_request *request);
struct MHD_Response *reply_for_out_of_memory(void);

/* metrics.c */
struct route_metrics *metrics_new(size_t route_count);
void metrics_count(const http_request *request, double seconds);
