/* Who may ask: keys, and where there are none, the checks that keep other sites' pages out. */
#include <arpa/inet.h>

#include "server/http/internal.h"

static bool has_keys(const config *settings) { return settings->api_key || settings->read_key; }

bool access_check_settings(const config *settings, bool on_loopback, failure *why) {
    if (!on_loopback && !has_keys(settings) && !settings->allow_unauthenticated)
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
    if (has_keys(settings)) return true;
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

/* Takes a time that depends on the length of the guess, and on nothing else. */
static bool is_key(const char *guess, const char *key) {
    if (!key) return false;
    size_t guess_length = strlen(guess), key_length = strlen(key);
    volatile size_t difference = guess_length ^ key_length;
    for (size_t i = 0; i < guess_length; i++) difference |= guess[i] ^ key[i % key_length];
    return difference == 0;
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
    const config *settings = request->server->settings;
    http_access needed = request->route->access;
    if (!has_keys(settings)) {
        request->granted = ACCESS_WRITE;
        return needed == ACCESS_PUBLIC || !is_embedded_elsewhere(request) ||
               refuse_origin(NULL, why);
    }
    const char *header = http_header(request, "Authorization");
    bool has_bearer = header && strncasecmp(header, "Bearer ", 7) == 0;
    const char *guess = has_bearer ? header + 7 + strspn(header + 7, " ") : "";
    bool writes = is_key(guess, settings->api_key), reads = is_key(guess, settings->read_key);
    request->granted = writes ? ACCESS_WRITE : reads ? ACCESS_READ : ACCESS_PUBLIC;
    if (request->granted >= needed) return true;
    if (reads)
        return failure_set(why, FAILURE_FORBIDDEN, "read_only_key",
                           "The read key cannot write, train or take a backup. Use the API key.");
    return has_bearer ? failure_set(why, FAILURE_UNAUTHORIZED, "wrong_key",
                                    "That is not one of this server's keys.")
                      : failure_set(why, FAILURE_UNAUTHORIZED, "missing_key",
                                    "This server needs a key. Send the header "
                                    "\"Authorization: Bearer KEY\".");
}
