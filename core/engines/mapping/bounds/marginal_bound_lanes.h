/* The second stage: the cheapest matching on each axis alone, from two sorted marginals. A cost's
 * *_lanes.c includes this, and combines the axes' bounds. */
#pragma once

#include <math.h>

#include "core/engines/mapping/bounds/query.h"
#include "core/simd/lanes.h"

typedef float float_group __attribute__((vector_size(MARGINAL_GROUP * sizeof(float))));
typedef int32_t integer_group __attribute__((vector_size(sizeof(float_group))));

typedef enum { WHOLE_VALUES, ABOVE_MEAN, BELOW_MEAN } value_part;

/* The sum of the gaps between one part of their values and of ours, moved `shift` places on. */
LANES_INLINE float paired_gaps(const query_marginal *ours, const marginal *theirs, int64_t shift,
                               value_part part) {
    float_group sums = {0}, mean = sums + ours->mean;
    for (int64_t first = 0; first < theirs->size; first += MARGINAL_GROUP) {
        const uint8_t *at = theirs->steps + first;
        integer_group steps = {at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7]};
        float_group both[2] = {__builtin_convertvector(steps, float_group) * theirs->step};
        memcpy(&both[1], ours->values + MIN(MAX(first - shift, -MARGINAL_GROUP), ours->size),
               sizeof(float_group));
        for (int side = 0; part != WHOLE_VALUES && side < 2; side++) {
            integer_group kept = part == ABOVE_MEAN ? both[side] > mean : both[side] < mean;
            both[side] =
                (float_group)(((integer_group)both[side] & kept) | ((integer_group)mean & ~kept));
        }
        sums += (float_group)((integer_group)(both[0] - both[1]) & INT32_MAX);
    }
    sums += __builtin_shufflevector(sums, sums, 4, 5, 6, 7, 0, 1, 2, 3);
    sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1, 6, 7, 4, 5);
    return sums[0] + sums[1];
}

/* The sum of our values' parts up to the mean, from a position that may be before the first. */
static inline double below_from(const query_marginal *ours, int64_t position) {
    return position < 0 ? ours->below[0] - (double)position * ours->mean
                        : ours->below[MIN(position, ours->size)];
}

/* A lower bound on the cheapest matching of one axis. The other graph has `extra` more vertices, or
 * fewer, and the dummies lie at the mean. A gap |x - y| is the gap between max(x, mean) and
 * max(y, mean) plus that between the two minima. In sorted order the dummies sit among the values
 * at the mean, so the maxima pair off from the largest down, and the minima from the smallest up.
 */
LANES_INLINE double bound_axis(const query_marginal *ours, const marginal *theirs, int64_t extra) {
    double cost = ours->above[MIN(theirs->size, ours->size)], scale = ours->above[0];
    if (ours->mean == 0) {
        cost += paired_gaps(ours, theirs, 0, WHOLE_VALUES);
    } else {
        cost += paired_gaps(ours, theirs, 0, ABOVE_MEAN) +
                paired_gaps(ours, theirs, extra, BELOW_MEAN) +
                below_from(ours, theirs->size - extra);
        if (extra < 0)
            cost += (double)-extra * ours->mean - (ours->below[0] - below_from(ours, -extra));
        scale += ours->below[0] + (double)llabs(extra) * ours->mean;
    }
    /* Rounding to bytes moved the cost by at most the two errors. The last two terms cover rounding
     * to floats, and adding them up. */
    cost -= ours->error + theirs->error + 1e-6 * scale + 1e-8 * theirs->size * cost;
    return MAX(cost, 0) * ours->weight;
}

/* The same for a label that only the other graph has: the gap between the two sums. */
static inline double bound_unshared_axis(const label_moments *label, uint32_t level,
                                         const marginal *theirs, int64_t extra) {
    uint64_t steps = 0;
    for (uint32_t i = 0; i < theirs->size; i++) steps += theirs->steps[i];
    double sum = (double)steps * theirs->step;
    double cost =
        fabs(sum - (double)extra * marginal_cap(label->mean[level])) - theirs->error - 1e-6 * sum;
    return MAX(cost, 0) / label->deviation[level];
}

typedef struct {
    double sum, square; /* of the labels' bounds, and of their squares */
    double lengths;     /* the bound for the points' lengths; 0 under a standardizer */
} axis_bounds;

/* Reads the marginals of one table, and moves past them. */
static inline axis_bounds bound_axes(const prepared_query *self, const label_histogram *histogram,
                                     uint32_t table, const char **stored) {
    const label_histogram *own = &self->histogram;
    const query_marginal *marginals = self->marginals + (size_t)table * (own->label_count + 1);
    int64_t extra = (int64_t)histogram->vertex_count - own->vertex_count;
    axis_bounds bounds = {0};
    for (uint32_t i = 0, j = 0; i < own->label_count || j < histogram->label_count;) {
        bool ours = j == histogram->label_count ||
                    (i < own->label_count && own->codes[i] <= histogram->codes[j]);
        bool theirs = !ours || (j < histogram->label_count && own->codes[i] == histogram->codes[j]);
        marginal other = theirs ? marginal_next(stored) : (marginal){0};
        double bound = ours ? bound_axis(&marginals[i], &other, extra)
                            : bound_unshared_axis(
                                  standardizer_find(self->model.standardizer, histogram->codes[j]),
                                  table + self->model.cost->first_table_level, &other, extra);
        bounds.sum += bound;
        bounds.square += bound * bound;
        i += ours;
        j += theirs;
    }
    marginal lengths = marginal_next(stored);
    if (!self->model.standardizer)
        bounds.lengths = bound_axis(&marginals[own->label_count], &lengths, 0);
    return bounds;
}
