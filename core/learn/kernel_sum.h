/* The kernel that an SVM sees: one kernel, or the sum of two, each divided by a scale. */
#pragma once

#include "core/query/matrix.h"

enum { MOST_TERMS = 2 };

/* Starts as {0}, and owns its specs. */
typedef struct {
    size_t count;
    kernel_spec specs[MOST_TERMS];
    double scales[MOST_TERMS];
} kernel_sum;

kernel_sum kernel_sum_copy(const kernel_sum *self);
void kernel_sum_release(kernel_sum *self);

/* The same graphs, with the features of each term in memory. Starts as {0}. */
typedef struct {
    graph_list of_term[MOST_TERMS];
} term_lists;

static inline size_t term_lists_count(const term_lists *self) { return self->of_term->count; }

static inline const graph *term_lists_graph(const term_lists *self, size_t position) {
    return graph_list_at(self->of_term, position).graph;
}

void term_lists_free(term_lists *self);

/* Where features come from, so that those which are cached need not be extracted again. */
typedef struct {
    bool (*gather)(void *closure, const kernel_spec *spec, const graph *const *graphs, size_t count,
                   graph_list *gathered, work_context *context, failure *why);
    void *closure;
} feature_source;

/* Fills the lists that are still empty. The caller frees them, also after a failure. */
bool term_lists_gather(term_lists *self, const kernel_sum *sum, feature_source features,
                       const graph *const *graphs, size_t count, work_context *context,
                       failure *why);

/* Each graph's value with itself, to free(). */
double *kernel_sum_diagonal(const kernel_sum *self, const term_lists *graphs, work_context *context,
                            failure *why);

/* The matrix of a sum, a row at a time. It borrows all that it is opened with. */
typedef struct {
    const kernel_sum *sum;
    size_t next_row, columns;
    matrix *matrices[MOST_TERMS];
    matrix_stripe stripes[MOST_TERMS];
    double *values; /* the latest row */
} sum_rows;

/* Close it whether this succeeds or not. */
bool sum_rows_open(sum_rows *self, const kernel_sum *sum, const term_lists *rows,
                   const term_lists *columns, work_context *context, failure *why);

/* There must be another row. */
bool sum_rows_next(sum_rows *self, failure *why);
void sum_rows_close(sum_rows *self);
