/* The star cost of Zeng et al., "Comparing stars: on approximating graph edit distance", 2009. A
 * vertex's star is its own label, the root, and a multiset of leaves: each neighbour's label with
 * the type of the edge that leads there. There is one level. */
#pragma once

#include "core/engines/mapping/model.h"

extern const mapping_cost COST_STARS;

/* The axes of the table. Labels are positions in the graph's label histogram. */
enum {
    STAR_DEGREE,
    STAR_ROOT,
    STAR_LEAVES, /* plus a kind of leaf: how many the star has */
};

/* The cost of two stars, for any numeric type: from whether their roots differ, the sum over the
 * labels of the gaps between their numbers of leaves, and the gap between their degrees. A dummy
 * has no leaves, and a root like no other.
 *
 * It is linear, so a matching costs this of the three totals, and lower bounds on the totals give a
 * lower bound on the distance. */
#define STAR_COST(roots_differ, leaf_gaps, degree_gap)                                             \
    ((roots_differ) + 0.5F * (leaf_gaps) + 1.5F * (degree_gap))

SIMD_DECLARE(dense_matcher, stars_match_dense);
SIMD_DECLARE(sum_bounder, stars_bound_by_sums);
SIMD_DECLARE(marginal_bounder, stars_bound_by_marginals);
