/* MDKS: the mapping distance between the vertices' stars. */
#include "core/engines/mapping/costs/stars.h"
#include "core/engines/mapping/operations.h"

const kernel KERNEL_MDKS = {
    .name = "mdks",
    .summary = "Mapping distance between stars: each vertex with its neighbours' labels.",
    .features_name = "stars-2",
    .parameters = {&PARAMETER_SIGMA, &PARAMETER_FORM, MAPPING_PARAMETERS},
    MAPPING_KERNEL(MAPPING_OPERATIONS, &COST_STARS, &PARAMETER_SIGMA, &PARAMETER_FORM,
                   .bounds_edits = true),
};
