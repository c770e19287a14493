/* Improves a guess at the prices with a few rounds of Sinkhorn's algorithm, which solves a blurred
 * problem: each row spreads its demand over all columns, and a column's share halves with every
 * `blur` that it costs more. Columns that draw more than one row's worth then get dearer.
 *
 * A round is two products of a matrix and a vector, with nothing to wait for, and saves many steps
 * of searching. Any prices lead to the same optimum, so the arithmetic here can be rough. */
#include "core/assign/shape.h"

enum { NARROW_ROUNDS = 2, WIDE_ROUNDS = 3 };

/* As a part of how much dearer the average column is than the cheapest. */
static const float FIRST_BLUR = 0.08f;
enum { ROWS_A_BLOCK = ASSIGN_NARROW, MAX_HALVINGS = 30 };

/* A float's bits, read as an integer, are nearly its logarithm to base 2. */
enum { LOG_OF_ONE = 0x3f800000, LOG_STEP = 1 << 23 };

typedef struct {
    float_lanes *weights; /* by cell: the row's liking for the column at the old prices */
    float_lanes *boosts;  /* by column: what its change of price multiplies that by */
    float_lanes *loads;   /* by column: how much of the rows' demands it draws */
} blurred;

LANES_INLINE void find_outlays(shape size, const assignment *self) {
    const lanes *prices = row_of(size, self, ASSIGN_PRICES), *costs = row_of(size, self, 0);
    uint32_t *restrict outlays = self->outlays;
    for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width)
        outlays[row] = least_outlay(size, costs, prices)[0];
}

/* How far a row's outlays lie above its least, on average over a sample of the rows. */
LANES_INLINE float mean_excess(shape size, const assignment *self) {
    const lanes *prices = row_of(size, self, ASSIGN_PRICES);
    float_lanes sum = {0};
    lanes count = {0};
    for (uint32_t row = 0; row < self->row_count; row += 4) {
        float_lanes subtotal = {0};
        EACH_VECTOR(v, size) {
            lanes present = ~(lanes)is_absent(prices[v]);
            lanes excess = row_of(size, self, row)[v] + prices[v] - self->outlays[row];
            subtotal += lanes_to_float(excess & present);
            count -= present;
        }
        sum += subtotal;
    }
    return lanes_sum(sum) / lanes_sum(lanes_to_float(count));
}

LANES_INLINE void find_weights(shape size, const assignment *self, float blur,
                               float_lanes *restrict weights) {
    const lanes *prices = row_of(size, self, ASSIGN_PRICES), *costs = row_of(size, self, 0);
    const uint32_t *outlays = self->outlays;
    uint32_t slope = (uint32_t)((float)LOG_STEP * ASSIGN_UNIT / blur);
    lanes limit = lanes_of((uint32_t)MIN(MAX_HALVINGS * blur, 0x1p31f));
    for (size_t row = 0, rows = self->row_count; row < rows; row++) {
        EACH_VECTOR(v, size) {
            lanes excess = lanes_min(costs[row * size.width + v] + prices[v] - outlays[row], limit);
            weights[row * size.width + v] =
                (float_lanes)(LOG_OF_ONE - excess / ASSIGN_UNIT * slope);
        }
    }
}

/* Spreads the demands of a block of rows over the columns. */
LANES_INLINE void add_loads(shape size, const blurred *problem, const float_lanes *weights,
                            const uint32_t *demands, size_t rows) {
    float_lanes sums[ROWS_A_BLOCK], shares[ROWS_A_BLOCK / LANES];
    for (size_t i = 0; i < LANES; i++) sums[roundup(rows, LANES) - 1 - i] = lanes_of_float(1);
    for (size_t row = 0; row < rows; row++) {
        float_lanes halves[2] = {{0}};
        EACH_VECTOR(v, size) {
            float_lanes *half = &halves[k % 2];
            *half = lanes_add_product(*half, weights[row * size.width + v], problem->boosts[v]);
        }
        sums[row] = halves[0] + halves[1];
    }
    for (size_t v = 0; v < howmany(rows, LANES); v++)
        shares[v] = lanes_to_float(((const lanes *)demands)[v]) / lanes_sum_each(sums + v * LANES);
    EACH_CHUNK(first, size) {
        float_lanes loads[MAX_CHUNK];
        EACH_IN_CHUNK(v, size) loads[v] = problem->loads[first + v];
        for (size_t row = 0; row < rows; row++) {
            const float_lanes *liking = weights + row * size.width + first;
            float_lanes share = lanes_of_float(((const float *)shares)[row]);
            EACH_IN_CHUNK(v, size) loads[v] = lanes_add_product(loads[v], liking[v], share);
        }
        EACH_IN_CHUNK(v, size) problem->loads[first + v] = loads[v];
    }
}

LANES_INLINE void balance(shape size, const assignment *self, const blurred *problem,
                          bool overshoot) {
    EACH_VECTOR(v, size) problem->loads[v] = (float_lanes){0};
    for (size_t row = 0; row < self->row_count; row += ROWS_A_BLOCK) {
        add_loads(size, problem, problem->weights + row * size.width, self->demands + row,
                  MIN(self->row_count - row, ROWS_A_BLOCK));
        if (is_narrow(size)) break;
    }
    EACH_VECTOR(v, size) {
        lanes boost = (lanes)(1 / problem->loads[v]);
        /* Going half as far again converges sooner. */
        if (overshoot) boost += (lanes)((signed_lanes)(boost - (lanes)problem->boosts[v]) >> 1);
        lanes absent = (lanes)is_absent(row_of(size, self, ASSIGN_PRICES)[v]);
        problem->boosts[v] = (float_lanes)(boost & ~absent);
    }
}

LANES_INLINE void apply_boosts(shape size, const assignment *self, const float_lanes *boosts,
                               float blur) {
    lanes *prices = row_of(size, self, ASSIGN_PRICES);
    EACH_VECTOR(v, size) {
        float_lanes cut = lanes_to_float((lanes)boosts[v] - LOG_OF_ONE) * (blur / LOG_STEP);
        float_lanes price = lanes_to_float(prices[v]) - cut + 0.5f * ASSIGN_UNIT;
        price = (float_lanes)((lanes)price & (lanes)(price > 0));
        lanes bounded = lanes_from_float(lanes_min_positive(price, 2.0f * ASSIGN_MAX_COST));
        prices[v] = lanes_select(is_absent(prices[v]), prices[v], bounded & -ASSIGN_UNIT);
    }
}

LANES_INLINE bool smooth(shape size, assignment *self, work_context *context, failure *why) {
    float_lanes narrow_weights[ASSIGN_NARROW * MAX_CHUNK], boosts[MAX_CHUNK], loads[MAX_CHUNK];
    blurred problem = {narrow_weights, boosts, loads};
    if (!is_narrow(size)) {
        float_lanes *room = (float_lanes *)self->weights;
        problem = (blurred){room + 2 * size.width, room + size.width, room};
    }
    const lanes *prices = row_of(size, self, ASSIGN_PRICES);
    find_outlays(size, self);
    float blur = FIRST_BLUR * mean_excess(size, self);

    /* Many rows lie close together, and call for sharper stages after the first. */
    for (uint32_t rows = self->row_count;; rows /= 4, blur *= 0.3f) {
        blur = MAX(blur, 0.25f * ASSIGN_UNIT);
        find_weights(size, self, blur, problem.weights);
        EACH_VECTOR(v, size) {
            problem.boosts[v] = (float_lanes)(LOG_OF_ONE & ~(lanes)is_absent(prices[v]));
        }
        for (unsigned round = 0; round < (is_narrow(size) ? NARROW_ROUNDS : WIDE_ROUNDS); round++) {
            if (!is_narrow(size) && !context_continue(context, why)) return false;
            balance(size, self, &problem, round > 0);
        }
        apply_boosts(size, self, problem.boosts, blur);
        if (is_narrow(size) || rows < 256) return true;
        find_outlays(size, self);
    }
}

bool LANES_NAME(assign_smooth)(assignment *problem, work_context *context, failure *why) {
    RETURN_WITH_SHAPE(problem->column_count, smooth, problem, context, why);
}
