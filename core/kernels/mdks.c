#include "core/engines/mapping/costs/stars.h"
#include "core/kernels/mapping.h"
#include "core/kernels/mapping_rule.h"

const kernel KERNEL_MDKS = {
    .name = "mdks",
    .summary = "Mapping distance between stars: each vertex with its neighbours' labels.",
    .takes = TAKES_SIGMA,
    .features = &FEATURES_STARS,
    .score = mapping_score,
    .match = mapping_distances,
    .mapping = &(const mapping_rule){&COST_STARS, .bounds_edits = true},
    .index = stars_index,
};
