#include "core/learn/kernel_sum.h"

enum { GRAPHS_A_TASK = 16 };

kernel_sum kernel_sum_copy(const kernel_sum *self) {
    kernel_sum copy = *self;
    for (size_t t = 0; t < self->count; t++) copy.specs[t] = spec_copy(&self->specs[t]);
    return copy;
}

void kernel_sum_release(kernel_sum *self) {
    for (size_t t = 0; t < MOST_TERMS; t++) spec_release(&self->specs[t]);
    self->count = 0;
}

void term_lists_free(term_lists *self) {
    for (size_t t = 0; t < MOST_TERMS; t++) graph_list_free(&self->of_term[t]);
}

bool term_lists_gather(term_lists *self, const kernel_sum *sum, feature_source features,
                       const graph *const *graphs, size_t count, work_context *context,
                       failure *why) {
    for (size_t t = 0; t < sum->count; t++)
        if (!self->of_term[t].count && !features.gather(features.closure, &sum->specs[t], graphs,
                                                        count, &self->of_term[t], context, why))
            return false;
    return true;
}

typedef struct {
    const kernel_sum *sum;
    const term_lists *graphs;
    double *values;
    work_context *context;
} diagonal_job;

static bool score_with_themselves(void *closure, size_t task, failure *why) {
    const diagonal_job *job = closure;
    size_t end = MIN((task + 1) * GRAPHS_A_TASK, term_lists_count(job->graphs));
    for (size_t i = task * GRAPHS_A_TASK; i < end; i++)
        for (size_t t = 0; t < job->sum->count; t++) {
            const kernel_spec *spec = &job->sum->specs[t];
            block_slice one = graph_list_slice(&job->graphs->of_term[t], i, 1);
            double value = 0;
            if (!context_continue(job->context, why) ||
                !operations_of(spec)->score(spec, &(tile){one, one},
                                            &(tile_scores){&value, .stride = 1}, job->context, why))
                return false;
            job->values[i] += value / job->sum->scales[t];
        }
    return true;
}

double *kernel_sum_diagonal(const kernel_sum *self, const term_lists *graphs, work_context *context,
                            failure *why) {
    size_t count = term_lists_count(graphs);
    diagonal_job job = {self, graphs, ALLOCATE_ZEROED(double, count), context};
    if ((job.values || failure_no_memory(why)) &&
        pool_run(context->pool, howmany(count, GRAPHS_A_TASK), score_with_themselves, &job, why))
        return job.values;
    free(job.values);
    return NULL;
}

bool sum_rows_open(sum_rows *self, const kernel_sum *sum, const term_lists *rows,
                   const term_lists *columns, work_context *context, failure *why) {
    *self = (sum_rows){sum, .columns = term_lists_count(columns)};
    if (!(self->values = ALLOCATE(double, self->columns))) return failure_no_memory(why);
    for (size_t t = 0; t < sum->count; t++)
        if (!(self->matrices[t] = matrix_open(&sum->specs[t], &rows->of_term[t],
                                              &columns->of_term[t], MATRIX_VALUES, context, why)))
            return false;
    return true;
}

bool sum_rows_next(sum_rows *self, failure *why) {
    memset(self->values, 0, self->columns * sizeof *self->values);
    for (size_t t = 0; t < self->sum->count; t++) {
        matrix_stripe *stripe = &self->stripes[t];
        if (self->next_row == stripe->first_row + stripe->row_count &&
            !matrix_next(self->matrices[t], stripe, why))
            return false;
        const double *cells = stripe->cells + (self->next_row - stripe->first_row) * self->columns;
        double factor = 1 / self->sum->scales[t];
        for (size_t i = 0; i < self->columns; i++) self->values[i] += factor * cells[i];
    }
    self->next_row++;
    return true;
}

void sum_rows_close(sum_rows *self) {
    for (size_t t = 0; t < MOST_TERMS; t++) matrix_close(self->matrices[t]);
    free(self->values);
    *self = (sum_rows){0};
}
