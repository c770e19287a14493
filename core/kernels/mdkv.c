/* MDKV, the mapping distance between the vertices' label vectors, and its standardized form. */
#include "core/engines/mapping/costs/vectors.h"
#include "core/engines/mapping/operations.h"

const kernel KERNEL_MDKV = {
    .name = "mdkv",
    .summary = "Mapping distance between vectors that count the labels within h steps.",
    .features_name = "vectors-2",
    .parameters = {&PARAMETER_H, &PARAMETER_SIGMA, &PARAMETER_FORM, MAPPING_PARAMETERS},
    MAPPING_KERNEL(MAPPING_OPERATIONS, &COST_VECTORS, &PARAMETER_SIGMA, &PARAMETER_FORM),
};

const kernel KERNEL_ST_MDKV = {
    .name = "st-mdkv",
    .summary = "The same as mdkv, with each label's counts standardized over the corpus.",
    .features_name = "vectors-2",
    .parameters = {&PARAMETER_H, &PARAMETER_SIGMA, &PARAMETER_FORM, MAPPING_PARAMETERS,
                   &PARAMETER_STANDARDIZER},
    MAPPING_KERNEL(MAPPING_OPERATIONS, &COST_VECTORS, &PARAMETER_SIGMA, &PARAMETER_FORM),
};
