#include "core/engines/histogram/similarity.h"

#include <math.h>

static wide_count weigh_entries(similarity rule, const histogram *counts, uint32_t begin,
                                uint32_t end) {
    wide_count sum = 0;
    for (uint32_t i = begin; i < end; i++) {
        uint64_t weighted = similarity_weighted_count(rule, counts, i);
        sum += similarity_term(rule.measure, weighted, weighted);
    }
    return sum;
}

wide_count similarity_with_itself(similarity rule, const histogram *counts) {
    if (rule.weights) return weigh_entries(rule, counts, 0, counts->entry_count);
    return rule.measure == SIMILARITY_DOT_PRODUCT ? histogram_square(counts) : counts->total;
}

double similarity_level_with_itself(similarity rule, const histogram *counts, uint32_t level) {
    if (!rule.weights) return (double)counts->total / counts->level_count;
    return (double)weigh_entries(rule, counts, histogram_level_start(counts, level),
                                 histogram_level_start(counts, level + 1));
}

/* Galloping search (Bentley and Yao, 1976): the first entry from `from` up to `end` whose key is
 * not below `key`, in time logarithmic in how far that is. */
static uint32_t gallop(const histogram *counts, uint32_t from, uint32_t end, uint64_t key) {
    uint32_t step = 1;
    for (; step < end - from && histogram_key(counts, from + step) < key; step *= 2) from += step;
    for (; step; step /= 2)
        if (step <= end - from && histogram_key(counts, from + step - 1) < key) from += step;
    return from;
}

/* Its time follows the smaller histogram. */
static wide_count sum_level(similarity rule, const histogram *a, const histogram *b,
                            uint32_t level) {
    if (a->entry_count > b->entry_count) return sum_level(rule, b, a, level);
    uint32_t i = histogram_level_start(a, level), a_end = histogram_level_start(a, level + 1);
    uint32_t j = histogram_level_start(b, level), b_end = histogram_level_start(b, level + 1);
    wide_count sum = 0;
    for (; i < a_end && (j = gallop(b, j, b_end, histogram_key(a, i))) < b_end; i++)
        if (histogram_key(b, j) == histogram_key(a, i))
            sum += similarity_term(rule.measure, similarity_weighted_count(rule, a, i),
                                   similarity_weighted_count(rule, b, j));
    return sum;
}

pair_score similarity_of_pair(similarity rule, const histogram *a, wide_count own_a,
                              const histogram *b) {
    uint32_t levels = a->level_count;
    wide_count shared = 0, own_b = similarity_with_itself(rule, b);
    double value = 0;
    for (uint32_t level = 0; level < levels; level++) {
        wide_count here = sum_level(rule, a, b, level);
        shared += here;
        if (rule.measure == SIMILARITY_TANIMOTO && here)
            value += similarity_tanimoto(here, similarity_level_with_itself(rule, a, level),
                                         similarity_level_with_itself(rule, b, level));
    }
    if (!shared)
        value = rule.unit && !own_a && !own_b;
    else if (rule.measure == SIMILARITY_TANIMOTO)
        value /= levels;
    else
        value = fmin(similarity_value(rule, shared, own_a, own_b), rule.unit ? 1 : INFINITY);

    return (pair_score){value, rule.unit ? similarity_unit_distance(value)
                                         : sqrt(own_a + own_b - 2 * shared)};
}
