/* One file of a TUDataset, in memory: a row for each line that is not blank. */
#pragma once

#include "server/import/zip.h"

/* Starts as {.path = ..., .kind = ...}. */
typedef struct {
    const char *path; /* NULL when the zip has no such file, or it is not wanted */
    enum { ROWS_OF_LABELS, ROWS_OF_GRAPHS, ROWS_OF_EDGES, ROWS_OF_REALS } kind;
    size_t rows;
    size_t width; /* how many reals each row has */

    buffer
        cells; /* a row's reals; or as uint32_t its graph, its two ends or its place in `labels` */
    names labels;
    buffer marks; /* each row that follows a blank line, with its line, to locate errors */
    buffer scratch;
    size_t last_line;
    growing_claim claim;
} tu_file;

bool tu_file_read(tu_file *self, const zip_file *zip, failure *why);
void tu_file_free(tu_file *self);

static inline uint32_t tu_file_cell(const tu_file *self, size_t index) {
    return BUFFER_ITEMS(&self->cells, uint32_t)[index];
}

static inline const char *tu_file_label(const tu_file *self, size_t row) {
    return self->path ? names_text(&self->labels, tu_file_cell(self, row)) : "";
}

static inline const double *tu_file_reals(const tu_file *self, size_t row) {
    return BUFFER_ITEMS(&self->cells, double) + row * self->width;
}

/* These say which file, and which line of it, a failure lies in. Always false. */
bool failure_in_file(const tu_file *self, failure *why);
bool failure_in_row(const tu_file *self, uint64_t row, failure *why);
