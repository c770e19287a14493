#include "server/import/lines.h"

#include <strings.h>
#include <unistr.h>

static bool is_break(char c) { return c == '\n' || c == '\r'; }
static bool is_blank(char c) { return c == ' ' || c == '\t' || is_break(c); }
static bool is_among(char c, const char *set) { return c && strchr(set, c); }

bool span_contains(span text, const char *part) {
    return memmem(text.data, text.size, part, strlen(part));
}

bool span_equals_ignoring_case(span text, const char *other) {
    return text.size == strlen(other) && !strncasecmp(text.data, other, text.size);
}

span span_trim(span text) {
    const char *start = text.data, *end = span_end(text);
    if (span_starts_with(text, BYTE_ORDER_MARK)) start += 3;
    while (start < end && is_blank(*start)) start++;
    while (end > start && is_blank(end[-1])) end--;
    return span_between(start, end);
}

/* The first line break, or `end`. Each search is bounded, so that it stays linear in a text that
 * has only one of the two characters. */
static const char *find_break(const char *at, const char *end) {
    for (size_t size; at < end; at += size) {
        size = MIN(end - at, 256);
        const char *newline = memchr(at, '\n', size);
        const char *carriage_return = memchr(at, '\r', newline ? (size_t)(newline - at) : size);
        if (carriage_return || newline) return carriage_return ? carriage_return : newline;
    }
    return end;
}

bool next_line(span *rest, span *line) {
    if (!rest->size) return false;
    const char *end = span_end(*rest), *at = find_break(rest->data, end);
    *line = span_between(rest->data, at);
    at += span_starts_with(span_between(at, end), "\r\n") ? 2 : at < end;
    *rest = span_between(at, end);
    return true;
}

bool next_filled_line(span *rest, const char *comment_marks, span *line, uint64_t *number) {
    while (next_line(rest, line)) {
        ++*number;
        *line = span_trim(*line);
        if (line->size && !is_among(*line->data, comment_marks)) return true;
    }
    return false;
}

span next_word(span *rest, const char *separators) {
    const char *start = rest->data, *end = span_end(*rest);
    while (start < end && is_among(*start, separators)) start++;
    const char *at = start;
    while (at < end && !is_among(*at, separators)) at++;
    *rest = span_between(at, end);
    return span_between(start, at);
}

const char *span_copy(span text, buffer *scratch) {
    scratch->size = 0;
    buffer_append(scratch, text.data, text.size);
    return terminated(scratch);
}

bool check_text(span text, failure *why) {
    const char *bad = memchr(text.data, '\0', text.size);
    if (!bad) bad = (const char *)u8_check((const uint8_t *)text.data, text.size);
    if (!bad) return true;
    failure_record(why, FAILURE_MALFORMED, "invalid_text", "%s",
                   *bad ? "The text is not UTF-8. Save it as UTF-8, which Excel calls CSV UTF-8."
                        : "The text holds a NUL, as UTF-16 and binary data do. Save it as UTF-8.");
    for (span before = span_between(text.data, bad + 1), line; next_line(&before, &line);)
        why->line++;
    return false;
}

span body_head(const spool *body) {
    enum { HEAD_BYTES = 64 << 10 };
    span head = {body->bytes.data, MIN(body->bytes.size, HEAD_BYTES)};
    size_t whole = head.size;
    while (head.size < body->bytes.size && whole && !is_break(head.data[whole - 1])) whole--;
    return whole ? (span){head.data, whole} : head;
}

span scanner_rest(const record_scanner *self) {
    return span_between(self->body->bytes.data + self->offset, span_end(self->body->bytes));
}

bool scanner_next_line(record_scanner *self, span *line) {
    span rest = scanner_rest(self);
    if (!next_line(&rest, line)) return false;
    size_t before = self->offset;
    self->offset = rest.data - self->body->bytes.data;
    self->newlines++;
    if (before / MEBIBYTE != self->offset / MEBIBYTE) {
        size_t start = before - before % MEBIBYTE;
        spool_forget(self->body, (span){self->body->bytes.data + start, self->offset - start});
    }
    if (span_starts_with(*line, BYTE_ORDER_MARK)) *line = (span){line->data + 3, line->size - 3};
    return true;
}
