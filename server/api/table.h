/* A row or a matrix on its way out, and the formats that it can take. */
#pragma once

#include "core/query/matrix.h"
#include "server/api/libsvm.h"
#include "server/api/query.h"

typedef struct table table;

typedef struct {
    const char *name, *content_type;
    enum { CELLS_BINARY, CELLS_BETWEEN_COMMAS, CELLS_AFTER_COMMAS, CELLS_NUMBERED } cells;
    void (*head)(const table *self, buffer *out); /* may be NULL */

    /* Around each row's cells, unless they are binary. */
    void (*begin_row)(const table *self, size_t row, buffer *out);
    void (*end_row)(const table *self, buffer *out);
    const char *tail;
} table_format;

/* The first is the default. */
enum { TABLE_FORMAT_COUNT = 4 };
extern const table_format TABLE_FORMATS[TABLE_FORMAT_COUNT];

/* It owns everything in it. */
struct table {
    stream stream;
    query *query;
    graph_list rows, columns;
    bool is_row;
    matrix_output output;
    const table_format *format;
    class_numbers classes;

    /* The stream's own. */
    matrix *matrix;
    matrix_stripe stripe;
    size_t cells_written; /* of that stripe */
    bool ended;
    buffer kernel_header, piece;
    buffer *parts;
    size_t part_count;
};

/* Takes the query, which may be NULL after a failure to open it. */
table *table_new(query *source, failure *why);

/* Makes the stream ready, once the fields above it are set and the kernel is resolved. */
bool table_prepare(table *self, failure *why);
