#include <inttypes.h>

#include "server/http/gzip.h"
#include "server/http/internal.h"

static const uint64_t SMALL_BODY = 32 << 10;

static uint64_t declared_length(const http_request *request) {
    const char *length = http_header(request, "Content-Length");
    return length ? strtoull(length, NULL, 10) : 0;
}

static bool declares_gzip(const http_request *request) {
    const char *coding = http_header(request, "Content-Encoding");
    return coding && list_contains("gzip x-gzip", (span){coding, strlen(coding)}, strncasecmp);
}

static bool fits(const http_request *request, uint64_t size, failure *why) {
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
    return fits(request, declared_length(request), why);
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

bool body_finish(http_request *request, failure *why) {
    spool *body = &request->body;
    if (!spool_seal(body, why)) return false;
    /* Twice for a .gz file that its sender compressed again on the way. */
    for (int layer = 0; layer < 2 && body->size; layer++) {
        if (!gzip_recognize(body->bytes) && (layer || !declares_gzip(request))) break;
        spool packed = *body;
        *body = (spool){.directory = packed.directory};
        bool ok = gzip_inflate(&packed, body, request->server->settings->max_body,
                               &request->context, why) &&
                  spool_seal(body, why);
        spool_free(&packed);
        if (!ok) return false;
    }
    return true;
}
