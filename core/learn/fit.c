/* Splits a fit into the problems that a solver takes: one for each pair of classes, or the single
 * problem of a regression. */
#include "core/learn/fit.h"

#include <math.h>

#include "core/learn/liblinear.h"
#include "core/learn/smo.h"

typedef struct {
    const fit_order *order;
    const targets *truth;
    row_use *uses;
    size_t training, *members; /* the training graphs: in all, and of each class */
    double center, spread;     /* what a regression's targets were standardized by; else 0 and 1 */

    svm_problem problem;
    svm_solution solution;
    size_t weight_count;
    double *row_weights; /* for LIBLINEAR to fill, if the machine is kept */
} fitting;

enum { NUMBERS_A_ROW = 4 };

size_t svm_fit_bytes(size_t rows) {
    return smo_bytes(rows) + rows * (sizeof(row_use) + (NUMBERS_A_ROW + 2) * sizeof(double));
}

static bool solve(fitting *self, double penalty, failure *why) {
    const training_matrix *made = self->order->matrix;
    work_context *context = self->order->source->context;
    svm_solution *found = &self->solution;
    if (!(made->whole.cells
              ? smo_solve(&made->whole, &self->problem, penalty, found, context, why)
              : liblinear_solve(&made->features, &self->problem, penalty, found,
                                self->order->kept ? self->row_weights : NULL, context, why)))
        return false;
    for (size_t row = 0; row < self->problem.count; row++)
        if (!isfinite(found->outputs[row]))
            return failure_set(why, FAILURE_INVALID, "fit_diverged",
                               "The SVM's coefficients are not finite numbers. Use a smaller C, "
                               "or a kernel with normalize set to true.");
    return context_continue(context, why);
}

/* No weights, so that the offset alone decides. */
static void reset_solution(fitting *self, double offset) {
    svm_solution *found = &self->solution;
    memset(found->weights, 0, self->weight_count * sizeof *found->weights);
    memset(self->row_weights, 0, self->problem.count * sizeof *self->row_weights);
    for (size_t row = 0; row < self->problem.count; row++) found->outputs[row] = offset;
    found->offset = offset;
    found->converged = true;
}

static void give_verdicts(const fitting *self, size_t a, size_t b, size_t penalty) {
    for (size_t row = 0; row < self->problem.count; row++) {
        if (!self->uses[row].verdict) continue;
        class_score *verdict = self->uses[row].verdict + penalty * self->order->penalty_stride;
        double output = self->solution.outputs[row];
        if (self->problem.is_regression)
            *verdict = (class_score){self->center + self->spread * output};
        else
            verdict_add(verdict, a, b, output);
    }
}

static void keep_problem(const fitting *self, svm *kept) {
    const double *weights =
        self->order->matrix->whole.cells ? self->solution.weights : self->row_weights;
    for (int sign = 1; sign >= -1; sign -= 2) {
        for (size_t row = 0; row < self->problem.count; row++)
            if (sign * weights[row] > 0)
                BUFFER_PUSH(&kept->supports, support, {row, self->spread * weights[row]});
        svm_end_run(kept);
    }
    BUFFER_PUSH(&kept->offsets, double, self->center + self->spread * self->solution.offset);
}

/* Solves the problem in hand at every C. If a side has no training graphs, the other always wins.
 */
static bool fit_problem(fitting *self, size_t a, size_t b, failure *why) {
    const fit_order *order = self->order;
    bool has_a = self->members[a], has_b = self->members[b];
    reset_solution(self, has_a - has_b);
    for (size_t p = 0; p < order->penalties.count; p++) {
        if (has_a && has_b && !solve(self, order->penalties.values[p], why)) return false;
        if (!self->solution.converged) order->unconverged[p] = true;
        give_verdicts(self, a, b, p);
    }
    if (order->kept) keep_problem(self, order->kept);
    return !order->kept || !svm_failed(order->kept) || failure_no_memory(why);
}

/* The weights are those that scikit-learn calls "balanced". */
static double cost_of(const fitting *self, size_t class_number) {
    if (!self->order->source->plan->weighted) return 1;
    return (double)self->training / self->truth->class_count / self->members[class_number];
}

static void on_each_verdict(const fitting *self, void (*action)(class_score *, uint32_t)) {
    for (size_t row = 0; row < self->truth->count; row++)
        for (size_t p = 0; self->uses[row].verdict && p < self->order->penalties.count; p++)
            action(self->uses[row].verdict + p * self->order->penalty_stride,
                   self->truth->class_count);
}

static bool fit_classes(fitting *self, failure *why) {
    const targets *truth = self->truth;
    on_each_verdict(self, verdict_begin);
    for (size_t a = 0; a < truth->class_count; a++)
        for (size_t b = a + 1; b < truth->class_count; b++) {
            for (size_t row = 0; row < truth->count; row++) {
                size_t c = (size_t)truth->values[row];
                bool trains = self->uses[row].trains && (c == a || c == b);
                self->problem.targets[row] = c == a ? 1 : -1;
                self->problem.costs[row] = trains ? cost_of(self, c) : 0;
            }
            if (!fit_problem(self, a, b, why)) return false;
        }
    on_each_verdict(self, verdict_end);
    return true;
}

/* The targets are standardized, so that C and epsilon mean the same whatever their unit. */
static bool fit_quantities(fitting *self, failure *why) {
    const double *values = self->truth->values;
    double *trains = self->problem.costs, count = MAX(self->training, 1), squares = 0;
    for (size_t row = 0; row < self->truth->count; row++)
        self->center += (trains[row] = self->uses[row].trains) * values[row];
    self->center /= count;
    for (size_t row = 0; row < self->truth->count; row++)
        squares += trains[row] * pow(values[row] - self->center, 2);
    if (squares > 0) self->spread = sqrt(squares / count);
    for (size_t row = 0; row < self->truth->count; row++)
        self->problem.targets[row] = trains[row] * (values[row] - self->center) / self->spread;
    return fit_problem(self, 0, 0, why);
}

static bool fit_all(fitting *self, double *numbers, failure *why) {
    const targets *truth = self->truth;
    size_t count = truth->count;
    self->problem = (svm_problem){count, numbers, numbers + count, !truth->class_count};
    self->solution.outputs = numbers + 2 * count;
    self->row_weights = numbers + 3 * count;
    for (size_t row = 0; row < count; row++) {
        self->uses[row] = self->order->use_of(self->order->closure, row);
        self->training += self->uses[row].trains;
        self->members[truth->class_count ? (size_t)truth->values[row] : 0] +=
            self->uses[row].trains;
    }
    return truth->class_count ? fit_classes(self, why) : fit_quantities(self, why);
}

bool svm_fit(const fit_order *order, failure *why) {
    const targets *truth = &order->source->truth;
    fitting self = {order,
                    truth,
                    .uses = ALLOCATE(row_use, truth->count),
                    .members = ALLOCATE_ZEROED(size_t, verdict_size(truth->class_count)),
                    .spread = 1,
                    .weight_count = MAX(truth->count, order->matrix->features.column_count)};
    self.solution.weights = ALLOCATE(double, self.weight_count);
    double *numbers = ALLOCATE(double, NUMBERS_A_ROW * truth->count);
    bool done = self.uses && self.members && self.solution.weights && numbers
                    ? fit_all(&self, numbers, why)
                    : failure_no_memory(why);
    free(self.uses);
    free(self.members);
    free(self.solution.weights);
    free(numbers);
    return done;
}
