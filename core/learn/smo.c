#include "core/learn/smo.h"

#include <math.h>

/* Both are LIBSVM's. */
static const float TOLERANCE = 1e-3F;
enum { MOST_STEPS = 10 * 1000 * 1000 };

enum { STATE_ARRAYS = 4, STEPS_BETWEEN_CHECKS = 256 };

typedef struct {
    smo_state state;
    const svm_problem *problem;
    double penalty, *weights;
    size_t steps;
} solver;

size_t smo_bytes(size_t rows) { return STATE_ARRAYS * gram_stride(rows) * sizeof(float); }

/* How far a weight can go in a direction, 1 or -1, before it meets its bound or the bend at 0. */
static double next_stop(const solver *self, size_t row, double direction) {
    const svm_problem *problem = self->problem;
    bool may_leave_zero = problem->is_regression || problem->targets[row] * direction > 0;
    if (self->weights[row] * direction < 0 || !may_leave_zero) return 0;
    return direction * self->penalty * problem->costs[row];
}

static void set_weight(solver *self, size_t row, double weight) {
    float epsilon = (float)problem_epsilon(self->problem);
    self->weights[row] = weight;
    bool can_rise = weight != next_stop(self, row, 1),
         can_fall = weight != next_stop(self, row, -1);
    self->state.rise[row] = !can_rise ? -INFINITY : weight < 0 ? epsilon : -epsilon;
    self->state.fall[row] = !can_fall ? INFINITY : weight > 0 ? -epsilon : epsilon;
}

/* Moves to the least of the objective along the pair's line, and returns how far that was. */
static double move_pair(solver *self, smo_pair pair) {
    const smo_state *state = &self->state;
    size_t up = pair.up, down = pair.down;
    float gap =
        (state->residuals[up] + state->rise[up]) - (state->residuals[down] + state->fall[down]);
    float curvature =
        state->diagonal[up] + state->diagonal[down] - 2 * gram_row(state->matrix, up)[down];
    double top = next_stop(self, up, 1), room_up = top - self->weights[up];
    double bottom = next_stop(self, down, -1), room_down = self->weights[down] - bottom;
    double step = MIN(gap / MAX(curvature, SMO_LEAST_CURVATURE), MIN(room_up, room_down));
    set_weight(self, up, step == room_up ? top : self->weights[up] + step);
    set_weight(self, down, step == room_down ? bottom : self->weights[down] - step);
    return step;
}

/* Until no pair violates the conditions for an optimum, or the steps run out. */
static bool descend(solver *self, work_context *context, failure *why) {
    smo_advance_function *advance = SIMD_CHOSEN(smo_advance);
    smo_pair pair = advance(&self->state, (smo_pair){0}, 0);
    for (; pair.violation >= TOLERANCE && self->steps < MOST_STEPS; self->steps++) {
        if (self->steps % STEPS_BETWEEN_CHECKS == 0 && !context_continue(context, why))
            return false;
        pair = advance(&self->state, pair, (float)move_pair(self, pair));
    }
    return true;
}

/* Computes Kw afresh in double precision, since each step rounds the residuals. */
static void compute_outputs(solver *self, double *outputs) {
    smo_add_row_function *add_row = SIMD_CHOSEN(smo_add_row);
    memset(outputs, 0, self->problem->count * sizeof *outputs);
    for (size_t row = 0; row < self->problem->count; row++) {
        if (self->weights[row] == 0) continue;
        add_row(self->state.matrix, row, self->weights[row], outputs);
        self->steps++;
    }
}

/* A weight that is free to move both ways at one slope fixes the offset. If there is none, the
 * offset is the middle of the range that the others allow. */
static double find_offset(const solver *self) {
    const smo_state *state = &self->state;
    double sum = 0, free_count = 0, least = -INFINITY, most = INFINITY;
    for (size_t row = 0; row < self->problem->count; row++) {
        double residual = state->residuals[row];
        least = fmax(least, residual + state->rise[row]);
        most = fmin(most, residual + state->fall[row]);
        if (state->rise[row] == state->fall[row]) sum += residual + state->rise[row], free_count++;
    }
    return free_count > 0 ? sum / free_count : isfinite(least + most) ? (least + most) / 2 : 0;
}

bool smo_solve(const gram *matrix, const svm_problem *problem, double penalty,
               svm_solution *solution, work_context *context, failure *why) {
    size_t count = problem->count, stride = gram_stride(count);
    float *arrays = aligned_alloc(GRAM_ALIGNMENT, smo_bytes(count));
    if (!arrays) return failure_no_memory(why);
    solver self = {{matrix, arrays, arrays + stride, arrays + 2 * stride, arrays + 3 * stride},
                   problem,
                   penalty,
                   solution->weights};
    smo_state *state = &self.state;
    double *outputs = solution->outputs;
    for (size_t row = 0; row < count; row++) {
        set_weight(&self, row, self.weights[row]);
        state->diagonal[row] = gram_row(matrix, row)[row];
        outputs[row] -= solution->offset;
    }
    for (size_t row = count; row < stride; row++) {
        state->residuals[row] = state->diagonal[row] = 0;
        state->rise[row] = -(state->fall[row] = INFINITY);
    }

    /* It ends when residuals that were computed afresh call for no step. */
    bool going;
    for (;; compute_outputs(&self, outputs)) {
        for (size_t row = 0; row < count; row++)
            state->residuals[row] = (float)(problem->targets[row] - outputs[row]);
        size_t before = self.steps;
        if (!(going = descend(&self, context, why)) || self.steps == before) break;
    }
    solution->converged = self.steps < MOST_STEPS;
    solution->offset = find_offset(&self);
    for (size_t row = 0; row < count; row++) outputs[row] += solution->offset;
    free(arrays);
    return going;
}
