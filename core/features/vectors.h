/* Label vectors: x_0(v) is the one-hot vector of v's label, and x_t(v) adds x_{t-1} over v and its
 * neighbours. Counts are exact up to 2^53 and rounded beyond, in a way that does not depend on how
 * the vertices are numbered. */
#pragma once

#include "core/features/points.h"

extern const feature_type FEATURES_VECTORS;

/* One of the levels 1..h, with an axis for each label of census_of(features). Level 0 is that
 * census itself. */
static inline point_table vectors_of(const blob *features, uint32_t level) {
    return point_table_of(features, level - 1);
}

/* Every vertex's vector at one level, ranked. The caller frees `vectors` whether or not this
 * succeeds. */
bool vectors_list(const adjacency *source, uint32_t level, point_list *vectors,
                  work_context *context, failure *why);
