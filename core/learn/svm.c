#include "core/learn/svm.h"

void svm_free(svm *self) {
    buffer_free(&self->supports);
    buffer_free(&self->run_ends);
    buffer_free(&self->offsets);
}

/* It keeps four partial sums, because a single one would wait for each addition in turn. */
static double run_sum(const svm *self, size_t run, const double *values) {
    const size_t *ends = BUFFER_ITEMS(&self->run_ends, size_t);
    const support *all = BUFFER_ITEMS(&self->supports, support);
    size_t i = run ? ends[run - 1] : 0, end = ends[run];
    double sums[4] = {0};
    for (; i + 4 <= end; i += 4)
        for (size_t k = 0; k < 4; k++) sums[k] += all[i + k].weight * values[all[i + k].row];
    for (; i < end; i++) sums[0] += all[i].weight * values[all[i].row];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static double margin_of(const svm *self, size_t problem, const double *values) {
    size_t run = RUNS_A_PROBLEM * problem;
    return run_sum(self, run, values) + run_sum(self, run + 1, values) +
           BUFFER_ITEMS(&self->offsets, double)[problem];
}

void svm_decide(const svm *self, const double *values, class_score *verdict) {
    size_t classes = self->class_count;
    if (!classes) *verdict = (class_score){margin_of(self, 0, values)};
    verdict_begin(verdict, classes);
    for (size_t a = 0, problem = 0; a < classes; a++)
        for (size_t b = a + 1; b < classes; b++)
            verdict_add(verdict, a, b, margin_of(self, problem++, values));
    verdict_end(verdict, classes);
}
