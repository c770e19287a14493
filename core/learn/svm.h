/* Support vector machines on a precomputed kernel: one against one for classes, and epsilon-SVR for
 * quantities. LIBSVM finds the coefficients. They are kept here, in a form that can be stored and
 * that does not point into the training matrix, and applied here. */
#pragma once

#include "core/base/context.h"
#include "core/learn/gram.h"

/* What there is to learn about each graph. */
typedef struct {
    size_t count;
    uint32_t class_count; /* 0 when the values are quantities */
    double *values;       /* the quantities, or class numbers from 0 */
} targets;

/* 0 or 1 for a class, and the squared error for a quantity. */
static inline double targets_loss(const targets *self, size_t row, double predicted) {
    double error = predicted - self->values[row];
    return self->class_count ? error != 0 : error * error;
}

/* The rows that it was fitted on are grouped by class, and a regression has one group. */
typedef struct {
    uint32_t class_count, row_count;
    uint32_t *rows;        /* of the matrix */
    uint32_t *group_start; /* group g is rows[group_start[g]] up to rows[group_start[g + 1]] */

    /* A row has one weight for each class but its own. If rows[i] is of class a, its weight in the
     * problem against class b is weights[(b - (b > a)) * row_count + i]. */
    double *weights;
    double *offsets; /* one for each pair of classes a < b, ordered by a and then b */

    bool unconverged; /* the solver stopped at its limit of iterations on some pair */
} svm;

static inline size_t svm_groups(const svm *self) { return MAX(self->class_count, 1); }
static inline size_t svm_weights_a_row(const svm *self) { return MAX(self->class_count, 2) - 1; }

static inline size_t svm_problems(const svm *self) {
    return self->class_count ? (size_t)self->class_count * (self->class_count - 1) / 2 : 1;
}

/* All zeros. False when memory runs out. */
bool svm_init(svm *self, uint32_t class_count, uint32_t row_count);
void svm_free(svm *self);

/* The most memory that svm_fit takes, its results included. The caller claims it. */
size_t svm_fit_bytes(const targets *truth, size_t penalty_count);

/* Fits on the rows that are `chosen`, of which there must be some, once for each value of C in
 * `penalties`, which ascend. Every coefficient that it returns is finite. It runs on the calling
 * thread, and holds nothing once it has failed or been cancelled. */
bool svm_fit(const gram *matrix, const targets *truth, const bool *chosen, const double *penalties,
             size_t penalty_count, svm *fitted, work_context *context, failure *why);

/* Drops the rows whose weights are all 0, leaving the support vectors. */
void svm_prune(svm *self);

/* The quantity or the class number for a graph whose kernel values against `rows` are these.
 *
 * `scores` has room for two numbers a class, and gets each class's score in its first half. With
 * two classes that is the signed margin. With more it is the class's votes in the pairwise
 * problems, plus its summed margins mapped into (-1/3, 1/3), so that they only break ties. */
double svm_decide(const svm *self, const double *values, double *scores);
