/* Headers that change what a request means. Each is honoured or refused, and never ignored. Those
 * that only ask for a saving, such as Range and If-Modified-Since, get the whole reply, as RFC 9110
 * allows. */
#include "server/http/internal.h"

typedef enum {
    HEADER_OTHER,
    HEADER_SINGLE, /* read with http_header, which finds one line of a name */
    HEADER_HOST,
    HEADER_IF_MATCH,
    HEADER_IF_NONE_MATCH,
    HEADER_CONTENT_TYPE,
    HEADER_CONTENT_RANGE,
    HEADER_DIGEST,
    HEADER_METHOD,
    HEADER_EXPECT,
    HEADER_IF_UNMODIFIED,
    HEADER_IDEMPOTENCY,
} header_kind;

#define NAME(text)                                                                                 \
    { text, sizeof(text) - 1 }

static const struct {
    span name;
    header_kind kind;
} HEADERS[] = {
    {NAME("Authorization"), HEADER_SINGLE},
    {NAME("Content-Encoding"), HEADER_SINGLE},
    {NAME("Origin"), HEADER_SINGLE},
    {NAME("Host"), HEADER_HOST},
    {NAME("If-Match"), HEADER_IF_MATCH},
    {NAME("If-None-Match"), HEADER_IF_NONE_MATCH},
    {NAME("Content-Type"), HEADER_CONTENT_TYPE},
    {NAME("Content-Range"), HEADER_CONTENT_RANGE},
    {NAME("Content-MD5"), HEADER_DIGEST},
    {NAME("Digest"), HEADER_DIGEST},
    {NAME("Content-Digest"), HEADER_DIGEST},
    {NAME("Repr-Digest"), HEADER_DIGEST},
    {NAME("X-HTTP-Method-Override"), HEADER_METHOD},
    {NAME("X-HTTP-Method"), HEADER_METHOD},
    {NAME("X-Method-Override"), HEADER_METHOD},
    {NAME("Expect"), HEADER_EXPECT},
    {NAME("If-Unmodified-Since"), HEADER_IF_UNMODIFIED},
    {NAME("Idempotency-Key"), HEADER_IDEMPOTENCY},
};

static header_kind kind_of(const char *name) {
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++)
        if (HEADERS[i].name.size == length && strcasecmp(HEADERS[i].name.data, name) == 0)
            return HEADERS[i].kind;
    return HEADER_OTHER;
}

/* Whether the request could have a second effect if it were sent twice. */
static bool is_unsafe_to_repeat(const http_request *request) {
    const char *async = http_query_value(request, "async");
    return (async && strcmp(async, "true") == 0) ||
           (strcmp(request->method, "POST") == 0 && request->route->takes & TAKES_CONDITIONS);
}

/* Why the server cannot do what a header asks, or NULL if it can. */
static const char *objection_to(const http_request *request, header_kind kind, const char *value) {
    if (kind == HEADER_CONTENT_RANGE) return "A body cannot be sent in ranges. Send it whole.";
    if (kind == HEADER_DIGEST)
        return "The server checks no digests. A gzipped body has its checksum checked.";
    if (kind == HEADER_METHOD && strcasecmp(value, request->method) != 0)
        return "Put the method that you mean in the request line.";
    if (kind == HEADER_EXPECT && *value && strcasecmp(value, "100-continue") != 0)
        return "The only expectation that the server meets is 100-continue.";
    /* If-Match takes its place where both are sent (RFC 9110, 13.1.4). */
    if (kind == HEADER_IF_UNMODIFIED && !http_header(request, "If-Match"))
        return "The server keeps no times of modification. Use If-Match with an ETag.";
    if (kind == HEADER_IDEMPOTENCY && is_unsafe_to_repeat(request))
        return "The server remembers no such keys, and would carry out a repeated request twice. "
               "Make a write safe to repeat with If-Match.";
    return NULL;
}

/* No tag matches a resource that has none, and "*" matches any that exists (RFC 9110, 13.1). Where
 * the resource is missing, the handler says so. */
static bool holds_without_tag(header_kind kind, const char *value) {
    return (kind == HEADER_IF_MATCH) == (strcmp(value, "*") == 0);
}

static bool names_foreign_charset(const char *content_type) {
    const char *charset = strcasestr(content_type, "charset=");
    if (!charset) return false;
    charset += strlen("charset=");
    charset += *charset == '"';
    return !list_contains("utf-8 utf8", (span){charset, strcspn(charset, "\"; \t")}, strncasecmp);
}

static enum MHD_Result check_line(void *closure, UNUSED enum MHD_ValueKind source, const char *name,
                                  const char *value) {
    http_request *request = closure;
    failure *why = &request->why;
    header_kind kind = kind_of(name);
    const char *objection = objection_to(request, kind, value);
    if (objection)
        return failure_set(why, FAILURE_MALFORMED, "unsupported_header",
                           "The header %s cannot be honoured. %s", name, objection);
    bool is_condition = kind == HEADER_IF_MATCH || kind == HEADER_IF_NONE_MATCH;
    bool is_single = is_condition || kind == HEADER_SINGLE || kind == HEADER_HOST;
    const char *first = is_single ? http_header(request, name) : value;
    /* Even equal lines of Host are an error (RFC 9112, 3.2). */
    if (first != value && (strcmp(first, value) != 0 || kind == HEADER_HOST))
        return failure_set(why, FAILURE_MALFORMED, "repeated_header",
                           "The header %s is given twice. Give it on one line.", name);
    if (is_condition && !(request->route->takes & TAKES_CONDITIONS) &&
        !holds_without_tag(kind, value))
        return failure_set(why, FAILURE_PRECONDITION, "precondition_failed",
                           "%s %s has no ETag, so this %s cannot hold.", request->route->method,
                           request->route->path, name);
    if (kind == HEADER_CONTENT_TYPE && names_foreign_charset(value))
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

static enum MHD_Result weigh_line(void *closure, UNUSED enum MHD_ValueKind source, const char *name,
                                  const char *value) {
    accept_match *best = closure;
    if (strcasecmp(name, "Accept") != 0) return MHD_YES;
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
