/* The step from two histograms to a value. */
#pragma once

#include "core/engines/histogram/parameters.h"
#include "core/engines/histogram/postings.h"
#include "core/simd/simd.h"

static inline wide_count similarity_term(similarity_measure measure, uint64_t a, uint64_t b) {
    return measure == SIMILARITY_DOT_PRODUCT ? (wide_count)a * b : MIN(a, b);
}

static inline uint64_t similarity_weighted_count(similarity rule, const histogram *counts,
                                                 size_t entry) {
    return rarity_weigh(rule.weights, histogram_key(counts, entry), histogram_count(counts, entry));
}

/* A histogram's products or minima with itself, summed over all levels or over one. The second is
 * for kernels whose levels all have the same total count. */
wide_count similarity_with_itself(similarity rule, const histogram *counts);
double similarity_level_with_itself(similarity rule, const histogram *counts, uint32_t level);

/* Exact at any size: nothing is rounded until the sums are complete. `own_a` is `a` with itself. */
pair_score similarity_of_pair(similarity rule, const histogram *a, wide_count own_a,
                              const histogram *b);

/* Scores a histogram that postings_accept() against a whole block, without weights, into the cells
 * from `first_cell` on. The cells of the columns that the index left out get wrong numbers. */
typedef void similarity_row_function(similarity rule, const histogram *row, const postings *index,
                                     const tile_scores *out, size_t first_cell);
SIMD_DECLARE(similarity_row_function, similarity_row);

/* Single pairs, postings and row tables share these formulas, and so give the same bits. Both
 * graphs must have features. */

static inline double similarity_tanimoto(double shared, double size_a, double size_b) {
    return shared / (size_a + size_b - shared);
}

/* For the measures that sum over all levels at once. The root of a rounded square is exact, so a
 * graph scores exactly 1 against itself. */
static inline double similarity_value(similarity rule, double shared, double own_a, double own_b) {
    if (rule.measure == SIMILARITY_MINMAX) return similarity_tanimoto(shared, own_a, own_b);
    return rule.unit ? shared / __builtin_sqrt(own_a * own_b) : shared;
}

static inline double similarity_unit_distance(double value) {
    return __builtin_sqrt(2 - 2 * value);
}
