/* Matching in floats: turns pairs of clouds into integer problems, a batch at a time. Every step
 * that a cost depends on rounds the same way on every instruction set. */
#include <math.h>

#include "core/assign/shape.h"
#include "core/features/stars.h"
#include "core/kernels/cloud.h"

/* A batch's costs should stay in cache. Above the second size, threads share a matrix's rows. */
enum { BATCH_CELLS = 1 << 14, SHARED_CELLS = 1 << 18, ROWS_A_TASK = 64 };

/* A label that both clouds have, as their lanes. */
typedef struct {
    const float *rows;
    const float_lanes *columns;
} shared_axis;

/* A pair on its way to becoming a problem. */
typedef struct {
    const cloud *rows, *columns;
    assignment *problem;
    work_context *context;
    bool stars;
    uint32_t dummies;
    float scale; /* from the clouds' unit to the solver's */

    /* Where the columns have each label of the rows, or -1. */
    int32_t in_columns[CLOUD_MAX_DENSE_LABELS];

    /* The rest is for vectors. */
    uint32_t shared_count;
    shared_axis shared[CLOUD_MAX_DENSE_LABELS];

    /* By vertex, the sum of squares over the labels that the other cloud lacks. */
    const float *row_rest;
    const float_lanes *column_rest;
} pairing;

/* Until the solver needs that array, it holds a vertex at each row's point. */
LANES_INLINE uint32_t *row_vertices(const assignment *problem) { return problem->outlays; }

/* Both costs are metrics, so some optimum pairs equal vertices with each other. Lists the rows that
 * remain, marks the other columns absent, and returns how many vertices are left to match. Now and
 * then a twin has lost its slot and is missed, which only leaves it to the solver. */
LANES_INLINE uint32_t pair_off(shape size, const cloud_pair *pair, assignment *problem) {
    const cloud *rows = pair->rows, *columns = pair->columns;
    uint32_t *restrict demands = problem->demands, *restrict vertices = row_vertices(problem);
    uint32_t column_count = columns->census.vertex_count, left = column_count;
    uint32_t dummies = demands[0] = column_count - rows->census.vertex_count, count = dummies > 0;
    lanes *prices = row_of(size, problem, ASSIGN_PRICES);
    EACH_VECTOR(v, size) prices[v] = ASSIGN_ABSENT & (lanes)(lanes_positions(v) >= column_count);

    const cloud_point *twins = columns->points;
    const uint16_t *slots = columns->slots;
    uint64_t gone = 0, shift = columns->slot_shift;
    for (const cloud_point *own = rows->points, *end = own + rows->table.count; own < end; own++) {
        const cloud_point *twin = &twins[slots[own->key >> shift]];
        uint32_t copies = own->copies;
        uint32_t paired = MIN(copies, twin->copies) & -(uint32_t)(twin->key == own->key);
        if (is_narrow(size))
            gone |= first_bits(paired) << twin->first;
        else
            for (uint32_t i = 0; i < paired; i++) problem->prices[twin->first + i] = ASSIGN_ABSENT;
        left -= paired;
        vertices[count] = own->first;
        demands[count] = copies - paired;
        count += copies > paired;
    }
    if (is_narrow(size)) {
        EACH_VECTOR(v, size) {
            prices[v] = lanes_select_bits(gone, v, lanes_of(ASSIGN_ABSENT), prices[v]);
        }
    }
    problem->row_count = count;
    return left;
}

/* The greatest power of two that keeps every cost in the solver's range. No coordinate is negative,
 * so two points are at most a right angle apart. This is ldexpf() of half an ilogbf(), inline. */
LANES_INLINE float scale_of(const cloud_pair *pair) {
    enum { MANTISSA = 23, BIAS = 127 };
    float square = pair->rows->squared_radius + pair->columns->squared_radius;
    union {
        float value;
        int32_t bits;
    } number = {1.001f * MAX(square, pair->columns->squared_dummy_radius) + 0x1p-60f};
    int32_t ceiling_exponent = (((number.bits >> MANTISSA) - BIAS) >> 1) + 1;
    number.bits = (BIAS + ASSIGN_BITS - ceiling_exponent) << MANTISSA;
    return number.value;
}

/* Smoothing breaks the ties that keep searches among stars short, so it pays only where many
 * of them differ. */
LANES_INLINE bool wants_smoothing(bool stars, const assignment *problem) {
    return !stars || problem->row_count > MAX(128, problem->column_count / 4);
}

/* Smoothing needs prices finer than the costs. No star costs more than two dummies. */
LANES_INLINE float star_scale(const cloud_pair *pair, const assignment *problem) {
    enum { FINER = 4, MOST = ASSIGN_MAX_UNITS / FINER };
    double dearest = pair->rows->dummy_radius + pair->columns->dummy_radius;
    return problem->smooth && dearest <= MOST ? FINER : 1;
}

LANES_INLINE float sign_of(float x) { return (float)((x > 0) - (x < 0)); }

LANES_INLINE const float_lanes *axis_lanes(const cloud *source, uint32_t axis) {
    return (const float_lanes *)cloud_lanes(source, axis);
}

LANES_INLINE void add_squares(size_t width, float_lanes *sums, const float_lanes *coordinates) {
    for (size_t v = 0; v < width; v++) sums[v] = lanes_add_square(sums[v], coordinates[v]);
}

LANES_INLINE void add_slope(shape size, float_lanes *along, const float_lanes *coordinates,
                            float slope) {
    float_lanes factor = lanes_of_float(slope);
    EACH_VECTOR(v, size) along[v] = lanes_add_product(along[v], coordinates[v], factor);
}

/* Goes through both clouds' labels once, to see which they share and to guess the prices. If one
 * cloud were the other one shifted, the final prices would fall at a steady rate in the direction
 * of the shift. That is a good guess for any two. */
LANES_INLINE void compare_axes(shape size, pairing *self, bool stars) {
    const cloud *rows = self->rows, *columns = self->columns;
    const label_census a = rows->census, b = columns->census;
    /* The solver needs these arrays only later. */
    float_lanes *row_rest = (float_lanes *)row_of(size, self->problem, ASSIGN_OWNERS);
    float_lanes *column_rest = (float_lanes *)row_of(size, self->problem, ASSIGN_REACH);
    float_lanes in_registers[MAX_CHUNK];
    float_lanes *along = is_narrow(size) ? in_registers : (float_lanes *)self->problem->costs;
    EACH_VECTOR(v, size) along[v] = (float_lanes){0};
    if (stars) {
        float shift = columns->axes[STAR_DEGREE].sum - rows->axes[STAR_DEGREE].sum;
        add_slope(size, along, axis_lanes(columns, STAR_DEGREE), sign_of(shift));
    } else {
        EACH_VECTOR(v, size) row_rest[v] = column_rest[v] = (float_lanes){0};
    }

    uint32_t count = 0, labels = stars ? STAR_LEAVES : 0;
    float squared_shift = 0x1p-60f, dummies = (float)self->dummies;
    for (uint32_t i = 0, j = 0; i < a.label_count || j < b.label_count;) {
        int order = census_order(&a, i, &b, j);
        float shift = order <= 0 ? -rows->axes[labels + i].sum : 0;
        if (order < 0) {
            if (!stars) add_squares(howmany(a.vertex_count, LANES), row_rest, axis_lanes(rows, i));
            self->in_columns[i++] = -1;
        } else {
            const float_lanes *coordinates = axis_lanes(columns, labels + j);
            const cloud_axis *axis = &columns->axes[labels + j];
            shift += stars ? axis->sum : axis->sum - dummies * axis->centre;
            add_slope(size, along, coordinates, stars ? 0.5f * sign_of(shift) : shift);
            if (order == 0) {
                if (!stars)
                    self->shared[count++] = (shared_axis){cloud_lanes(rows, i), coordinates};
                self->in_columns[i++] = (int32_t)j;
            } else if (!stars) {
                add_squares(size.width, column_rest, coordinates);
            }
            j++;
        }
        squared_shift += shift * shift;
    }
    self->shared_count = count;
    self->row_rest = (const float *)row_rest;
    self->column_rest = column_rest;

    float rate = stars ? self->scale : self->scale / sqrtf(squared_shift);
    lanes *prices = row_of(size, self->problem, ASSIGN_PRICES);
    EACH_VECTOR(v, size) {
        lanes guess = lanes_from_float(ASSIGN_MAX_UNITS - along[v] * rate);
        guess = lanes_min(guess, lanes_of(2 * ASSIGN_MAX_UNITS)) * ASSIGN_UNIT;
        prices[v] = lanes_select(is_absent(prices[v]), prices[v], guess);
    }
}

LANES_INLINE lanes rounded_cost(float_lanes distance, float scale) {
    /* The product is exact, so fusing it changes nothing. */
    float_lanes units = lanes_add_product(lanes_of_float(0.5f), distance, lanes_of_float(scale));
    return lanes_from_float(units) * ASSIGN_UNIT;
}

LANES_INLINE void vector_costs(shape size, const pairing *self, uint32_t vertex, lanes *costs) {
    const shared_axis *end = self->shared + self->shared_count;
    float scale = self->scale;
    EACH_CHUNK(first, size) {
        float_lanes squares[MAX_CHUNK];
        EACH_IN_CHUNK(v, size) squares[v] = self->column_rest[first + v] + self->row_rest[vertex];
        for (const shared_axis *axis = self->shared; axis < end; axis++) {
            EACH_IN_CHUNK(v, size) {
                squares[v] =
                    lanes_add_square(squares[v], axis->rows[vertex] - axis->columns[first + v]);
            }
        }
        EACH_IN_CHUNK(v, size) costs[first + v] = rounded_cost(lanes_sqrt(squares[v]), scale);
    }
}

/* All of these floats are whole numbers, and exact. |a - b| + max(a, b) is 2a + 2b - 3 min(a, b).
 */
LANES_INLINE void star_costs(shape size, const pairing *self, uint32_t vertex, lanes *costs) {
    const cloud_leaves *begin = self->rows->leaves + self->rows->leaf_starts[vertex];
    const cloud_leaves *end = self->rows->leaves + self->rows->leaf_starts[vertex + 1];
    const float_lanes *degrees = axis_lanes(self->columns, STAR_DEGREE);
    const float_lanes *roots = axis_lanes(self->columns, STAR_ROOT);
    float degree = cloud_lanes(self->rows, STAR_DEGREE)[vertex];
    float root = (float)self->in_columns[(int)cloud_lanes(self->rows, STAR_ROOT)[vertex]];
    uint32_t unit = (uint32_t)self->scale * ASSIGN_UNIT;
    EACH_CHUNK(first, size) {
        float_lanes sums[MAX_CHUNK];
        EACH_IN_CHUNK(v, size) {
            float_lanes least = lanes_min_positive(degrees[first + v], degree);
            sums[v] = 2 * (degrees[first + v] + degree) - 3 * least;
        }
        for (const cloud_leaves *own = begin; own < end; own++) {
            int32_t label = self->in_columns[own->label];
            if (label < 0) continue;
            const float_lanes *counts = axis_lanes(self->columns, STAR_LEAVES + label);
            EACH_IN_CHUNK(v, size) sums[v] -= lanes_min_positive(counts[first + v], own->count);
        }
        EACH_IN_CHUNK(v, size) {
            lanes roots_differ = -(lanes)(roots[first + v] != root);
            costs[first + v] = (lanes_from_float(sums[v]) + roots_differ) * unit;
        }
    }
}

LANES_INLINE void fill_rows(shape size, const pairing *self, bool stars, size_t row, size_t end) {
    const uint32_t *vertices = row_vertices(self->problem);
    lanes *costs = row_of(size, self->problem, 0);
    if (row == 0 && self->dummies > 0) {
        const float_lanes *dummy_costs = (const float_lanes *)cloud_dummy_lanes(self->columns);
        EACH_VECTOR(v, size) costs[v] = rounded_cost(dummy_costs[v], self->scale);
        row++;
    }
    for (; row < end; row++) {
        if (stars)
            star_costs(size, self, vertices[row], costs + row * size.width);
        else
            vector_costs(size, self, vertices[row], costs + row * size.width);
    }
}

static bool fill_some_rows(void *closure, size_t task, failure *why) {
    const pairing *self = closure;
    size_t row = task * ROWS_A_TASK, end = MIN(row + ROWS_A_TASK, self->problem->row_count);
    shape size = {self->problem->column_count / LANES, ASSIGN_WIDE_CHUNK / LANES};
    fill_rows(size, self, self->stars, row, end);
    return context_continue(self->context, why);
}

/* Whether the problem's optimum must be within 1e-5 of the true distance. Each cost is rounded to a
 * unit, and rounded coordinates can move it by another 0.36. Before that, each operation loses up
 * to 2^-24 of its result, and the square root halves what the sum of squares has lost. */
static bool is_accurate(const cloud_pair *pair, uint32_t vertices, uint64_t total) {
    const cloud *rows = pair->rows, *columns = pair->columns;
    double by_vertex = rows->rounded || columns->rounded ? 0.86 : 0.5;
    double relative = 0x1p-24 * (0.5 * (rows->most_labels + columns->most_labels) + 5);
    return vertices * by_vertex <= (0.99e-5 - relative) * (double)total;
}

typedef struct {
    uint32_t count;
    assignment problems[ASSIGN_MAX_BATCH];
    uint32_t vertices[ASSIGN_MAX_BATCH];
    float scales[ASSIGN_MAX_BATCH];
} batch;

LANES_INLINE bool pose_problems(shape size, bool stars, const cloud_pair *pairs, batch *out,
                                work_context *context, failure *why) {
    for (uint32_t i = 0; i < out->count; i++) {
        assignment *problem = &out->problems[i];
        out->vertices[i] = pair_off(size, &pairs[i], problem);
        problem->smooth = wants_smoothing(stars, problem);
        out->scales[i] = stars ? star_scale(&pairs[i], problem) : scale_of(&pairs[i]);
    }
    pairing self;
    self.context = context;
    self.stars = stars;
    for (uint32_t i = 0; i < out->count; i++) {
        self.rows = pairs[i].rows;
        self.columns = pairs[i].columns;
        self.problem = &out->problems[i];
        self.dummies = self.columns->census.vertex_count - self.rows->census.vertex_count;
        self.scale = out->scales[i];
        compare_axes(size, &self, stars);
        size_t rows = self.problem->row_count;
        if (is_narrow(size) || rows * size.width * LANES < SHARED_CELLS)
            fill_rows(size, &self, stars, 0, rows);
        else if (!pool_run(context->pool, howmany(rows, ROWS_A_TASK), fill_some_rows, &self, why))
            return false;
    }
    return true;
}

static bool pose_stars(const cloud_pair *pairs, batch *out, work_context *context, failure *why) {
    RETURN_WITH_SHAPE(out->problems->column_count, pose_problems, true, pairs, out, context, why);
}

static bool pose_vectors(const cloud_pair *pairs, batch *out, work_context *context, failure *why) {
    RETURN_WITH_SHAPE(out->problems->column_count, pose_problems, false, pairs, out, context, why);
}

static uint32_t padded_columns(const cloud_pair *pair) {
    return assign_padded(pair->columns->census.vertex_count, LANES);
}

/* Takes as many of the pairs as can be solved together. */
static void lay_out(batch *self, bool stars, const cloud_pair *pairs, size_t count, arena *memory) {
    uint32_t columns = padded_columns(pairs), taken = 0;
    for (size_t cells = 0; taken < MIN(count, ASSIGN_MAX_BATCH) && cells < BATCH_CELLS; taken++) {
        if (padded_columns(&pairs[taken]) != columns) break;
        assignment *problem = &self->problems[taken];
        problem->row_count = pairs[taken].rows->table.count + 1;
        problem->column_count = columns;
        problem->smooth = wants_smoothing(stars, problem);
        assign_lay_out(problem, memory);
        cells += (size_t)problem->row_count * columns;
    }
    self->count = taken;
}

bool LANES_NAME(cloud_match_quickly)(const cloud_space *space, const cloud_pair *pairs,
                                     size_t count, arena *memory, failure *why) {
    batch self;
    for (const cloud_pair *end = pairs + count; pairs < end; pairs += self.count) {
        ARENA_LAY_OUT(memory, lay_out(&self, space->stars, pairs, end - pairs, memory), why);
        if (!(space->stars ? pose_stars : pose_vectors)(pairs, &self, memory->context, why) ||
            !LANES_NAME(assign_solve)(self.problems, self.count, memory->context, why))
            return false;
        for (uint32_t i = 0; i < self.count; i++) {
            const cloud_pair *pair = &pairs[i];
            uint64_t total = self.problems[i].total;
            if (space->stars || is_accurate(pair, self.vertices[i], total))
                *pair->distance = (double)total * pair->columns->unit / self.scales[i];
            else if (!cloud_match_precisely(space, pair, memory, why))
                return false;
        }
    }
    return true;
}
