/* A vertex's star: its own label, and how many of its neighbours carry each label. */
#pragma once

#include "core/features/points.h"

extern const feature_type FEATURES_STARS;

/* The axes of the table. Labels are positions in census_of(features). */
enum {
    STAR_DEGREE,
    STAR_ROOT,   /* the vertex's own label */
    STAR_LEAVES, /* plus a label: the neighbours that carry it */
};

/* Every vertex's star, ranked. The caller frees `stars` whether or not this succeeds. */
bool stars_list(const adjacency *source, point_list *stars, work_context *context, failure *why);
