/* What the mapping distance kernels share: the step from each level's distance to one value. */
#pragma once

#include "core/kernels/kernel.h"

/* The value of a pair with these kernel_levels() distances. It never rises when one of them does,
 * so lower bounds on the distances give a ceiling on the value. */
double mapping_value(const kernel_spec *spec, const double *distances);

/* The `score` of any kernel that has a `match`. */
bool mapping_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                   work_context *context, failure *why);
