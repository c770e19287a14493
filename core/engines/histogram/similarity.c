#include "core/engines/histogram/similarity.h"

#include <math.h>

/* Galloping search (Bentley and Yao, 1976): the first of keys[from..end) that is not below `key`,
 * in time logarithmic in how far that is. */
static uint32_t gallop(const uint64_t *keys, uint32_t from, uint32_t end, uint64_t key) {
    uint32_t step = 1;
    for (; step < end - from && keys[from + step] < key; step *= 2) from += step;
    for (; step; step /= 2)
        if (step <= end - from && keys[from + step - 1] < key) from += step;
    return from;
}

/* Its time follows the smaller histogram. */
static wide_count sum_level(similarity_measure measure, const histogram *a, const histogram *b,
                            uint32_t level) {
    if (a->entry_count > b->entry_count) return sum_level(measure, b, a, level);
    uint32_t i = histogram_level_start(a, level), a_end = histogram_level_start(a, level + 1);
    uint32_t j = histogram_level_start(b, level), b_end = histogram_level_start(b, level + 1);
    wide_count sum = 0;
    for (; i < a_end && (j = gallop(b->keys, j, b_end, a->keys[i])) < b_end; i++) {
        if (b->keys[j] != a->keys[i]) continue;
        sum += similarity_term(measure, histogram_count(a, i), histogram_count(b, j));
    }
    return sum;
}

/* Exact at any size: nothing is rounded until the sums are complete. */
static pair_score score_pair(similarity rule, const histogram *a, const histogram *b) {
    similarity_measure measure = rule.measure;
    uint32_t levels = a->level_count;
    wide_count shared = 0;
    double value = 0;
    for (uint32_t level = 0; level < levels; level++) {
        wide_count here = sum_level(measure, a, b, level);
        shared += here;
        if (measure == SIMILARITY_TANIMOTO && here)
            value +=
                similarity_tanimoto(here, (double)a->total / levels, (double)b->total / levels);
    }
    wide_count own_a = similarity_with_itself(measure, a),
               own_b = similarity_with_itself(measure, b);
    bool unit = measure == SIMILARITY_TANIMOTO || rule.normalize;
    if (!shared)
        value = unit && !own_a && !own_b;
    else if (measure == SIMILARITY_TANIMOTO)
        value /= levels;
    else
        value = unit ? fmin(similarity_cosine(shared, own_a, own_b), 1) : (double)shared;

    return (pair_score){value,
                        unit ? similarity_unit_distance(value) : sqrt(own_a + own_b - 2 * shared)};
}

bool similarity_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                      work_context *context, failure *why) {
    similarity rule = similarity_of(spec);
    const postings *index = pairs->index;
    similarity_row_function *score_row = SIMD_CHOSEN(similarity_row);
    for (uint32_t r = 0; r < pairs->rows.count; r++) {
        const histogram *row = histogram_of(slice_features(pairs->rows, r));
        bool indexed = index && postings_accept(row);
        if (!context_continue(context, why)) return false;
        if (indexed) score_row(rule, row, index, out, r * out->stride);

        uint32_t left = indexed ? index->left_out_count : pairs->columns.count;
        for (uint32_t i = 0; i < left; i++) {
            uint32_t c = indexed ? index->left_out[i] : i;
            if (pairs->upper_only && c < r) continue;
            if (!context_continue(context, why)) return false;
            const histogram *column = histogram_of(slice_features(pairs->columns, c));
            tile_scores_set(out, r, c, score_pair(rule, row, column));
        }
    }
    return true;
}
