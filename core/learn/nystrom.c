/* If L Lᵀ is the landmarks' kernel matrix and k holds a graph's values against them, the graph's
 * features are L⁻¹k. */
#include <linear.h>
#include <math.h>

#include "core/learn/feature_matrix.h"

enum { LEAST_LANDMARKS = 64, MOST_LANDMARKS = 1024, ROWS_A_TASK = 16 };

/* A landmark that lies this near the span of the others adds little, and dividing by its pivot
 * would magnify rounding, or the negative part of a kernel that is not positive semidefinite. It is
 * a share of the mean value of a graph with itself, which is 1. */
static const double LEAST_PIVOT = 0.01;

static size_t bytes_with(size_t rows, size_t landmarks) {
    return feature_matrix_bytes(rows, rows * landmarks) + landmarks * landmarks * sizeof(double);
}

size_t nystrom_least_bytes(size_t rows) { return bytes_with(rows, LEAST_LANDMARKS); }

static void subtract_multiple(double *restrict from, double factor, const double *values,
                              size_t count) {
    for (size_t i = 0; i < count; i++) from[i] -= factor * values[i];
}

/* Cholesky's factorization, in place, of the upper triangle. A landmark whose pivot is too small
 * gets a row of zeros, and so plays no part. */
static bool factorize(feature_matrix *self, work_context *context, failure *why) {
    size_t size = self->landmark_count;
    for (size_t j = 0; j < size; j++) {
        double *row = self->factor + j * size;
        double inverse = row[j] >= LEAST_PIVOT ? 1 / sqrt(row[j]) : 0;
        for (size_t i = j; i < size; i++) row[i] *= inverse;
        for (size_t i = j + 1; inverse > 0 && i < size; i++)
            subtract_multiple(self->factor + i * size + i, row[i], row + i, size - i);
        if (!context_continue(context, why)) return false;
    }
    return true;
}

/* Leaves each row with its kernel values, and `factor` with the landmarks' own. */
static bool score_landmarks(feature_matrix *self, const kernel_sum *sum, const term_lists *graphs,
                            work_context *context, failure *why) {
    size_t size = self->landmark_count;
    work_context part = context_part(context);
    term_lists landmarks = {0};
    sum_rows values = {0};
    bool going = true;
    for (size_t t = 0; going && t < sum->count; t++)
        going = graph_list_sample(&graphs->of_term[t], size, 0, &landmarks.of_term[t], &part, why);
    going = going && sum_rows_open(&values, sum, graphs, &landmarks, &part, why);
    for (size_t row = 0, found = 0;
         going && row < self->row_count && (going = sum_rows_next(&values, why)); row++) {
        struct feature_node *nodes = self->rows[row] = self->nodes + row * (size + 2);
        for (size_t j = 0; j < size; j++) nodes[j].value = values.values[j];
        if (found == size || term_lists_graph(graphs, row) != term_lists_graph(&landmarks, found))
            continue;
        memcpy(self->factor + found * size, values.values, size * sizeof(double));
        self->landmarks[found++] = row;
    }
    sum_rows_close(&values);
    term_lists_free(&landmarks);
    context_end(&part);
    return going;
}

typedef struct {
    feature_matrix *filled;
    work_context *context;
} projection;

/* Forward substitution. */
static bool project_rows(void *closure, size_t task, failure *why) {
    const projection *job = closure;
    const feature_matrix *self = job->filled;
    size_t size = self->landmark_count, end = MIN((task + 1) * ROWS_A_TASK, self->row_count);
    for (size_t row = task * ROWS_A_TASK; row < end; row++) {
        struct feature_node *next = self->rows[row];
        double values[MOST_LANDMARKS];
        for (size_t j = 0; j < size; j++) values[j] = next[j].value;
        *next++ = (struct feature_node){OFFSET_COLUMN, 1};
        for (size_t j = 0; j < size; j++) {
            const double *factors = self->factor + j * size;
            if (factors[j] == 0) continue;
            double feature = values[j] / factors[j];
            subtract_multiple(values + j, feature, factors + j, size - j);
            *next++ = (struct feature_node){FIRST_FEATURE_COLUMN + (int)j, feature};
        }
        *next = (struct feature_node){-1};
    }
    return context_continue(job->context, why);
}

bool feature_matrix_nystrom(feature_matrix *self, const kernel_sum *sum, const term_lists *graphs,
                            size_t most_bytes, work_context *context, failure *why) {
    size_t rows = term_lists_count(graphs), size = MIN(rows, MOST_LANDMARKS);
    while (size > LEAST_LANDMARKS && bytes_with(rows, size) > most_bytes) size--;
    if (!feature_matrix_allocate(self, rows, rows * size, context, why) ||
        !context_reserve(context, size * size * sizeof(double), why))
        return false;
    self->column_count = OFFSET_COLUMN + (self->landmark_count = size);
    self->landmarks = ALLOCATE(uint32_t, size);
    self->factor = ALLOCATE_ZEROED(double, (size * size));
    return ((self->landmarks && self->factor) || failure_no_memory(why)) &&
           score_landmarks(self, sum, graphs, context, why) && factorize(self, context, why) &&
           pool_run(context->pool, howmany(rows, ROWS_A_TASK), project_rows,
                    &(projection){self, context}, why);
}

/* Back substitution: wᵀL⁻¹k is (L⁻ᵀw)ᵀk. */
void nystrom_row_weights(const feature_matrix *self, const double *column_weights,
                         double *row_weights) {
    size_t size = self->landmark_count;
    for (size_t j = size; j--;) {
        const double *factors = self->factor + j * size;
        double rest = column_weights[OFFSET_COLUMN + j];
        for (size_t i = j + 1; i < size; i++) rest -= factors[i] * row_weights[self->landmarks[i]];
        row_weights[self->landmarks[j]] = factors[j] != 0 ? rest / factors[j] : 0;
    }
}
