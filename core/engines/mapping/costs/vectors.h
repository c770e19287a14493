/* The Euclidean distance between the vectors of aggregation.h, where a dummy is the zero vector, or
 * the mean under a standardizer. */
#pragma once

#include <math.h>

#include "core/engines/mapping/model.h"

extern const mapping_cost COST_VECTORS;

/* The distance at level 0, which needs no solver. Its vectors are one-hot, so equal labels cost
 * nothing, different ones √2, and a dummy 1. */
static inline double one_hot_distance(const label_histogram *a, const label_histogram *b) {
    uint32_t smaller = MIN(a->vertex_count, b->vertex_count);
    return M_SQRT2 * (smaller - label_histogram_shared(a, b)) +
           (MAX(a->vertex_count, b->vertex_count) - smaller);
}

/* The members of a mapping_cost that compare points in this way, wherever the points come from. */
#define EUCLIDEAN_COST                                                                             \
    .histogram_distance = one_hot_distance, .norm = 2, .measure = vectors_measure,                 \
    .finish_costs = vectors_finish_costs, .match_dense = {SIMD_VERSIONS(vectors_match_dense)}

void vectors_measure(point_set *set, const point_space *space);
void vectors_finish_costs(const set_pair *pair, uint32_t point, double *sums, double *spare);
SIMD_DECLARE(dense_matcher, vectors_match_dense);
SIMD_DECLARE(sum_bounder, vectors_bound_by_sums);
SIMD_DECLARE(marginal_bounder, vectors_bound_by_marginals);
