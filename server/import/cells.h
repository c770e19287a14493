/* One row of a table, split into its cells. Quoted cells are libcsv's work. */
#pragma once

#include "server/import/lines.h"

enum { DELIMITER_BLANKS = ' ' }; /* any run of spaces and tabs, with no quoting */

/* Starts as {0}, and can be used again. */
typedef struct {
    buffer texts;   /* each with its NUL, and without the spaces around it */
    buffer offsets; /* size_t, into `texts` */
    bool is_open;   /* the text ended inside a quoted cell */
} cell_list;

/* The most memory that splitting takes, for each byte of the row. */
enum { CELL_BYTES_A_BYTE = 2 * (2 + sizeof(size_t)) };

/* Unless `quoted`, quotes are ordinary characters. Between blanks, the cell numbered `most` is the
 * rest of the line. */
bool cells_split(cell_list *self, span row, char delimiter, bool quoted, size_t most, failure *why);

static inline size_t cells_count(const cell_list *self) {
    return BUFFER_COUNT(&self->offsets, size_t);
}

/* "" past the last. */
static inline const char *cells_text(const cell_list *self, size_t index) {
    if (index >= cells_count(self)) return "";
    return self->texts.data + BUFFER_ITEMS(&self->offsets, size_t)[index];
}

/* The number of cells, not counting empty ones at the end. */
size_t cells_filled(const cell_list *self);

void cells_add(cell_list *self, span text);
void cells_free(cell_list *self);

/* Whether a line has nothing but blanks, quotes and delimiters, as a spreadsheet's empty row does.
 */
bool is_empty_row(span line);

/* Spreadsheets take to semicolons where the comma is the decimal mark. */
static inline char decimal_mark_beside(char delimiter) { return delimiter == ';' ? ',' : '.'; }
