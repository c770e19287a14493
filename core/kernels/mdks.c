/* MDKS: the mapping distance between the vertices' stars. */
#include "core/engines/mapping/costs/stars.h"
#include "core/engines/mapping/operations.h"

const kernel KERNEL_MDKS = {
    .name = "mdks",
    .summary = "Mapping distance between stars: each vertex with its neighbours' labels.",
    .features_name = "stars-2",
    .parameters = {MAPPING_PARAMETERS},
    MAPPING_KERNEL(&COST_STARS, .bounds_edits = true),
};
