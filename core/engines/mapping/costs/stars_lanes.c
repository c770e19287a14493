/* The hot loops of the star cost: matching in floats, and the two bounds. */
#include "core/engines/mapping/bounds/marginal_bound_lanes.h"
#include "core/engines/mapping/bounds/sum_bound_lanes.h"
#include "core/engines/mapping/costs/stars.h"
#include "core/engines/mapping/pairing_lanes.h"

/* By label of the rows. */
typedef struct {
    int32_t in_columns[MAX_DENSE_LABELS];        /* where the columns have it, or -1 */
    const float_lanes *leaves[MAX_DENSE_LABELS]; /* how many such leaves each of their stars has */
} cost_state;

/* Smoothing breaks the ties that keep searches among stars short, so it pays only where many stars
 * differ. */
LANES_INLINE bool cost_wants_smoothing(const assignment *problem) {
    return problem->row_count > MAX(128, problem->column_count / 4);
}

/* Smoothing needs duals finer than the costs. No pair of stars costs more than their two dummies.
 */
LANES_INLINE float cost_scale(const set_pair *pair, const assignment *problem) {
    enum { FINER = 4, MOST = ASSIGN_MAX_UNITS / FINER };
    double dearest = pair->rows->dummy_radius + pair->columns->dummy_radius;
    return problem->smooth && dearest <= MOST ? FINER : 1;
}

/* In every lane, for a whole number. */
LANES_INLINE float_lanes sign_of(float x) {
    lanes at_most_one = lanes_min_signed(lanes_from_float(lanes_of_float(x)), lanes_of(1));
    return lanes_to_float(-lanes_min_signed(-at_most_one, lanes_of(1)));
}

/* Typed edges make many axes, which interleave unpredictably, so this merge has no branches. */
LANES_INLINE void find_labels(label_histogram rows, label_histogram columns, int32_t *in_columns) {
    uint32_t i = 0;
    for (uint32_t j = 0; i < rows.label_count && j < columns.label_count;) {
        uint64_t left = rows.codes[i], right = columns.codes[j];
        in_columns[i] = (int32_t)j | -(left != right);
        i += left <= right;
        j += right <= left;
    }
    while (i < rows.label_count) in_columns[i++] = -1;
}

/* The cost adds up absolute gaps, so only the sign of the shift on each axis sets its slope: ±1 for
 * the degree and ±0.5 for a label. A star's leaves add up to its degree, so the degree can carry
 * 0.5 for every label, and only the labels of the rows need correcting. Where each axis has few
 * leaves, they cost the guess more time than they save the solver. */
LANES_INLINE void cost_prepare(shape size, const pairing *pair, cost_state *state) {
    const point_set *rows = pair->rows, *columns = pair->columns;
    const label_histogram a = rows->histogram, b = columns->histogram;
    find_labels(a, b, state->in_columns);
    float_lanes in_registers[MAX_CHUNK], *none = pair->scratch + size.width;
    float_lanes *projection = is_narrow(size) ? in_registers : pair->scratch;
    bool by_labels = 3 * b.label_count <= b.vertex_count;
    float_lanes slope = sign_of(columns->axes[STAR_DEGREE].sum - rows->axes[STAR_DEGREE].sum);
    slope += 0.5f * (float)by_labels;
    EACH_VECTOR(v, size) {
        none[v] = (float_lanes){0};
        projection[v] = axis_lanes(columns, STAR_DEGREE)[v] * slope;
    }
    for (uint32_t i = 0; i < a.label_count; i++) {
        /* A label that the columns lack comes out as STAR_ROOT, and gets zeros for lanes. */
        uint32_t axis = STAR_LEAVES + state->in_columns[i];
        const float_lanes *choices[] = {axis_lanes(columns, axis), none};
        const float_lanes *leaves = state->leaves[i] = choices[axis < STAR_LEAVES];
        if (!by_labels) continue;
        slope = 0.5f * sign_of(columns->axes[axis].sum - rows->axes[STAR_LEAVES + i].sum) - 0.5f;
        EACH_VECTOR(v, size) projection[v] = lanes_add_product(projection[v], leaves[v], slope);
    }
    guess_duals(size, pair, projection, pair->scale);
}

/* STAR_COST, rearranged to visit only the labels of the row's own leaves. |x - y| is x + y - 2
 * min(x, y), so for degrees a and b with s leaves in common, the leaf gaps are a + b - 2s, and the
 * cost is [roots differ] + 2(a + b) - 3 min(a, b) - s. All of these floats are whole numbers, and
 * exact. */
LANES_INLINE void cost_row(shape size, const pairing *pair, const cost_state *state,
                           uint32_t vertex, lanes *costs) {
    const nonzero_coordinate *begin = pair->rows->nonzeros + pair->rows->nonzero_starts[vertex];
    const nonzero_coordinate *end = pair->rows->nonzeros + pair->rows->nonzero_starts[vertex + 1];
    const float_lanes *degrees = axis_lanes(pair->columns, STAR_DEGREE);
    const float_lanes *roots = axis_lanes(pair->columns, STAR_ROOT);
    float degree = point_set_lanes(pair->rows, STAR_DEGREE)[vertex];
    float root = (float)state->in_columns[(int)point_set_lanes(pair->rows, STAR_ROOT)[vertex]];
    uint32_t unit = (uint32_t)pair->scale * ASSIGN_UNIT;
    EACH_CHUNK(first, size) {
        float_lanes sums[MAX_CHUNK];
        EACH_IN_CHUNK(v, size) {
            float_lanes other = degrees[first + v], least = lanes_min_positive(other, degree);
            sums[v] = lanes_add_product(other + degree, least, lanes_of_float(-1.5f));
            sums[v] += sums[v];
        }
        for (const nonzero_coordinate *own = begin; own < end; own++) {
            const float_lanes *counts = state->leaves[own->label];
            EACH_IN_CHUNK(v, size) sums[v] -= lanes_min_positive(counts[first + v], own->count);
        }
        EACH_IN_CHUNK(v, size) {
            lanes roots_differ = -(lanes)(roots[first + v] != root);
            costs[first + v] = (lanes_from_float(sums[v]) + roots_differ) * unit;
        }
    }
}

/* Nothing was rounded. */
LANES_INLINE bool cost_is_accurate(const set_pair *pair, uint32_t vertices, uint64_t total) {
    (void)pair, (void)vertices, (void)total;
    return true;
}

#define COST_MATCH_DENSE stars_match_dense
#include "core/engines/mapping/match_lanes.h"

/* Each of STAR_COST's totals is at least the gap between the graphs' sums. For the roots, a pair
 * that differs moves the label histogram by 2, and a dummy moves it by 1 and the vertex count by 1.
 */
LANES_INLINE void bound_strip(const sum_terms *terms, const strip_sums *sums, uint32_t level,
                              const float *extra, float *restrict bounds) {
    (void)level;
    for (size_t i = 0; i < STRIP_WIDTH; i++) {
        float roots = summed_gaps(terms, sums, i) + terms->weight[SUM_OF_LENGTHS] * fabsf(extra[i]);
        bounds[i] = STAR_COST(0.5F * roots, summed_gaps(terms + 1, sums + 1, i),
                              length_gap(terms + 1, sums + 1, i));
    }
}

void LANES_NAME(stars_bound_by_sums)(const prepared_query *query, const block_sums *sums,
                                     quantized_bound *bounds) {
    bound_by_sums(query, sums, bound_strip, bounds);
}

/* Each of STAR_COST's totals is at least that of its own cheapest matching. A star's length is its
 * degree. The distance is a whole number, so the bound may be rounded up. */
void LANES_NAME(stars_bound_by_marginals)(const prepared_query *query, span features,
                                          const char *marginals, double *bounds) {
    label_histogram histogram = label_histogram_of(features);
    uint32_t roots = MAX(histogram.vertex_count, query->histogram.vertex_count) -
                     label_histogram_shared(&query->histogram, &histogram);
    axis_bounds leaves = bound_axes(query, &histogram, 0, &marginals);
    bounds[0] =
        ceil(STAR_COST(roots, leaves.sum * MATCH_SHORTFALL, leaves.lengths * MATCH_SHORTFALL));
}
