/* Who may ask: keys, and where there are none, the checks that keep other sites' pages out. */
#include <arpa/inet.h>

#include "server/http/internal.h"
#include "server/log.h"

/* What every caller has on a server without keys. */
static const access_key OPEN_ACCESS = {.name = "", .rights = ACCESS_WRITE};

bool access_load_keys(http_server *server, failure *why) {
    const char *path = server->settings->keys_file;
    server->keys = key_set_read(server->settings, why);
    return server->keys && (!path || json_array_size(server->keys->file) ||
                            failure_set(why, FAILURE_INVALID, "bad_setting",
                                        "--keys-file %s: It holds no key.", path));
}

/* An empty list is taken here, or else the file's last key could not be revoked. */
void access_reload_keys(http_server *server) {
    const char *path = server->settings->keys_file;
    if (!path) {
        log_message(LOG_WARNING, "SIGHUP changes nothing, since there is no --keys-file.");
        return;
    }
    failure why = {0};
    key_set *old = server->keys, *fresh = key_set_read(server->settings, &why);
    server->keys_stale = !fresh;
    if (!fresh) {
        log_message(LOG_ERROR, "The old keys stay in force. %s", why.detail);
        return;
    }
    pthread_mutex_lock(&server->keys_lock);
    server->keys = fresh;
    pthread_mutex_unlock(&server->keys_lock);
    key_set_release(old);
    size_t count = json_array_size(fresh->file);
    log_message(count ? LOG_INFO : LOG_WARNING, "Keys read from %s: %zu.%s", path, count,
                count ? "" : " The server will not start again until it holds one.");
}

bool access_check_settings(const config *settings, bool on_loopback, failure *why) {
    if (!on_loopback && !config_has_keys(settings) && !settings->allow_unauthenticated)
        return failure_set(why, FAILURE_INVALID, "bad_setting",
                           "Listening on %s without a key would let anyone on the network read and "
                           "delete everything. Set --api-key (GRAPHKIN_API_KEY), or pass "
                           "--allow-unauthenticated.",
                           settings->host);
    for (const char *at = settings->cors_origins; at && *(at += strspn(at, ", "));) {
        int length = (int)strcspn(at, ", "), valid = *at == '*';
        sscanf(at, "%*[a-z-]://%*[^/*, ]%n", &valid);
        if (valid != length)
            return failure_set(why, FAILURE_INVALID, "bad_setting",
                               "--cors-origins takes origins such as https://app.example.com:8443, "
                               "with nothing after the port, and not \"%.*s\".",
                               length, at);
        at += length;
    }
    for (const char *at = settings->allowed_hosts; at && *(at += strspn(at, ", "));) {
        int length = (int)strcspn(at, ", ");
        if ((int)strcspn(at, ":/*, ") != length && !(length == 1 && *at == '*'))
            return failure_set(why, FAILURE_INVALID, "bad_setting",
                               "--allowed-hosts takes whole names such as graphs.example.com, with "
                               "no scheme or port, and not \"%.*s\".",
                               length, at);
        at += length;
    }
    return true;
}

static bool is_listed(const char *list, const char *item) {
    return list_contains(list, (span){item, strlen(item)}, strncasecmp) ||
           list_contains(list, (span){"*", 1}, strncmp);
}

/* Any site can point a name of its own at this machine, and its pages then count as ours. An
 * address cannot be borrowed like that. */
static bool is_our_host(const config *settings, const char *host) {
    char name[256];
    struct in6_addr address;
    bool bracketed = *host == '[';
    host += bracketed;
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, bracketed ? "]" : ":"), host);
    return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
           strcasecmp(name, "localhost") == 0 || strcasecmp(name, settings->host) == 0 ||
           is_listed(settings->allowed_hosts, name);
}

/* The scheme is not compared: a proxy in front may have added TLS. */
static bool is_same_origin(const char *origin, const char *host) {
    const char *authority = strstr(origin, "://");
    return authority && host && strcasecmp(authority + 3, host) == 0;
}

static bool refuse_origin(const char *origin, failure *why) {
    return failure_set(why, FAILURE_FORBIDDEN, "origin_not_allowed",
                       "Pages from %.200s may not call this server. To let them, add that origin "
                       "to --cors-origins.",
                       origin ? origin : "other sites");
}

bool access_check_site(http_request *request, failure *why) {
    const config *settings = request->server->settings;
    const char *host = *request->authority ? request->authority : http_header(request, "Host");
    const char *origin = http_header(request, "Origin");
    if (origin && *origin && is_listed(settings->cors_origins, origin))
        request->cors_origin = origin;
    if (config_has_keys(settings)) return true;
    if (host && !is_our_host(settings, host))
        return failure_set(why, FAILURE_FORBIDDEN, "host_not_allowed",
                           "A server without a key does not answer to the name %.200s. Use its "
                           "address, add the name to --allowed-hosts, or set --api-key.",
                           host);
    return !origin || request->cors_origin || is_same_origin(origin, host) ||
           refuse_origin(origin, why);
}

bool access_is_preflight(const http_request *request) {
    return strcmp(request->method, "OPTIONS") == 0 && http_header(request, "Origin") &&
           http_header(request, "Access-Control-Request-Method");
}

bool access_answer_preflight(http_request *request, failure *why) {
    if (!request->cors_origin) return refuse_origin(http_header(request, "Origin"), why);
    http_add_header(request, "Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE");
    http_add_header(request, "Access-Control-Allow-Headers",
                    "Authorization, Content-Type, Content-Encoding, Accept, If-Match, "
                    "If-None-Match, X-Request-Id");
    http_add_header(request, "Access-Control-Max-Age", "7200");
    return http_reply(request, MHD_HTTP_NO_CONTENT, NULL, &(buffer){0}, why);
}

/* Another site's <img> or <script> sends no Origin. It cannot read the reply, but it could have the
 * server make backups all day. */
static bool is_embedded_elsewhere(const http_request *request) {
    const char *site = http_header(request, "Sec-Fetch-Site");
    const char *target = site ? http_header(request, "Sec-Fetch-Dest") : NULL;
    return target && !request->cors_origin && strcmp(target, "document") != 0 &&
           !is_listed("same-origin none", site);
}

bool access_check_key(http_request *request, failure *why) {
    http_server *server = request->server;
    http_access needed = request->route->access;
    if (!config_has_keys(server->settings)) {
        request->key = &OPEN_ACCESS;
        return needed == ACCESS_PUBLIC || !is_embedded_elsewhere(request) ||
               refuse_origin(NULL, why);
    }
    const char *header = http_header(request, "Authorization");
    if (!header || strncasecmp(header, "Bearer ", 7) != 0)
        return needed == ACCESS_PUBLIC || failure_set(why, FAILURE_UNAUTHORIZED, "missing_key",
                                                      "This server needs a key. Send the header "
                                                      "\"Authorization: Bearer KEY\".");
    pthread_mutex_lock(&server->keys_lock);
    request->keys = server->keys;
    refcount_retain(&request->keys->references);
    pthread_mutex_unlock(&server->keys_lock);
    request->key = key_set_find(request->keys, header + 7 + strspn(header + 7, " "));
    if (http_granted(request) >= needed) return true;
    return request->key ? failure_set(why, FAILURE_FORBIDDEN, "read_only_key",
                                      "A read key cannot write, train or take a backup. Use a key "
                                      "that may write.")
                        : failure_set(why, FAILURE_UNAUTHORIZED, "wrong_key",
                                      "That is not one of this server's keys.");
}

/* Goes by the name alone, so the refusal is the same whether or not the corpus exists. */
bool access_check_corpus(const http_request *request, failure *why) {
    const char *corpus = http_path_value(request, "corpus");
    if (request->route->access < ACCESS_READ || http_key_covers(request, corpus)) return true;
    return corpus ? failure_set(why, FAILURE_FORBIDDEN, "corpus_not_allowed",
                                "This key may not use a corpus named \"%.200s\".", corpus)
                  : failure_set(why, FAILURE_FORBIDDEN, "corpus_not_allowed",
                                "%s is about the whole server, and takes a key for all corpora.",
                                request->route->path);
}

http_access http_granted(const http_request *request) {
    return request->key ? request->key->rights : ACCESS_PUBLIC;
}

bool http_key_covers(const http_request *request, const char *corpus) {
    return request->key && key_covers(request->key, corpus);
}

const char *http_key_name(const http_request *request) {
    return request->key ? request->key->name : "";
}
