/* A lower bound on the Euclidean mapping distance that needs no sorting, and allows any sign.
 *
 * The query cuts each axis into slabs. A gap |x - y| is the sum of its parts within each slab, and
 * however the vertices are matched, the parts within one slab add up to at least the gap between
 * the two graphs' totals in that slab. That bounds each axis's total of gaps. By the triangle
 * inequality, the distance is at least the length of the vector of those totals.
 *
 * The vectors are aggregated afresh, a group of axes at a time, in plain arrays and in any order.
 */
#pragma once

#include "core/engines/mapping/costs/aggregation.h"
#include "core/simd/simd.h"

enum {
    SLAB_CUTS = 5,
    GROUP_AXES = 8,
    MOST_SLAB_GROUPS = 32, /* the axes beyond are left out, which keeps the bound true */
};

/* One level of a group of axes. */
typedef struct {
    /* Each axis's sum over the vertices; then for each cut c, the sum of max(x, c) - max(0, c). A
     * dummy adds 0 to all of them, and each slab's total is the difference of two. */
    double sums[SLAB_CUTS + 1][GROUP_AXES];

    /* No coordinate is larger in size. Above MAX_COORDINATE the sums mean nothing. */
    double extent;
} group_sums;

typedef struct {
    double cuts[SLAB_CUTS][GROUP_AXES]; /* ascending on each axis */
    group_sums own;
} query_group;

typedef struct {
    label_histogram histogram;
    uint32_t level_count;
    query_group *groups; /* for each group: each level in turn */
} slab_query;

static inline uint32_t slab_group_count(const label_histogram *histogram) {
    return MIN(howmany(histogram->label_count, GROUP_AXES), MOST_SLAB_GROUPS);
}

/* Fills the query's `groups` from its graph. False when memory runs out. */
typedef bool slab_preparer(slab_query *self, const vector_graph *own);
SIMD_DECLARE(slab_preparer, slabs_prepare);

/* Writes a bound for each level, which is 0 if memory runs out. */
typedef void slab_bounder(const slab_query *self, const vector_graph *other, double *bounds);
SIMD_DECLARE(slab_bounder, slabs_bound);
