#include "core/engines/mapping/costs/vectors.h"
#include "core/kernels/mapping.h"
#include "core/kernels/mapping_rule.h"

const kernel KERNEL_ST_MDKV = {
    .name = "st-mdkv",
    .summary = "The same as mdkv, with each label's counts standardized over the corpus.",
    .takes = TAKES_H | TAKES_SIGMA | TAKES_CALIBRATION,
    .features = &FEATURES_VECTORS,
    .score = mapping_score,
    .match = mapping_distances,
    .mapping = &(const mapping_rule){&COST_VECTORS},
    .index = vectors_index,
};
