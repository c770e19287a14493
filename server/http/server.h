/* The server's life, as main() sees it. */
#pragma once

#include <signal.h>

#include "server/config.h"
#include "server/http/http.h"

typedef struct http_server http_server;

/* Reads the keys and claims the port. Borrows `settings` and `routes`, which end at a NULL method.
 */
http_server *http_server_new(const config *settings, const http_route *routes, failure *why);

/* Waits for `signals`, which the caller has blocked, and serves meanwhile. On SIGHUP it reads the
 * keys file again. On any other it lets the requests under way finish, until the drain timeout or a
 * second signal, and cancels the rest. Each request's work starts as a copy of `blank`. */
bool http_server_run(http_server *self, void *closure, work_context blank, const sigset_t *signals,
                     failure *why);

void http_server_free(http_server *self);
