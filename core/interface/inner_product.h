/* The score of a kernel that is an inner product of real features. */
#pragma once

#include <float.h>
#include <math.h>

#include "core/interface/kernel.h"

/* From a pair's product and each graph's product with itself, none of which is above 1e300. Graphs
 * without features are alike, and unlike all others. */
static inline pair_score inner_product_score(double shared, double own_a, double own_b,
                                             bool normalize) {
    if (!normalize) return (pair_score){shared, sqrt(MAX(own_a + own_b - 2 * shared, 0))};
    double value = own_a == own_b;
    /* A graph scores exactly 1 against itself, which the product of two roots would not give. */
    if (own_a > 0 && own_b > 0)
        value = shared / (own_a == own_b ? own_a : sqrt(own_a) * sqrt(own_b));
    value = fabs(value) < DBL_MIN ? 0 : MAX(MIN(value, 1), -1);
    return (pair_score){value, sqrt(2 - 2 * value)};
}

/* Sums round in a way that depends on which graph is first. Letting their features decide gives a
 * pair the same bits either way round. */
static inline bool inner_product_in_order(span a, span b) {
    return a.size != b.size ? a.size < b.size : memcmp(a.data, b.data, a.size) <= 0;
}
