#include "core/engines/mapping/costs/vectors.h"
#include "core/kernels/mapping.h"
#include "core/kernels/mapping_rule.h"

const kernel KERNEL_MDKV = {
    .name = "mdkv",
    .summary = "Mapping distance between vectors that count the labels within h steps.",
    .takes = TAKES_H | TAKES_SIGMA,
    .features = &FEATURES_VECTORS,
    .score = mapping_score,
    .match = mapping_distances,
    .mapping = &(const mapping_rule){&COST_VECTORS},
    .index = vectors_index,
};
