#include <unistr.h>

#include "server/http/internal.h"

/* Takes "/segment" off the front of a path. */
static span next_segment(const char **path) {
    const char *start = *path + 1;
    *path = strchrnul(start, '/');
    return (span){start, *path - start};
}

static bool same_text(span a, span b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static bool path_matches(const char *pattern, const char *path) {
    while (*pattern && *path == '/') {
        span wanted = next_segment(&pattern), given = next_segment(&path);
        if (*wanted.data == '{' ? given.size == 0 : !same_text(wanted, given)) return false;
    }
    return !*pattern && !*path;
}

/* A target is a path, or a whole URL as a client would send it to a proxy (RFC 9112, 3.2.2). */
void router_read_target(http_request *request, const char *target) {
    request->path = target;
    if (strncasecmp(target, "http://", 7) != 0 && strncasecmp(target, "https://", 8) != 0) return;
    const char *authority = strchr(target, '/') + 2;
    size_t length = strcspn(authority, "/@");
    if (!length || length >= sizeof request->authority || authority[length] == '@') return;
    memcpy(request->authority, authority, length);
    request->path = authority[length] ? authority + length : "/";
}

bool router_find(http_request *request, failure *why) {
    const char *method = strcmp(request->method, "HEAD") == 0 ? "GET" : request->method;
    char allowed[64] = "";
    for (const http_route *route = request->server->routes; route->method; route++) {
        if (!path_matches(route->path, request->path)) continue;
        if (strcmp(route->method, method) == 0) return (request->route = route);
        size_t length = strlen(allowed);
        snprintf(allowed + length, sizeof allowed - length, "%s%s%s", length ? ", " : "",
                 route->method, strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
    }
    if (!*allowed)
        return failure_set(why, FAILURE_NOT_FOUND, "no_route",
                           "There is no route %.200s. GET /openapi.json lists them all.",
                           request->path);
    http_add_header(request, "Allow", allowed);
    return failure_set(why, FAILURE_NOT_ALLOWED, "method_not_allowed",
                       "%.200s takes %s, but not %.20s.", request->path, allowed, request->method);
}

static const char *find_parameter(const http_request *request, const char *name, bool in_query) {
    for (unsigned i = 0; i < request->parameter_count; i++) {
        const http_parameter *each = &request->parameters[i];
        if (each->in_query == in_query && same_text(each->name, (span){name, strlen(name)}))
            return each->value;
    }
    return NULL;
}

const char *http_path_value(const http_request *request, const char *name) {
    return find_parameter(request, name, false);
}

const char *http_query_value(const http_request *request, const char *key) {
    return find_parameter(request, key, true);
}

static bool add_parameter(http_request *request, span name, span escaped, bool in_query,
                          failure *why) {
    char *value =
        request->parameter_count < MOST_PARAMETERS ? strndup(escaped.data, escaped.size) : NULL;
    if (!value) return failure_no_memory(why);
    request->parameters[request->parameter_count++] = (http_parameter){name, value, in_query};
    size_t size = MHD_http_unescape(value);
    return (size == strlen(value) && !u8_check((const uint8_t *)value, size)) ||
           failure_set(why, FAILURE_MALFORMED, "bad_url",
                       "The %.*s in the URL must be percent-encoded UTF-8, without %%00.",
                       (int)name.size, name.data);
}

static enum MHD_Result add_query_parameter(void *closure, UNUSED enum MHD_ValueKind kind,
                                           const char *key, const char *value) {
    http_request *request = closure;
    const char *known = request->route->query_keys;
    span name = {key, strlen(key)};
    if (!name.size && !value) return MHD_YES; /* a stray & */
    if (!list_contains(known, name, strncmp))
        return failure_set(&request->why, FAILURE_INVALID, "unknown_parameter",
                           "This route has no query parameter \"%.100s\". It takes: %s.", key,
                           known ? known : "none");
    if (http_query_value(request, key))
        return failure_set(&request->why, FAILURE_INVALID, "repeated_parameter",
                           "The query parameter \"%s\" is given twice. Give it once.", key);
    span text = value ? (span){value, strlen(value)} : (span){"", 0};
    return add_parameter(request, name, text, true, &request->why);
}

bool router_read_parameters(http_request *request) {
    for (const char *pattern = request->route->path, *path = request->path; *pattern;) {
        span wanted = next_segment(&pattern), given = next_segment(&path);
        if (*wanted.data == '{' && !add_parameter(request, (span){wanted.data + 1, wanted.size - 2},
                                                  given, false, &request->why))
            return false;
    }
    MHD_get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, add_query_parameter,
                              request);
    return !request->why.kind;
}
