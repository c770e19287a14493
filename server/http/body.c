#include <ctype.h>
#include <inttypes.h>

#include "server/http/gzip.h"
#include "server/http/internal.h"

static const uint64_t SMALL_BODY = 32 << 10;

/* The most that is read of a body on a route that takes none, to see whether it says anything. */
static const uint64_t BLANK_BODY = 256;

static uint64_t declared_length(const http_request *request) {
    const char *length = http_header(request, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static bool declares_gzip(const http_request *request) {
    const char *coding = http_header(request, "Content-Encoding");
    return coding && list_contains("gzip x-gzip", (span){coding, strlen(coding)}, strncasecmp);
}

static bool takes_body(const http_request *request) { return request->route->takes & TAKES_BODY; }

static bool refuse_body(const http_request *request, failure *why) {
    return failure_set(
        why, FAILURE_INVALID, "unexpected_body",
        "%s %s takes no body, so nothing was done. It acts on all that its URL names.",
        request->route->method, request->route->path);
}

static bool fits(const http_request *request, uint64_t size, failure *why) {
    if (!takes_body(request) && size > BLANK_BODY) return refuse_body(request, why);
    uint64_t limit = request->server->settings->max_body;
    return size <= limit ||
           failure_set(why, FAILURE_LIMIT, "body_too_large",
                       "The body has more than %" PRIu64 " bytes, which is the limit (--max-body). "
                       "Send it in parts.",
                       limit);
}

static enum MHD_Result count_framing(void *count, UNUSED enum MHD_ValueKind kind, const char *name,
                                     UNUSED const char *value) {
    *(unsigned *)count +=
        strcasecmp(name, "Content-Length") == 0 || strcasecmp(name, "Transfer-Encoding") == 0;
    return MHD_YES;
}

/* More than one of these, and a proxy in front may disagree about where the body ends. */
static unsigned framing_headers(const http_request *request) {
    unsigned count = 0;
    MHD_get_connection_values(request->connection, MHD_HEADER_KIND, count_framing, &count);
    return count;
}

bool body_is_coming(const http_request *request) {
    return declared_length(request) || http_header(request, "Transfer-Encoding") ||
           framing_headers(request) > 1;
}

bool body_check_headers(http_request *request, failure *why) {
    const char *transfer = http_header(request, "Transfer-Encoding");
    const char *coding = http_header(request, "Content-Encoding");
    if (framing_headers(request) > 1 || (transfer && strcasecmp(transfer, "chunked") != 0))
        return failure_set(why, FAILURE_MALFORMED, "bad_framing",
                           "Send either one Content-Length or \"Transfer-Encoding: chunked\". To "
                           "compress the body, use \"Content-Encoding: gzip\".");
    if (coding && *coding && strcasecmp(coding, "identity") != 0 && !declares_gzip(request))
        return failure_set(why, FAILURE_MALFORMED, "unsupported_encoding",
                           "The Content-Encoding \"%.40s\" is not supported. Use gzip, or none.",
                           coding);
    uint64_t length = declared_length(request);
    return fits(request, length, why) &&
           (length <= MEBIBYTE || disk_has_room(request->body.directory, length, "the body", why));
}

/* Bodies have an allowance apart from the budget for work, which slow uploaders could sit on. Small
 * ones, such as most queries, always pass. */
static bool claim_memory(http_request *request, failure *why) {
    http_server *server = request->server;
    size_t growth = MIN(request->received, MEBIBYTE) - request->buffered; /* the rest is on disk */
    if (!growth || request->received <= SMALL_BODY) return true;
    request->buffered += growth;
    size_t total = atomic_fetch_add(&server->buffered, growth) + growth;
    return total <= MAX(server->settings->max_memory / 4, 8 * MEBIBYTE) ||
           failure_set(why, FAILURE_BUSY, "memory_busy",
                       "Other uploads are using all the memory that bodies may have, which is a "
                       "quarter of --max-memory. Try again shortly.");
}

bool body_receive(http_request *request, span bytes, failure *why) {
    return fits(request, request->received, why) && claim_memory(request, why) &&
           spool_append(&request->body, bytes, why);
}

void body_free(http_request *request) {
    spool_free(&request->body);
    request->server->buffered -= request->buffered;
    request->buffered = 0;
}

static bool inflate_body(http_request *request, uint64_t limit, failure *why) {
    spool *body = &request->body;
    /* Twice for a .gz file that its sender compressed again on the way. */
    for (int layer = 0; layer < 2 && body->size; layer++) {
        if (!gzip_recognize(body->bytes) && (layer || !declares_gzip(request))) break;
        spool packed = *body;
        *body = (spool){.directory = packed.directory};
        bool ok =
            gzip_inflate(&packed, body, limit, &request->context, why) && spool_seal(body, why);
        spool_free(&packed);
        if (!ok) return false;
    }
    return true;
}

/* Nothing, or the {} or null that some client libraries send in place of nothing. */
static bool is_blank(span body) {
    char text[sizeof "null"] = "";
    for (size_t i = 0, length = 0; i < body.size; i++) {
        if (isspace((unsigned char)body.data[i])) continue;
        if (length == sizeof text - 1 || !body.data[i]) return false;
        text[length++] = body.data[i];
    }
    return !*text || strcmp(text, "{}") == 0 || strcmp(text, "null") == 0;
}

/* Whether the charset in Content-Type makes no difference: ASCII reads the same in all the usual
 * ones, a byte order mark overrules it, and a zip is not text. */
static bool needs_no_charset(const spool *body) {
    static const char *const STARTS[] = {"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff", "PK"};
    const char *bytes = body->bytes.data;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (body->size >= strlen(STARTS[i]) && !memcmp(bytes, STARTS[i], strlen(STARTS[i])))
            return true;
    unsigned char bits = 0;
    for (size_t start = 0; start < body->size && bits < 0x80; start += MEBIBYTE) {
        span part = {bytes + start, MIN(body->size - start, MEBIBYTE)};
        for (size_t i = 0; i < part.size; i++) bits |= part.data[i];
        spool_forget(body, part);
    }
    return bits < 0x80;
}

bool body_finish(http_request *request, failure *why) {
    spool *body = &request->body;
    if (!spool_seal(body, why)) return false;
    if (!takes_body(request))
        return inflate_body(request, BLANK_BODY, why)
                   ? is_blank(body->bytes) || refuse_body(request, why)
                   : why->kind == FAILURE_LIMIT && refuse_body(request, why);
    return inflate_body(request, request->server->settings->max_body, why) &&
           (!request->foreign_charset || needs_no_charset(body) ||
            failure_set(why, FAILURE_MALFORMED, "unsupported_charset",
                        "Content-Type names a charset other than UTF-8, and the body is not plain "
                        "ASCII. Send UTF-8, and name that or no charset."));
}
