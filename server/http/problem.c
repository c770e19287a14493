#include "server/http/internal.h"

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

void http_write_problem(json_writer *out, const failure *why) {
    unsigned status = http_status_of(why->kind);
    write_begin_object(out);
    write_string_member(out, "type", "about:blank");
    write_string_member(
        out, "title", status == HTTP_CLIENT_LEFT ? "Cancelled" : MHD_get_reason_phrase_for(status));
    write_integer_member(out, "status", status);
    write_string_member(out, "code", why->code ? why->code : "internal_error");
    write_string_member(out, "detail", why->detail);
    if (*why->pointer) write_string_member(out, "pointer", why->pointer);
    if (why->line) write_integer_member(out, "line", (int64_t)why->line);
    write_end_object(out);
}
