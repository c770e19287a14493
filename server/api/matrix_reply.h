/* A row or a matrix on its way out, and the formats that it can take. */
#pragma once

#include "core/query/matrix.h"
#include "server/api/libsvm.h"
#include "server/api/query.h"

typedef struct matrix_reply matrix_reply;

typedef struct {
    const char *name, *content_type;
    enum { CELLS_BINARY, CELLS_BETWEEN_COMMAS, CELLS_AFTER_COMMAS, CELLS_NUMBERED } cells;

    /* Writes into the reply's `piece`. May be NULL. */
    bool (*head)(matrix_reply *self, failure *why);

    /* Around each row's cells, unless they are binary. */
    void (*begin_row)(const matrix_reply *self, size_t row, buffer *out);
    void (*end_row)(const matrix_reply *self, buffer *out);
    const char *tail;
} matrix_format;

/* The first is the default. */
enum { MATRIX_FORMAT_COUNT = 4 };
extern const matrix_format MATRIX_FORMATS[MATRIX_FORMAT_COUNT];

/* It owns everything in it. */
struct matrix_reply {
    stream stream;
    query *query;
    graph_list rows, columns;
    bool is_row;
    bool is_triangle; /* each row starts at the diagonal */
    matrix_output output;
    const matrix_format *format;
    class_numbers classes;

    /* The stream's own. */
    matrix *matrix;
    matrix_stripe stripe;
    size_t cells_written; /* of that stripe */
    bool ended;
    buffer piece;
    buffer *parts;
    size_t part_count;
    size_t piece_claim, parts_claim; /* the memory that is claimed for those buffers */
};

/* Raises a claim to cover `size`. Buffers claim their capacity as soon as it has grown, and so
 * before most of it is written to. */
static inline bool matrix_reply_claim(matrix_reply *self, size_t *claim, size_t size,
                                      failure *why) {
    if (size <= *claim) return true;
    if (!context_reserve(self->query->context, size - *claim, why)) return false;
    *claim = size;
    return true;
}

static inline size_t matrix_reply_cells(const matrix_reply *self) {
    size_t cells = self->rows.count * self->columns.count;
    return self->is_triangle ? (cells + self->rows.count) / 2 : cells;
}

/* Takes the query, which may be NULL after a failure to open it. */
matrix_reply *matrix_reply_new(query *source, failure *why);

/* Makes the stream ready, once the fields above it are set and the kernel is resolved. */
bool matrix_reply_prepare(matrix_reply *self, failure *why);
