/* The engine of the edit distance kernels: see core/kernels/ged.c and docs/edit-distance.md. */
#pragma once

#include "core/engines/edit_distance/parameters.h"

extern const kernel_operations EXACT_EDIT_OPERATIONS, UPPER_EDIT_OPERATIONS;

#define EDIT_PARAMETERS                                                                            \
    &PARAMETER_VERTEX_COST, &PARAMETER_VERTEX_LABEL_COST, &PARAMETER_EDGE_COST,                    \
        &PARAMETER_EDGE_LABEL_COST, &PARAMETER_EDIT_SIGMA, &PARAMETER_EDGE_LABELS,                 \
        &PARAMETER_DIRECTION

/* The members that such a kernel's descriptor has, besides its names and its operations. */
#define EDIT_DISTANCE_KERNEL                                                                       \
    .family = "edit distance", .features_name = "edit-graphs-1", .never_subdivides = true,         \
    .parameters = {EDIT_PARAMETERS}

/* The operations that have files of their own. */
extern const kernel_bounds EDIT_BOUNDS; /* in filters.c */
