/* Lines and words of text that is not JSON. A line ends at LF, CR LF or CR. */
#pragma once

#include "server/import/records.h"
#include "server/json/parse.h"

static inline span span_between(const char *start, const char *end) {
    return (span){start, end - start};
}

static inline const char *span_end(span text) { return text.data + text.size; }

bool span_contains(span text, const char *part);
bool span_equals_ignoring_case(span text, const char *other);

/* Without the blanks and line breaks at either end, or a byte order mark at the start. */
span span_trim(span text);

/* Takes the first line off `rest`, and gives it without its line break. False at the end. */
bool next_line(span *rest, span *line);

/* The same for the next line that is not blank and starts with none of the `comment_marks`. It is
 * trimmed, and every line that is taken is counted in `number`. */
bool next_filled_line(span *rest, const char *comment_marks, span *line, uint64_t *number);

/* Takes the next run of characters other than `separators` off `rest`. Empty at the end. */
span next_word(span *rest, const char *separators);

/* A copy with a NUL, which lives in `scratch`. */
const char *span_copy(span text, buffer *scratch);

/* Fails, with the line, unless `text` is UTF-8 without a NUL. */
bool check_text(span text, failure *why);

/* The whole lines among the first bytes of a body, from which its format and layout are told. */
span body_head(const spool *body);

/* What the scanner has yet to give out. */
span scanner_rest(const record_scanner *self);

/* Takes the scanner's next line. False at the end. */
bool scanner_next_line(record_scanner *self, span *line);
