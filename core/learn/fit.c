/* Splits the fit of an SVM into the problems that LIBSVM solves: one for each pair of classes, or
 * the single problem of a regression. */
#include <math.h>

#include "core/learn/libsvm.h"
#include "core/learn/svm.h"

typedef struct {
    const gram *matrix;
    const double *penalties;
    size_t penalty_count;
    svm *fitted; /* one a penalty; all have the same rows in the same order */
    work_context *context;
    double center, spread; /* what a regression's targets were standardized by; else 0 and 1 */

    /* The problem in hand, and its latest solution, in the targets' own unit. */
    struct svm_problem problem;
    uint32_t *position_of; /* of each of the problem's rows, in the SVMs' `rows` */
    libsvm_solution solution;
    bool bounded; /* some weight reached C */
} fitting;

size_t svm_fit_bytes(const targets *truth, size_t penalty_count) {
    size_t problem = truth->count * (sizeof(void *) + sizeof(uint32_t) + 2 * sizeof(double));
    size_t an_svm = (truth->count + truth->class_count) * (truth->class_count + 2) * sizeof(double);
    return libsvm_bytes(truth->count) + problem + penalty_count * an_svm;
}

static bool solve(fitting *self, double penalty, failure *why) {
    libsvm_solution *found = &self->solution;
    int type = self->fitted->class_count ? C_SVC : EPSILON_SVR;
    if (!libsvm_solve(&self->problem, type, penalty, found, self->context, why)) return false;
    found->offset = self->center + found->offset * self->spread;
    bool finite = isfinite(found->offset);
    self->bounded = false;
    for (int i = 0; i < self->problem.l; i++) {
        self->bounded |= fabs(found->weights[i]) >= penalty;
        found->weights[i] *= self->spread;
        finite = finite && isfinite(found->weights[i]);
    }
    return finite || failure_set(why, FAILURE_INVALID, "fit_diverged",
                                 "The SVM's coefficients are not finite numbers. Use a smaller C, "
                                 "or a kernel with normalize set to true.");
}

static void add_group(fitting *self, size_t group, double sign) {
    const svm *layout = self->fitted;
    for (size_t i = layout->group_start[group]; i < layout->group_start[group + 1]; i++) {
        int at = self->problem.l++;
        self->problem.x[at] = gram_row(self->matrix, layout->rows[i]);
        self->position_of[at] = i;
        if (layout->class_count) self->problem.y[at] = sign;
    }
}

/* Class a against class b, at every penalty. For a regression both are 0. */
static bool fit_pair(fitting *self, size_t a, size_t b, size_t pair, failure *why) {
    self->problem.l = 0;
    add_group(self, a, 1);
    int first_of_b = self->problem.l;
    if (b != a) add_group(self, b, -1);

    /* If either class has no training rows, the offset alone decides for the other. */
    if (b != a && (first_of_b == 0 || first_of_b == self->problem.l)) {
        for (size_t p = 0; p < self->penalty_count; p++)
            self->fitted[p].offsets[pair] = first_of_b ? 1 : -1;
        return true;
    }

    for (size_t p = 0; p < self->penalty_count; p++) {
        /* C is only an upper bound on the weights. The problem is convex, so a solution in which
         * no weight reaches the bound is also the solution for every larger C. */
        if ((p == 0 || self->bounded) && !solve(self, self->penalties[p], why)) return false;
        svm *out = &self->fitted[p];
        out->unconverged |= !self->solution.converged;
        out->offsets[pair] = self->solution.offset;
        for (int i = 0; i < self->problem.l; i++) {
            size_t other = i < first_of_b ? b - (b > a) : a;
            out->weights[other * out->row_count + self->position_of[i]] = self->solution.weights[i];
        }
    }
    return true;
}

static bool fit_classes(fitting *self, failure *why) {
    size_t classes = self->fitted->class_count;
    for (size_t a = 0, pair = 0; a < classes; a++)
        for (size_t b = a + 1; b < classes; b++)
            if (!fit_pair(self, a, b, pair++, why)) return false;
    return true;
}

/* The targets are standardized, so that C and epsilon mean the same whatever their unit. */
static bool fit_quantities(fitting *self, const targets *truth, failure *why) {
    const svm *layout = self->fitted;
    double *y = self->problem.y, count = layout->row_count, sum = 0, squares = 0;
    for (size_t i = 0; i < layout->row_count; i++) sum += y[i] = truth->values[layout->rows[i]];
    self->center = sum / count;
    for (size_t i = 0; i < layout->row_count; i++) squares += pow(y[i] -= self->center, 2);
    if (squares > 0) self->spread = sqrt(squares / count);
    for (size_t i = 0; i < layout->row_count; i++) y[i] /= self->spread;
    return fit_pair(self, 0, 0, 0, why);
}

static size_t group_of(const targets *truth, size_t row) {
    return truth->class_count ? (size_t)truth->values[row] : 0;
}

/* A counting sort, which keeps each group in corpus order. */
static void group_rows(svm *self, const targets *truth, const bool *chosen) {
    uint32_t *start = self->group_start;
    for (size_t row = 0; row < truth->count; row++) start[group_of(truth, row)] += chosen[row];
    for (size_t group = 0; group < svm_groups(self); group++) start[group + 1] += start[group];
    for (size_t row = truth->count; row--;)
        if (chosen[row]) self->rows[--start[group_of(truth, row)]] = row;
}

bool svm_fit(const gram *matrix, const targets *truth, const bool *chosen, const double *penalties,
             size_t penalty_count, svm *fitted, work_context *context, failure *why) {
    size_t rows = 0, ready = 0;
    for (size_t row = 0; row < truth->count; row++) rows += chosen[row];
    while (ready < penalty_count && svm_init(&fitted[ready], truth->class_count, rows))
        group_rows(&fitted[ready++], truth, chosen);
    fitting self = {
        .matrix = matrix,
        .penalties = penalties,
        .penalty_count = penalty_count,
        .fitted = fitted,
        .context = context,
        .spread = 1,
        .problem = {.x = ALLOCATE(struct svm_node *, rows), .y = ALLOCATE(double, rows)},
        .position_of = ALLOCATE(uint32_t, rows),
        .solution = {.weights = ALLOCATE(double, rows)},
    };
    bool allocated = ready == penalty_count && self.problem.x && self.problem.y &&
                     self.position_of && self.solution.weights;
    bool done = (allocated || failure_no_memory(why)) &&
                (truth->class_count ? fit_classes(&self, why) : fit_quantities(&self, truth, why));
    while (!done && ready) svm_free(&fitted[--ready]);
    free(self.problem.x);
    free(self.problem.y);
    free(self.position_of);
    free(self.solution.weights);
    return done;
}
