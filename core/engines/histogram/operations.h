/* The engine of the histogram kernels. Such a kernel says only what to count, and gets every
 * operation from here: see core/kernels/wl.c. */
#pragma once

#include "core/engines/histogram/histogram.h"

extern const kernel_operations HISTOGRAM_OPERATIONS;

/* The parameters that the engine reads, which end every histogram kernel's list. */
#define HISTOGRAM_PARAMETERS &PARAMETER_NORMALIZE, &PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION

/* The members of a descriptor that make it a histogram kernel, from those of its definition. */
#define HISTOGRAM_KERNEL(...)                                                                      \
    .family = "histogram", .operations = &HISTOGRAM_OPERATIONS,                                    \
    .definition = &(const histogram_definition) {                                                  \
        __VA_ARGS__                                                                                \
    }

/* In explain.c. */
bool histogram_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                       explanation *out, work_context *context, failure *why);
