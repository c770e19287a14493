/* Improves a guess at the duals with a few rounds of Sinkhorn's algorithm, which solves the problem
 * with entropic regularization (Cuturi, "Sinkhorn distances", 2013). Each row spreads its demand
 * over all columns, in proportion to 2^(-reduced cost / temperature). Each column is then scaled so
 * that it receives a total of 1, which is the same as changing its dual.
 *
 * A round is two products of a matrix and a vector, and saves many steps of searching. Any duals
 * lead to the same optimum, so the arithmetic here can be rough. */
#include "core/assign/shape.h"

enum { NARROW_ROUNDS = 2, WIDE_ROUNDS = 3 };

/* As a fraction of mean_excess(). */
static const float FIRST_TEMPERATURE = 0.08f;
enum { MAX_HALVINGS = 30 };

/* A float's bits, read as an integer, are nearly its logarithm to base 2. */
enum { LOG_OF_ONE = 0x3f800000, LOG_STEP = 1 << 23 };

typedef struct {
    float_lanes *weights;     /* by cell: 2^(-excess reduced cost / temperature) */
    float_lanes *scalings;    /* by column: what its change of dual multiplies that by */
    float_lanes *column_sums; /* by column: how much of the rows' demands it draws */
} entropic_problem;

LANES_INLINE void find_least_reduced(shape size, const assignment *self) {
    lanes in_registers[MAX_CHUNK];
    const lanes *duals = held(size, row_of(size, self, ASSIGN_DUALS), in_registers);
    const lanes *costs = row_of(size, self, 0);
    uint32_t *least_reduced = self->least_reduced;
    EACH_QUAD(first, self) {
        lanes_store_quad(least_reduced + first,
                         least_reduced_costs(size, costs + first * size.width, duals));
    }
}

/* How far a row's reduced costs lie above its least, on average over a sample of the rows. */
LANES_INLINE float mean_excess(shape size, const assignment *self) {
    const lanes *duals = row_of(size, self, ASSIGN_DUALS);
    float_lanes sum = {0};
    lanes count = {0};
    for (uint32_t row = 0; row < self->row_count; row += 4) {
        float_lanes subtotal = {0};
        EACH_VECTOR(v, size) {
            lanes present = ~(lanes)is_absent(duals[v]);
            lanes excess = row_of(size, self, row)[v] + duals[v] - self->least_reduced[row];
            subtotal += lanes_to_float(excess & present);
            count -= present;
        }
        sum += subtotal;
    }
    return lanes_sum(sum) / lanes_sum(lanes_to_float(count));
}

LANES_INLINE void find_weights(shape size, const assignment *self, float temperature,
                               float_lanes *restrict weights) {
    lanes in_registers[MAX_CHUNK];
    const lanes *duals = held(size, row_of(size, self, ASSIGN_DUALS), in_registers);
    const lanes *costs = row_of(size, self, 0);
    const uint32_t *least_reduced = self->least_reduced;
    uint32_t slope = (uint32_t)((float)LOG_STEP * ASSIGN_UNIT / temperature);
    lanes limit = lanes_of((uint32_t)MIN(MAX_HALVINGS * temperature, 0x1p31f));
    EACH_QUAD(first, self) {
        EACH_IN_QUAD(i) {
            lanes least = lanes_of(least_reduced[first + i]);
            EACH_VECTOR(v, size) {
                lanes excess = lanes_min(costs[v] + duals[v] - least, limit);
                weights[v] = (float_lanes)(LOG_OF_ONE - excess / ASSIGN_UNIT * slope);
            }
            costs += size.width;
            weights += size.width;
        }
    }
}

/* Spreads the demands of four rows over the columns. */
LANES_INLINE void add_column_sums(shape size, const entropic_problem *problem,
                                  const float_lanes *weights, const uint32_t *demands) {
    float_lanes sums[ASSIGN_QUAD], shares[ASSIGN_QUAD];
    EACH_IN_QUAD(i) sums[i] = weights[i * size.width] * problem->scalings[0];
    EACH_VECTOR(v, size) {
        if (v == 0) continue;
        EACH_IN_QUAD(i)
        sums[i] = lanes_add_product(sums[i], weights[i * size.width + v], problem->scalings[v]);
    }
    float_lanes quad = lanes_to_float(lanes_load_quad(demands)) / lanes_quad_of_sums(sums);
    EACH_IN_QUAD(i) shares[i] = (float_lanes)lanes_from_quad((lanes)quad, i);
    EACH_VECTOR(v, size) {
        float_lanes sum = problem->column_sums[v];
        EACH_IN_QUAD(i) sum = lanes_add_product(sum, weights[i * size.width + v], shares[i]);
        problem->column_sums[v] = sum;
    }
}

LANES_INLINE void balance(shape size, const assignment *self, const entropic_problem *problem,
                          bool overshoot) {
    EACH_VECTOR(v, size) problem->column_sums[v] = (float_lanes){0};
    EACH_QUAD(first, self) {
        add_column_sums(size, problem, problem->weights + first * size.width,
                        self->demands + first);
    }
    EACH_VECTOR(v, size) {
        lanes scaling = (lanes)(1 / problem->column_sums[v]);
        /* Over-relaxation: 1.5 times the step, in logarithms, converges sooner. */
        if (overshoot)
            scaling += (lanes)((signed_lanes)(scaling - (lanes)problem->scalings[v]) >> 1);
        lanes absent = (lanes)is_absent(row_of(size, self, ASSIGN_DUALS)[v]);
        problem->scalings[v] = (float_lanes)(scaling & ~absent);
    }
}

LANES_INLINE void apply_scalings(shape size, const assignment *self, const float_lanes *scalings,
                                 float temperature) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS);
    EACH_VECTOR(v, size) {
        float_lanes cut =
            lanes_to_float((lanes)scalings[v] - LOG_OF_ONE) * (temperature / LOG_STEP);
        float_lanes dual = lanes_to_float(duals[v]) - cut + 0.5f * ASSIGN_UNIT;
        dual = (float_lanes)((lanes)dual & (lanes)(dual > 0));
        lanes bounded = lanes_from_float(lanes_min_positive(dual, 2.0f * ASSIGN_MAX_COST));
        duals[v] = lanes_select(is_absent(duals[v]), duals[v], bounded & -ASSIGN_UNIT);
    }
}

LANES_INLINE bool smooth(shape size, assignment *self, work_context *context, failure *why) {
    float_lanes narrow_weights[ASSIGN_NARROW * MAX_CHUNK], scalings[MAX_CHUNK],
        column_sums[MAX_CHUNK];
    entropic_problem problem = {narrow_weights, scalings, column_sums};
    if (!is_narrow(size)) {
        float_lanes *room = (float_lanes *)self->weights;
        problem = (entropic_problem){room + 2 * size.width, room + size.width, room};
    }
    const lanes *duals = row_of(size, self, ASSIGN_DUALS);
    pad_rows(size, self);
    find_least_reduced(size, self);
    float temperature = FIRST_TEMPERATURE * mean_excess(size, self);

    /* With many rows the costs lie closer together, so further stages lower the temperature. */
    for (uint32_t rows = self->row_count;; rows /= 4, temperature *= 0.3f) {
        temperature = MAX(temperature, 0.25f * ASSIGN_UNIT);
        find_weights(size, self, temperature, problem.weights);
        EACH_VECTOR(v, size) {
            problem.scalings[v] = (float_lanes)(LOG_OF_ONE & ~(lanes)is_absent(duals[v]));
        }
        for (unsigned round = 0; round < (is_narrow(size) ? NARROW_ROUNDS : WIDE_ROUNDS); round++) {
            if (!is_narrow(size) && !context_continue(context, why)) return false;
            balance(size, self, &problem, round > 0);
        }
        apply_scalings(size, self, problem.scalings, temperature);
        if (is_narrow(size) || rows < 256) return true;
        find_least_reduced(size, self);
    }
}

bool LANES_NAME(assign_smooth)(assignment *problem, work_context *context, failure *why) {
    RETURN_WITH_SHAPE(problem->column_count, smooth, problem, context, why);
}
