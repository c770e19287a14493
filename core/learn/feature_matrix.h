/* A vector for each graph, whose dot products are a kernel's values, in the layout that LIBLINEAR
 * reads. It stands in for a kernel matrix that would be too large, and grows linearly with the
 * graphs. Once it is filled, any number of threads may read it. */
#pragma once

#include "core/base/context.h"
#include "core/learn/kernel_sum.h"

/* Starts as {0}, and is freed whether filling it succeeds or not. Its memory stays claimed in the
 * context that filled it. */
typedef struct {
    size_t row_count, column_count;
    struct feature_node **rows, *nodes;

    /* Only for Nyström features: the landmarks' rows, and the transpose of the Cholesky factor of
     * their kernel matrix. */
    size_t landmark_count;
    uint32_t *landmarks;
    double *factor;
} feature_matrix;

/* LIBLINEAR numbers columns from 1. The first is 1 in every row, so its weight is the offset. */
enum { OFFSET_COLUMN = 1, FIRST_FEATURE_COLUMN };

/* For those who fill one: room for so many features in all, beside the offsets and the rows' ends.
 */
size_t feature_matrix_bytes(size_t rows, size_t features);
bool feature_matrix_allocate(feature_matrix *self, size_t rows, size_t features,
                             work_context *context, failure *why);
void feature_matrix_free(feature_matrix *self);

/* The kernel's own vectors, which are exact. Leaves the matrix empty if a term has none, or if they
 * would take more than `most_bytes`. */
bool feature_matrix_explicit(feature_matrix *self, const kernel_sum *sum, const term_lists *graphs,
                             size_t most_bytes, work_context *context, failure *why);

/* ---- nystrom.c ---- */

/* The least memory in which Nyström features are of any use. */
size_t nystrom_least_bytes(size_t rows);

/* Each graph's projection on the span of a random sample of the graphs, called landmarks (Williams
 * and Seeger, 2001). It approximates any kernel, and takes about `most_bytes` at most. */
bool feature_matrix_nystrom(feature_matrix *self, const kernel_sum *sum, const term_lists *graphs,
                            size_t most_bytes, work_context *context, failure *why);

/* Turns a weight for each column into the weights of the landmarks' rows that give the same
 * function of the kernel's values. It sets no other row's. */
void nystrom_row_weights(const feature_matrix *self, const double *column_weights,
                         double *row_weights);
