#include "core/kernels/overlap.h"

#include <math.h>

#include "core/kernels/overlap_lanes.h"

/* The first of keys[from..end) that is not below `key`, in time logarithmic in how far that is. */
static uint32_t gallop(const uint64_t *keys, uint32_t from, uint32_t end, uint64_t key) {
    uint32_t step = 1;
    for (; step < end - from && keys[from + step] < key; step *= 2) from += step;
    for (; step; step /= 2)
        if (step <= end - from && keys[from + step - 1] < key) from += step;
    return from;
}

/* Its time follows the smaller histogram. */
static wide_count overlap_at_level(overlap_measure measure, const histogram *a, const histogram *b,
                                   uint32_t level) {
    if (a->entry_count > b->entry_count) return overlap_at_level(measure, b, a, level);
    uint32_t i = histogram_level_start(a, level), a_end = histogram_level_start(a, level + 1);
    uint32_t j = histogram_level_start(b, level), b_end = histogram_level_start(b, level + 1);
    wide_count sum = 0;
    for (; i < a_end && (j = gallop(b->keys, j, b_end, a->keys[i])) < b_end; i++) {
        if (b->keys[j] != a->keys[i]) continue;
        sum += overlap_of_counts(measure, histogram_count(a, i), histogram_count(b, j));
    }
    return sum;
}

/* Exact at any size: nothing is rounded until the sums are complete. */
static void score_pair(const kernel_spec *spec, const histogram *a, const histogram *b,
                       const tile_scores *out, size_t cell) {
    overlap_measure measure = spec->kernel->histogram->measure;
    uint32_t levels = a->level_count;
    wide_count shared = 0;
    double value = 0;
    for (uint32_t level = 0; level < levels; level++) {
        wide_count here = overlap_at_level(measure, a, b, level);
        shared += here;
        if (measure == OVERLAP_TANIMOTO && here)
            value += overlap_tanimoto(here, (double)a->total / levels, (double)b->total / levels);
    }
    wide_count own_a = overlap_with_itself(measure, a), own_b = overlap_with_itself(measure, b);
    bool unit = measure == OVERLAP_TANIMOTO || spec->normalize;
    if (!shared)
        value = unit && !own_a && !own_b;
    else if (measure == OVERLAP_TANIMOTO)
        value /= levels;
    else
        value = unit ? fmin(overlap_cosine(shared, own_a, own_b), 1) : (double)shared;

    if (out->values) out->values[cell] = value;
    if (out->distances)
        out->distances[cell] =
            unit ? overlap_unit_distance(value) : sqrt(own_a + own_b - 2 * shared);
}

bool overlap_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                   work_context *context, failure *why) {
    const postings *index = pairs->index;
    overlap_row_function *score_row = SIMD_CHOSEN(overlap_row);
    for (size_t r = 0; r < pairs->row_count; r++) {
        const histogram *row = histogram_of(pairs->rows[r]);
        size_t first_cell = r * out->stride;
        bool indexed = index && postings_take(row);
        if (!context_continue(context, why)) return false;
        if (indexed) score_row(spec, row, index, out, first_cell);

        uint32_t left = indexed ? index->left_out_count : pairs->column_count;
        for (uint32_t i = 0; i < left; i++) {
            uint32_t c = indexed ? index->left_out[i] : i;
            if (pairs->upper_only && c < r) continue;
            if (!context_continue(context, why)) return false;
            score_pair(spec, row, histogram_of(pairs->columns[c]), out, first_cell + c);
        }
    }
    return true;
}
