#include "server/import/cells.h"

#include <csv.h>

void cells_add(cell_list *self, span text) {
    text = span_trim(text);
    BUFFER_PUSH(&self->offsets, size_t, self->texts.size);
    buffer_append(&self->texts, text.data, text.size);
    buffer_append(&self->texts, "", 1);
}

static void take_cell(void *text, size_t size, void *self) {
    cells_add(self, size ? (span){text, size} : (span){""});
}

static void end_row(int terminator, void *self) {
    (void)terminator;
    ((cell_list *)self)->is_open = false;
}

static bool split_delimited(cell_list *self, span row, char delimiter, bool quoted) {
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, delimiter);
    csv_set_quote(&parser, quoted ? '"' : '\0');
    csv_set_blk_size(&parser, row.size + 2);
    bool ok = csv_parse(&parser, row.data, row.size, take_cell, NULL, self) == row.size;
    self->is_open = true; /* unless a line break ends the row */
    ok = ok && csv_parse(&parser, "\n", 1, take_cell, end_row, self) == 1;
    csv_free(&parser);
    return ok;
}

/* The extension of a CXSMILES, which stands between bars after a space, belongs to its word. */
static span next_cell_between_blanks(span *rest) {
    span word = next_word(rest, " \t");
    const char *bar =
        span_starts_with(*rest, " |") ? memchr(rest->data + 2, '|', rest->size - 2) : NULL;
    if (!bar) return word;
    *rest = span_between(bar + 1, span_end(*rest));
    return span_between(word.data, bar + 1);
}

bool cells_split(cell_list *self, span row, char delimiter, bool quoted, size_t most,
                 failure *why) {
    self->texts.size = self->offsets.size = 0;
    self->is_open = false;
    if (delimiter == DELIMITER_BLANKS) {
        row = span_trim(row);
        for (size_t count = 1; row.size && count < most; count++)
            cells_add(self, next_cell_between_blanks(&row));
        if (row.size) cells_add(self, row);
    } else if (!split_delimited(self, row, delimiter, quoted)) {
        return failure_no_memory(why);
    }
    return !(self->texts.failed || self->offsets.failed) || failure_no_memory(why);
}

size_t cells_filled(const cell_list *self) {
    size_t count = cells_count(self);
    while (count && !*cells_text(self, count - 1)) count--;
    return count;
}

void cells_free(cell_list *self) {
    buffer_free(&self->texts);
    buffer_free(&self->offsets);
}

bool is_empty_row(span line) { return !next_word(&line, " \t,;|\"").size; }
