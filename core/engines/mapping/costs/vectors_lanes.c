/* The hot loops of the vector cost: matching in floats, and the two bounds. */
#include "core/engines/mapping/bounds/marginal_bound_lanes.h"
#include "core/engines/mapping/bounds/sum_bound_lanes.h"
#include "core/engines/mapping/costs/vectors.h"
#include "core/engines/mapping/pairing_lanes.h"

/* A label that both point sets have, as their lanes. */
typedef struct {
    const float *rows;
    const float_lanes *columns;
} shared_axis;

/* Adding up hundreds of squares one by one would lose more than the distance may. So between real
 * points they are added in blocks of this many axes, and then the blocks are. */
enum { BLOCK_AXES = 64 };

typedef struct {
    uint32_t shared_count, first_block_count;
    shared_axis shared[MAX_DENSE_AXES];

    /* By vertex, the sum of squares over the labels that the other point set lacks. */
    const float *row_rest;
    const float_lanes *column_rest;
} cost_state;

LANES_INLINE bool cost_wants_smoothing(const assignment *problem) {
    (void)problem;
    return true;
}

/* The greatest power of two that keeps every cost in the solver's range. Where no coordinate is
 * negative, x·y >= 0 and |x - y|² <= |x|² + |y|². Otherwise |x - y| <= |x| + |y|. The exponent of
 * the root is read from the bits of that square, which is ldexpf() of half an ilogbf() without the
 * calls. */
LANES_INLINE float cost_scale(const set_pair *pair, const assignment *problem) {
    (void)problem;
    enum { MANTISSA = 23, BIAS = 127 };
    float square = pair->rows->squared_radius + pair->columns->squared_radius;
    if (pair->rows->real || pair->columns->real)
        square += 2 * sqrtf(pair->rows->squared_radius) * sqrtf(pair->columns->squared_radius);
    union {
        float value;
        int32_t bits;
    } number = {1.001f * MAX(square, pair->columns->squared_dummy_radius) + 0x1p-60f};
    int32_t ceiling_exponent = (((number.bits >> MANTISSA) - BIAS) >> 1) + 1;
    number.bits = (BIAS + ASSIGN_BITS - ceiling_exponent) << MANTISSA;
    return number.value;
}

LANES_INLINE void add_squares(size_t width, float_lanes *sums, const float_lanes *coordinates) {
    for (size_t v = 0; v < width; v++) sums[v] = lanes_add_square(sums[v], coordinates[v]);
}

LANES_INLINE void cost_prepare(shape size, const pairing *pair, cost_state *state) {
    const point_set *rows = pair->rows, *columns = pair->columns;
    const label_histogram a = rows->histogram, b = columns->histogram;
    float_lanes in_registers[MAX_CHUNK],
        *projection = is_narrow(size) ? in_registers : pair->scratch;
    EACH_VECTOR(v, size) projection[v] = (float_lanes){0};
    float_lanes *row_rest = pair->scratch + size.width, *column_rest = row_rest + size.width;
    EACH_VECTOR(v, size) row_rest[v] = column_rest[v] = (float_lanes){0};

    uint32_t count = 0;
    float squared_shift = 0x1p-60f, dummies = (float)pair->dummies;
    for (uint32_t i = 0, j = 0; i < a.label_count || j < b.label_count;) {
        int order = label_histogram_order(&a, i, &b, j);
        float shift = order <= 0 ? -rows->axes[i].sum : 0;
        if (order < 0) {
            add_squares(howmany(a.vertex_count, LANES), row_rest, axis_lanes(rows, i++));
        } else {
            const float_lanes *coordinates = axis_lanes(columns, j);
            shift += columns->axes[j].sum - dummies * columns->axes[j].centre;
            add_projection(size, projection, coordinates, shift);
            if (order == 0)
                state->shared[count++] = (shared_axis){point_set_lanes(rows, i++), coordinates};
            else
                add_squares(size.width, column_rest, coordinates);
            j++;
        }
        squared_shift += shift * shift;
    }
    state->shared_count = count;
    state->first_block_count = rows->real || columns->real ? MIN(count, BLOCK_AXES) : count;
    state->row_rest = (const float *)row_rest;
    state->column_rest = column_rest;
    guess_duals(size, pair, projection, pair->scale / sqrtf(squared_shift));
}

LANES_INLINE void add_gaps(shape size, const shared_axis *axis, uint32_t count, uint32_t vertex,
                           size_t first, float_lanes *squares) {
    for (const shared_axis *end = axis + count; axis < end; axis++) {
        EACH_IN_CHUNK(v, size) {
            squares[v] =
                lanes_add_square(squares[v], axis->rows[vertex] - axis->columns[first + v]);
        }
    }
}

LANES_INLINE void cost_row(shape size, const pairing *pair, const cost_state *state,
                           uint32_t vertex, lanes *costs) {
    uint32_t count = state->shared_count, first_block = state->first_block_count;
    float scale = pair->scale;
    EACH_CHUNK(first, size) {
        float_lanes squares[MAX_CHUNK];
        EACH_IN_CHUNK(v, size) squares[v] = state->column_rest[first + v] + state->row_rest[vertex];
        add_gaps(size, state->shared, first_block, vertex, first, squares);
        for (uint32_t done = first_block; __builtin_expect(done < count, 0); done += BLOCK_AXES) {
            float_lanes block[MAX_CHUNK];
            EACH_IN_CHUNK(v, size) block[v] = (float_lanes){0};
            add_gaps(size, state->shared + done, MIN(count - done, BLOCK_AXES), vertex, first,
                     block);
            EACH_IN_CHUNK(v, size) squares[v] += block[v];
        }
        EACH_IN_CHUNK(v, size) costs[first + v] = rounded_cost(lanes_sqrt(squares[v]), scale);
    }
}

/* The most additions that any one square goes through, other than those of a 0. */
static uint32_t most_additions(const point_set *rows, const point_set *columns) {
    const label_histogram *a = &rows->histogram, *b = &columns->histogram;
    uint32_t one_by_one = rows->most_labels + columns->most_labels, shared = 0, unshared = 0;
    if (one_by_one <= BLOCK_AXES || !(rows->real || columns->real)) return one_by_one;
    for (uint32_t i = 0, j = 0; i < a->label_count || j < b->label_count;) {
        int order = label_histogram_order(a, i, b, j);
        *(order ? &unshared : &shared) += 1;
        i += order <= 0;
        j += order >= 0;
    }
    return MIN(one_by_one, unshared + MIN(shared, BLOCK_AXES) + shared / BLOCK_AXES);
}

/* Rounding a cost to the solver's unit moves it by up to half a unit, and rounded coordinates can
 * move it by another 0.36. Before that, each operation loses up to 2^-24 of its result, and the
 * square root halves what the sum of squares has lost. */
static bool cost_is_accurate(const set_pair *pair, uint32_t vertices, uint64_t total) {
    const point_set *rows = pair->rows, *columns = pair->columns;
    double by_vertex = rows->rounded || columns->rounded ? 0.86 : 0.5;
    double relative = 0x1p-24 * (0.5 * most_additions(rows, columns) + 5);
    return vertices * by_vertex <= (0.99e-5 - relative) * (double)total;
}

#define COST_MATCH_DENSE vectors_match_dense
#include "core/engines/mapping/match_lanes.h"

/* Level 0. With r relabeled vertices and d dummies, the label histograms differ by 2r + d in all,
 * and the distance is √2·r + d. */
LANES_INLINE float bound_one_hot(const sum_terms *terms, const strip_sums *sums, size_t i,
                                 float extra) {
    return (float)M_SQRT1_2 * summed_gaps(terms, sums, i) +
           (float)(1 - M_SQRT1_2) * terms->weight[SUM_OF_LENGTHS] * fabsf(extra);
}

/* By the triangle inequality, Σ |x - y| over matched pairs is at least |Σ x - Σ y|, and at least
 * the gap between Σ |x| and Σ |y|. */
LANES_INLINE float bound_vectors(const sum_terms *terms, const strip_sums *sums, size_t i,
                                 float extra) {
    float square = 0;
#pragma GCC unroll 8
    for (size_t row = 0; row < SUM_OF_LENGTHS; row++) {
        float gap = gap_at(terms, sums, row, i) - terms->dummy[row] * extra;
        square += gap * gap;
    }
    float by_labels = sqrtf(square) - terms->slack - terms->slack_per_dummy * fabsf(extra);
    float by_lengths = length_gap(terms, sums, i);
    return MAX(by_labels, by_lengths);
}

LANES_INLINE void bound_strip(const sum_terms *terms, const strip_sums *sums, uint32_t level,
                              const float *extra, float *restrict bounds) {
    if (level == 0)
        for (size_t i = 0; i < STRIP_WIDTH; i++)
            bounds[i] = bound_one_hot(terms, sums, i, extra[i]);
    else
        for (size_t i = 0; i < STRIP_WIDTH; i++)
            bounds[i] = bound_vectors(terms + level, sums + level, i, extra[i]);
}

void LANES_NAME(vectors_bound_by_sums)(const prepared_query *query, const block_sums *sums,
                                       quantized_bound *bounds) {
    bound_by_sums(query, sums, bound_strip, bounds);
}

/* By the triangle inequality, Σ |x - y| is at least the length of the vector that holds each axis's
 * total of absolute gaps, and each total is at least that of the axis's own cheapest matching. */
void LANES_NAME(vectors_bound_by_marginals)(const prepared_query *query, span features,
                                            const char *marginals, double *bounds) {
    label_histogram histogram = label_histogram_of(features);
    bounds[0] = one_hot_distance(&query->histogram, &histogram) * MATCH_SHORTFALL;
    for (uint32_t level = 1; level < query->model.level_count; level++) {
        axis_bounds axes = bound_axes(query, &histogram, level - 1, &marginals);
        bounds[level] = MAX(sqrt(axes.square), axes.lengths) * MATCH_SHORTFALL;
    }
}
