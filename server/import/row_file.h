/* One file of a zipped dataset, in memory: a row for each line that is not blank. */
#pragma once

#include "server/import/zip.h"

/* Starts as {.path = ..., .kind = ...}. */
typedef struct {
    const char *path; /* NULL when the zip has no such file, or it is not wanted */
    enum { ROWS_OF_LABELS, ROWS_OF_INTEGERS, ROWS_OF_EDGES, ROWS_OF_REALS } kind;
    size_t rows;
    size_t width; /* how many reals each row has */

    buffer cells; /* a row's reals; or as uint32_t its integer, its two ends or its place in
                     `labels` */
    names labels;
    buffer marks; /* each row that follows a blank line, with its line, to locate errors */
    buffer scratch;
    size_t last_line;
    growing_claim claim;
} row_file;

bool row_file_read(row_file *self, zip_file *zip, failure *why);
void row_file_free(row_file *self);

/* Fails unless the file is absent, or has one row for `each` of `expected` things. */
bool row_file_check_rows(const row_file *self, size_t expected, const char *each, failure *why);

static inline uint32_t row_file_cell(const row_file *self, size_t index) {
    return BUFFER_ITEMS(&self->cells, uint32_t)[index];
}

static inline const char *row_file_label(const row_file *self, size_t row) {
    return self->path ? names_text(&self->labels, row_file_cell(self, row)) : "";
}

static inline const double *row_file_reals(const row_file *self, size_t row) {
    return BUFFER_ITEMS(&self->cells, double) + row * self->width;
}

/* These say which file, and which line of it, a failure lies in. Always false. */
bool failure_in_file(const row_file *self, failure *why);
bool failure_in_row(const row_file *self, uint64_t row, failure *why);
