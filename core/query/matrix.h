/* Scores rows against columns, a stripe of whole rows at a time, in bounded memory.
 *
 * A stripe is cut into tiles for the pool, and the next stripe is under way while the caller uses
 * this one. When the rows are the columns, a kernel that scores pair by pair scores only one
 * triangle. */
#pragma once

#include "core/interface/graph_list.h"

typedef enum {
    MATRIX_VALUES,
    MATRIX_DISTANCES,
    MATRIX_LEVEL_DISTANCES, /* spec_levels() numbers a cell, for a kernel that has `combine_levels`
                             */
} matrix_output;

typedef struct matrix matrix;

typedef struct {
    size_t first_row, row_count;
    const double *cells; /* row by row; valid until the next call */
} matrix_stripe;

/* Borrows all of its arguments until it is closed. Counts its progress in `context`, a step a
 * pair. */
matrix *matrix_open(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                    matrix_output output, work_context *context, failure *why);

/* The same for graphs against themselves, where the cells to the left of the diagonal may hold
 * anything. */
matrix *matrix_open_upper(const kernel_spec *spec, const graph_list *graphs, matrix_output output,
                          work_context *context, failure *why);

/* A stripe of no rows is the end. */
bool matrix_next(matrix *self, matrix_stripe *stripe, failure *why);
void matrix_close(matrix *self);

/* The whole matrix at once, into the caller's `cells`. */
bool matrix_fill(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                 matrix_output output, double *cells, work_context *context, failure *why);
