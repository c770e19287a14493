/* What the mapping distance kernels share: the step from each level's distance to one value. */
#pragma once

#include "core/kernels/kernel.h"

/* The value of a pair with these kernel_levels() distances. It never rises when one of them does,
 * so lower bounds on the distances give a ceiling on the value. */
double mapping_value(const kernel_spec *spec, const double *distances);

/* The `score` of any kernel that has a `match`. */
bool mapping_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                   work_context *context, failure *why);

/* The rest of their descriptors. */
extern const feature_type FEATURES_STARS, FEATURES_VECTORS;
bool mapping_distances(const kernel_spec *spec, const tile *pairs, double *distances,
                       work_context *context, failure *why);
void *stars_index(const blob *const *features, uint32_t count, const feature_options *options);
void *vectors_index(const blob *const *features, uint32_t count, const feature_options *options);
