/* Headers that change what a request means. Each is honoured or refused, and never ignored. Those
 * that only ask for a saving, such as Range and If-Modified-Since, get the whole reply, as RFC 9110
 * allows. */
#include "server/http/internal.h"

static const char CONDITIONS[] = "If-Match If-None-Match";

/* http_header finds one line of a name, so another that says something else would be lost. */
static const char READ_ONCE[] = "Authorization Content-Encoding Host If-Match If-None-Match Origin";

static bool is_among(const char *names, const char *name) {
    return list_contains(names, (span){name, strlen(name)}, strncasecmp);
}

/* Whether the request could have a second effect if it were sent twice. */
static bool is_unsafe_to_repeat(const http_request *request) {
    const char *async = http_query_value(request, "async");
    return (async && strcmp(async, "true") == 0) ||
           (strcmp(request->method, "POST") == 0 && request->route->takes & TAKES_CONDITIONS);
}

/* Why the server cannot do what a header asks, or NULL if it can. */
static const char *objection_to(const http_request *request, const char *name, const char *value) {
    if (is_among("Content-Range", name)) return "A body cannot be sent in ranges. Send it whole.";
    if (is_among("Content-MD5 Digest Content-Digest Repr-Digest", name))
        return "The server checks no digests. A gzipped body has its checksum checked.";
    if (is_among("X-HTTP-Method-Override X-HTTP-Method X-Method-Override", name) &&
        strcasecmp(value, request->method) != 0)
        return "Put the method that you mean in the request line.";
    if (is_among("Expect", name) && *value && strcasecmp(value, "100-continue") != 0)
        return "The only expectation that the server meets is 100-continue.";
    /* If-Match takes its place where both are sent (RFC 9110, 13.1.4). */
    if (is_among("If-Unmodified-Since", name) && !http_header(request, "If-Match"))
        return "The server keeps no times of modification. Use If-Match with an ETag.";
    if (is_among("Idempotency-Key", name) && is_unsafe_to_repeat(request))
        return "The server remembers no such keys, and would carry out a repeated request twice. "
               "Make a write safe to repeat with If-Match.";
    return NULL;
}

/* No tag matches a resource that has none, and "*" matches any that exists (RFC 9110, 13.1). Where
 * the resource is missing, the handler says so. */
static bool holds_without_tag(const char *name, const char *value) {
    return is_among("If-Match", name) == (strcmp(value, "*") == 0);
}

static bool names_foreign_charset(const char *content_type) {
    const char *charset = strcasestr(content_type, "charset=");
    if (!charset) return false;
    charset += strlen("charset=");
    charset += *charset == '"';
    return !list_contains("utf-8 utf8", (span){charset, strcspn(charset, "\"; \t")}, strncasecmp);
}

static enum MHD_Result check_line(void *closure, UNUSED enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    http_request *request = closure;
    failure *why = &request->why;
    const char *objection = objection_to(request, name, value);
    if (objection)
        return failure_set(why, FAILURE_MALFORMED, "unsupported_header",
                           "The header %s cannot be honoured. %s", name, objection);
    const char *first = is_among(READ_ONCE, name) ? http_header(request, name) : value;
    /* Even equal lines of Host are an error (RFC 9112, 3.2). */
    if (first != value && (strcmp(first, value) != 0 || is_among("Host", name)))
        return failure_set(why, FAILURE_MALFORMED, "repeated_header",
                           "The header %s is given twice. Give it on one line.", name);
    if (is_among(CONDITIONS, name) && !(request->route->takes & TAKES_CONDITIONS) &&
        !holds_without_tag(name, value))
        return failure_set(why, FAILURE_PRECONDITION, "precondition_failed",
                           "%s %s has no ETag, so this %s cannot hold.", request->route->method,
                           request->route->path, name);
    if (is_among("Content-Type", name) && names_foreign_charset(value))
        request->foreign_charset = true;
    return MHD_YES;
}

bool headers_check(http_request *request) {
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, check_line, request);
    return !request->why.kind;
}

/* The most specific media range so far that covers a type, and its weight. */
typedef struct {
    const char *type;
    unsigned specificity;
    double weight;
} accept_match;

/* 3 for the type itself, 2 for all of its kind, 1 for all types, and 0 if it is not covered. */
static unsigned specificity_of(const char *range, const char *type) {
    size_t length = strcspn(range, ",; \t"), kind = strcspn(type, "/") + 1;
    if (length == strcspn(type, ";") && strncasecmp(range, type, length) == 0) return 3;
    if (length == kind + 1 && strncasecmp(range, type, kind) == 0 && range[kind] == '*') return 2;
    return length == 3 && strncmp(range, "*/*", 3) == 0;
}

static double weight_of(const char *range) {
    while (*(range += strcspn(range, ",;")) == ';') {
        range += strspn(range, "; \t");
        if (strncasecmp(range, "q=", 2) == 0) return strtod(range + 2, NULL);
    }
    return 1;
}

static enum MHD_Result weigh_line(void *closure, UNUSED enum MHD_ValueKind kind, const char *name,
                                  const char *value) {
    accept_match *best = closure;
    if (!is_among("Accept", name)) return MHD_YES;
    for (const char *range = value; *(range += strspn(range, ", \t"));
         range += strcspn(range, ",")) {
        unsigned specificity = specificity_of(range, best->type);
        if (specificity > best->specificity)
            *best = (accept_match){best->type, specificity, weight_of(range)};
    }
    return MHD_YES;
}

unsigned http_preference(const http_request *request, const char *content_type) {
    accept_match best = {content_type};
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, weigh_line, &best);
    /* A weight has three decimals, which leaves the lowest two bits for breaking ties. */
    return best.weight > 0 ? 4 * (unsigned)(1000 * MIN(best.weight, 1) + 0.5) + best.specificity
                           : 0;
}
