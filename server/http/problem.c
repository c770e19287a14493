#include "server/http/internal.h"
#include "server/json/write.h"

unsigned http_status_of(failure_kind kind) {
    static const unsigned STATUSES[] = {
        [FAILURE_NONE] = 500,        [FAILURE_MALFORMED] = 400,
        [FAILURE_INVALID] = 422,     [FAILURE_UNAUTHORIZED] = 401,
        [FAILURE_FORBIDDEN] = 403,   [FAILURE_NOT_FOUND] = 404,
        [FAILURE_NOT_ALLOWED] = 405, [FAILURE_CONFLICT] = 409,
        [FAILURE_LIMIT] = 413,       [FAILURE_BUSY] = 503,
        [FAILURE_DISK_FULL] = 507,   [FAILURE_CANCELLED] = HTTP_CLIENT_LEFT,
        [FAILURE_INTERNAL] = 500,    [FAILURE_PRECONDITION] = 412,
    };
    return STATUSES[kind];
}

void http_write_problem(buffer *out, const failure *why) {
    unsigned status = http_status_of(why->kind);
    buffer_append_text(out, "{\"type\":\"about:blank\"");
    write_key(out, "title");
    write_string(out, status == HTTP_CLIENT_LEFT ? "Cancelled" : MHD_get_reason_phrase_for(status));
    write_key(out, "status");
    write_integer(out, status);
    write_key(out, "code");
    write_string(out, why->code ? why->code : "internal_error");
    write_key(out, "detail");
    write_string(out, why->detail);
    if (*why->pointer) {
        write_key(out, "pointer");
        write_string(out, why->pointer);
    }
    if (why->line) {
        write_key(out, "line");
        write_integer(out, (int64_t)why->line);
    }
    buffer_append_text(out, "}");
}
