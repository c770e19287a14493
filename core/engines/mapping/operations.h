/* The engine of the mapping distance kernels (Kataoka, Shiotsuki and Inokuchi, 2017). Such a kernel
 * names a cost, and gets every operation from here: see core/kernels/mdkv.c. */
#pragma once

#include "core/engines/mapping/parameters.h"

/* The second is for COST_ATTRIBUTED, whose points cannot be indexed. */
extern const kernel_operations MAPPING_OPERATIONS, ATTRIBUTED_OPERATIONS;

/* The parameters that every such kernel takes after its sigma and its form. */
#define MAPPING_PARAMETERS &PARAMETER_NORMALIZE, &PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION

/* The members of a descriptor that make it such a kernel, from those of its definition. */
#define MAPPING_KERNEL(table, ...)                                                                 \
    .family = "assignment", .operations = &(table), .definition = &(const mapping_definition) {    \
        __VA_ARGS__                                                                                \
    }

/* The operations that have files of their own. */
extern const kernel_bounds MAPPING_BOUNDS;       /* in bounds/filters.c */
extern const kernel_bounds ATTRIBUTED_BOUNDS;    /* in bounds/attributed.c */
extern const sketch_operations MAPPING_SKETCHES; /* in sketches.c */

/* This one serves any kernel with a `mapping_definition` that names its sigma. If the kernel takes
 * PARAMETER_SCALER, its features must start with those of COST_ATTRIBUTED. */
bool mapping_fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why);

bool mapping_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                     explanation *out, work_context *context, failure *why);
