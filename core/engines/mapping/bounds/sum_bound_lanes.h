/* The first stage. However the vertices are matched, the costs add up to at least the cost between
 * the two graphs' sums. A cost's *_lanes.c includes this, and supplies that inequality as a
 * strip_bounder. Loops run across a strip's graphs, for the compiler to turn into vectors. */
#pragma once

#include <math.h>

#include "core/engines/mapping/bounds/query.h"
#include "core/simd/lanes.h"

/* A stored sum is off by at most 2^-9 of itself, and this leaves a little over for float
 * arithmetic. The sum is at most the query's sum plus the gap between the two. So the error has a
 * part that is known from the query, the slack, and a part in proportion to the bound, which
 * shrunk() takes off. */
static const float ROUNDING = 0.0021F;

/* Scaled numbers stay below this, so that no square overflows. */
static const float LARGEST = 1e15F;

/* The query's side of one strip_sums. A row's gap is weight · (their sum - our sum) - dummy ·
 * (their extra vertices), since the dummies that pad the smaller graph add to its sum. The weight
 * divides by the label's deviation and by sigma. */
typedef struct {
    float sum[SUM_COUNT], weight[SUM_COUNT], dummy[SUM_COUNT];
    float slack, slack_per_dummy, length_slack;
} sum_terms;

static inline sum_terms terms_of(const prepared_query *self, const block_sums *block,
                                 uint32_t layer) {
    const mapping_cost *cost = self->model.cost;
    const standardizer *moments = layer ? self->model.standardizer : NULL;
    uint32_t level = layer ? layer - 1 + cost->first_table_level : 0;
    bool euclidean = layer && cost->norm == 2;
    double sigma = self->order.key == ORDER_BY_DISTANCE ? 1 : self->order.sigma[level];
    const double *all = BUFFER_ITEMS(&self->writer.sums, double);
    double sums[SUM_COUNT];
    const summed_labels *labels = block_sums_labels(block, layer);
    summed_labels_fold(labels, euclidean, &self->histogram,
                       all + (size_t)layer * (self->histogram.label_count + 1), sums);

    sum_terms terms = {0};
    for (uint32_t row = 0; row < SUM_COUNT; row++) {
        double weight = 1 / sigma, mean = 0;
        if (moments && row >= labels->count) continue;
        if (moments) {
            const label_moments *label = standardizer_find(moments, labels->codes[row]);
            weight /= label->deviation[level];
            mean = marginal_cap(label->mean[level]);
        }
        /* A lower weight keeps the bound true. */
        weight = fmin(weight, LARGEST * 1e-3 / (1 + sums[row] + fabs(mean)));
        if (!(weight > 1e-36)) continue;
        terms.sum[row] = (float)sums[row];
        terms.weight[row] = (float)weight;
        terms.dummy[row] = (float)(weight * mean);
        terms.slack_per_dummy += ROUNDING * fabsf(terms.dummy[row]);
        /* Whole sums need no slack if ours is at most 256. Up to 512, theirs is stored exactly.
         * Beyond that, it is under twice the gap, so its error is under 2 · ROUNDING of the gap. */
        bool whole = !moments && (!euclidean || row < SUM_OF_REST);
        if (!whole || sums[row] > 256)
            *(row == SUM_OF_LENGTHS ? &terms.length_slack : &terms.slack) +=
                (float)(ROUNDING * weight * sums[row]);
    }
    return terms;
}

static inline float gap_at(const sum_terms *terms, const strip_sums *sums, size_t row, size_t i) {
    return terms->weight[row] * (short_float_value(sums->rows[row][i]) - terms->sum[row]);
}

static inline float summed_gaps(const sum_terms *terms, const strip_sums *sums, size_t i) {
    float sum = -terms->slack;
#pragma GCC unroll 8
    for (size_t row = 0; row < SUM_OF_LENGTHS; row++) sum += fabsf(gap_at(terms, sums, row, i));
    return sum;
}

static inline float length_gap(const sum_terms *terms, const strip_sums *sums, size_t i) {
    return fabsf(gap_at(terms, sums, SUM_OF_LENGTHS, i)) - terms->length_slack;
}

/* Writes, in units of sigma, a lower bound on one level's distance to each graph of a strip.
 * `terms` and `sums` start at layer 0. `extra` is how many more vertices each graph has than the
 * query. */
typedef void strip_bounder(const sum_terms *terms, const strip_sums *sums, uint32_t level,
                           const float *extra, float *restrict bounds);

/* Takes off the error in proportion to the gaps, 2 · ROUNDING at most, and that of mapping_match.
 */
static inline float shrunk(float bound) {
    bound *= 1 - 3 * ROUNDING;
    bound = MAX(bound, 0);
    return MIN(bound, LARGEST);
}

LANES_INLINE void quantize_by_distance(float (*bounds)[STRIP_WIDTH], uint32_t levels,
                                       quantized_bound *restrict out) {
    float sums[STRIP_WIDTH] = {0};
    for (uint32_t level = 0; level < levels; level++)
        for (size_t i = 0; i < STRIP_WIDTH; i++) sums[i] += shrunk(bounds[level][i]);
    for (size_t i = 0; i < STRIP_WIDTH; i++) out[i] = quantize_bound(sums[i]);
}

/* Turns each bound into an exponent e, such that the level's value is at most exp(-e). With m the
 * least of the L exponents and S = Σ exp(m - e), -log of the mean value is then at least m + log(L
 * / S).
 *
 * Two series of positive terms replace the calls. Cutting that of exp(e - m) can only raise S, and
 * cutting log(L / S) = 2(u + u³/3 + ...), where u = (L - S) / (L + S), can only lower it. */
LANES_INLINE void quantize_by_value(float (*bounds)[STRIP_WIDTH], uint32_t levels, bool laplacian,
                                    quantized_bound *restrict out) {
    float linear = laplacian ? 1 : 0, quadratic = laplacian ? 0 : 0.5F;
    float least[STRIP_WIDTH], sums[STRIP_WIDTH] = {0};
    for (size_t i = 0; i < STRIP_WIDTH; i++) least[i] = INFINITY;
    for (uint32_t level = 0; level < levels; level++)
        for (size_t i = 0; i < STRIP_WIDTH; i++) {
            float bound = shrunk(bounds[level][i]);
            bounds[level][i] = bound * (linear + quadratic * bound);
            least[i] = MIN(least[i], bounds[level][i]);
        }
    for (uint32_t level = 0; level < levels; level++)
        for (size_t i = 0; i < STRIP_WIDTH; i++) {
            float x = bounds[level][i] - least[i];
            sums[i] += 1 / (1 + x * (1 + x * (1 / 2.0F + x * (1 / 6.0F + x * (1 / 24.0F)))));
        }
    for (size_t i = 0; i < STRIP_WIDTH; i++) {
        float u = ((float)levels - sums[i]) / ((float)levels + sums[i]);
        out[i] = quantize_bound(least[i] + u * (2 + u * u * (2 / 3.0F)));
    }
}

LANES_INLINE void bound_by_sums(const prepared_query *self, const block_sums *block,
                                strip_bounder *bound_strip, quantized_bound *out) {
    uint32_t layers = mapping_table_count(&self->model) + 1, levels = self->model.level_count;
    sum_terms terms[MAX_LEVELS + 1] = {0};
    for (uint32_t layer = 0; layer < layers; layer++) terms[layer] = terms_of(self, block, layer);

    const strip_sums *strip = block_sums_strips(block);
    for (size_t first = 0; first < block->count; first += STRIP_WIDTH, strip += layers) {
        float extra[STRIP_WIDTH], bounds[MAX_LEVELS][STRIP_WIDTH];
        for (size_t i = 0; i < STRIP_WIDTH; i++)
            extra[i] = block->vertex_counts[first + i] - (float)self->histogram.vertex_count;
        for (uint32_t level = 0; level < levels; level++)
            bound_strip(terms, strip, level, extra, bounds[level]);
        if (self->order.key == ORDER_BY_DISTANCE)
            quantize_by_distance(bounds, levels, out + first);
        else
            quantize_by_value(bounds, levels, self->order.key == ORDER_BY_LAPLACIAN_VALUE,
                              out + first);
    }
}
