#include "server/import/row_file.h"

#include <math.h>
#include <unistr.h>

#include "core/base/text.h"
#include "core/graph/graph.h"
#include "server/json/write.h"

typedef struct {
    uint64_t row, line;
} line_mark;

bool failure_in_file(const row_file *self, failure *why) {
    uint64_t line = why->line;
    if (why->kind != FAILURE_MALFORMED && why->kind != FAILURE_INVALID) return false;
    failure_record(why, why->kind, why->code, "%.*s: %s", SHORTENED(basename(self->path), 100),
                   why->detail);
    why->line = line;
    return failure_under_key(why, basename(self->path));
}

bool failure_in_row(const row_file *self, uint64_t row, failure *why) {
    const line_mark *marks = BUFFER_ITEMS(&self->marks, line_mark);
    size_t low = 0, high = BUFFER_COUNT(&self->marks, line_mark);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (marks[middle].row <= row)
            low = middle + 1;
        else
            high = middle;
    }
    why->line = low ? marks[low - 1].line + row - marks[low - 1].row : row + 1;
    return failure_in_file(self, why);
}

static const char *skip_spaces(const char *at) {
    while (*at == ' ' || *at == '\t') at++;
    return at;
}

static bool read_positions(row_file *self, const char *text, failure *why) {
    unsigned width = self->kind == ROWS_OF_EDGES ? 2 : 1;
    if (!claim_grow(&self->claim, width * sizeof(uint32_t), why)) return false;
    const char *at = text;
    bool ok = true;
    for (unsigned i = 0; ok && i < width; i++) {
        if (i && *at == ',') at = skip_spaces(at + 1);
        /* Plain digits make up most of a dataset, and strtod takes several times as long on them.
         */
        char *end = (char *)at;
        double number = 0;
        while (*end >= '0' && *end <= '9') number = 10 * number + (*end++ - '0');
        if (end == at || *end == '.' || *end == 'e') number = strtod(at, &end);
        ok = end > at && number <= UINT32_MAX && number >= 0 && number == floor(number);
        if (ok) BUFFER_PUSH(&self->cells, uint32_t, number);
        at = skip_spaces(end);
    }
    return (ok && !*at) ||
           failure_set(why, FAILURE_MALFORMED, "invalid_value", "Expected %s, but found \"%.*s\".",
                       width == 2 ? "two vertices, as in \"1, 2\"" : "a whole number",
                       SHORTENED(text, 60));
}

static bool read_reals(row_file *self, const char *text, failure *why) {
    size_t count = 0;
    for (const char *at = text; at; count++) {
        char *end;
        double number = strtod(at, &end);
        const char *after = skip_spaces(end);
        if (end == at || (*after && *after != ',') || !(fabs(number) <= GRAPH_MAX_NUMBER))
            return failure_set(
                why, FAILURE_INVALID, "invalid_value",
                "Expected numbers of at most %g in size between commas, but found \"%.*s\". To "
                "leave the file out, set node_attributes or edge_weight to none.",
                GRAPH_MAX_NUMBER, SHORTENED(at, 60));
        if (!claim_grow(&self->claim, sizeof number, why)) return false;
        BUFFER_PUSH(&self->cells, double, number);
        at = *after ? after + 1 : NULL;
    }
    if (!self->rows) self->width = count;
    return count == self->width ||
           failure_set(why, FAILURE_INVALID, "invalid_value",
                       "Expected %zu numbers, as on the first line, but found %zu.", self->width,
                       count);
}

/* Numbers are spelt as in JSON's labels, so that "6, 1.0" is the label that [6, 1] is. */
static bool read_label(row_file *self, const char *text, failure *why) {
    if (u8_check((const uint8_t *)text, strlen(text)))
        return failure_set(why, FAILURE_MALFORMED, "invalid_value",
                           "The text is not UTF-8. Save it as UTF-8.");
    buffer *label = &self->scratch;
    label->size = 0;
    for (bool more = true; more; more = *text++) {
        text = skip_spaces(text);
        size_t field = strcspn(text, ","), length = field;
        while (length && strchr(" \t", text[length - 1])) length--;
        char *end;
        double number = strtod(text, &end);
        if (!length || end != text + length || !(fabs(number) < 0x1p53))
            buffer_append(label, text, length);
        else if (number == floor(number))
            append_integer(label, (int64_t)number);
        else
            append_number(label, number);
        buffer_append(label, text += field, 1);
    }
    if (label->failed) return failure_no_memory(why);
    if (!claim_grow(&self->claim, sizeof(uint32_t), why)) return false;
    uint32_t number = names_find(&self->labels, label->data);
    if (number == NAMES_ABSENT) {
        if (!claim_grow(&self->claim, label->size + NAMES_ENTRY_BYTES, why)) return false;
        number = names_add(&self->labels, label->data);
    }
    BUFFER_PUSH(&self->cells, uint32_t, number);
    return true;
}

static bool read_row(void *closure, const char *text, uint64_t line, failure *why) {
    row_file *self = closure;
    if (!*(text = skip_spaces(text))) return true;
    if (line != self->last_line + 1) {
        if (!claim_grow(&self->claim, sizeof(line_mark), why)) return false;
        BUFFER_PUSH(&self->marks, line_mark, {self->rows, line});
    }
    self->last_line = line;
    bool read = self->kind == ROWS_OF_LABELS  ? read_label(self, text, why)
                : self->kind == ROWS_OF_REALS ? read_reals(self, text, why)
                                              : read_positions(self, text, why);
    if (!read) return false;
    if (self->cells.failed || self->labels.failed || self->marks.failed ||
        ++self->rows == UINT32_MAX)
        return failure_no_memory(why);
    return true;
}

bool row_file_read(row_file *self, zip_file *zip, failure *why) {
    self->claim.context = zip->context;
    bool ok = !self->path || zip_read_lines(zip, self->path, read_row, self, why) ||
              failure_in_file(self, why);
    buffer_free(&self->scratch);
    return ok;
}

bool row_file_check_rows(const row_file *self, size_t expected, const char *each, failure *why) {
    return !self->path || self->rows == expected ||
           failure_set(why, FAILURE_INVALID, "invalid_dataset",
                       "Expected %zu lines, one for each %s, but found %zu.", expected, each,
                       self->rows) ||
           failure_in_file(self, why);
}

void row_file_free(row_file *self) {
    claim_release(&self->claim);
    buffer_free(&self->cells);
    names_free(&self->labels);
    buffer_free(&self->marks);
}
