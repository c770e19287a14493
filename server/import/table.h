/* One file of a TUDataset, in memory: a row for each line that is not blank. */
#pragma once

#include "server/import/zip.h"

/* Starts as {.path = ..., .width = ...}. */
typedef struct {
    const char *path; /* NULL when the zip has no such file, or it is not wanted */
    unsigned width;   /* how many numbers a row has, or 0 for a row that is one label */
    size_t rows;

    buffer cells; /* uint32_t: those numbers, or the label's place in `labels` */
    names labels;
    buffer marks; /* the rows that follow blank lines, with their lines */
    buffer scratch;
    work_context *context;
    size_t last_line, claimed;
} table;

bool table_read(table *self, const zip_file *zip, failure *why);
void table_free(table *self);

static inline uint32_t table_cell(const table *self, size_t index) {
    return BUFFER_ITEMS(&self->cells, uint32_t)[index];
}

static inline const char *table_label(const table *self, size_t row) {
    return self->path ? names_text(&self->labels, table_cell(self, row)) : "";
}

/* These say which file, and which line of it, a failure lies in. Always false. */
bool failure_in_table(const table *self, failure *why);
bool failure_in_row(const table *self, uint64_t row, failure *why);
