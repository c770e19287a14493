/* The engine of the histogram kernels. Such a kernel says only what to count, and gets every
 * operation from here: see core/kernels/wl.c. */
#pragma once

#include "core/engines/histogram/histogram.h"
#include "core/engines/histogram/parameters.h"

/* These differ in their index. Postings score a whole block at once, but take more memory than the
 * histograms. Signatures take under a byte a key, and serve only to bound a search. */
extern const kernel_operations HISTOGRAM_OPERATIONS, SIGNATURE_OPERATIONS;

/* The parameters that the engine reads, which end every histogram kernel's list. */
#define HISTOGRAM_PARAMETERS HISTOGRAM_PARAMETERS_WITH(&PARAMETER_RARITY)
#define HISTOGRAM_PARAMETERS_WITH(rarity_switch)                                                   \
    &PARAMETER_NORMALIZE, &PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION, &PARAMETER_SIMILARITY,     \
        rarity_switch, &PARAMETER_RARITY_WEIGHTS

/* The members of a descriptor that make it a histogram kernel, from those of its definition. */
#define HISTOGRAM_KERNEL(...)                                                                      \
    .family = "histogram", .operations = &HISTOGRAM_OPERATIONS,                                    \
    .definition = &(const histogram_definition) {                                                  \
        __VA_ARGS__                                                                                \
    }

/* In score.c. A tile's index, if it has one, must be postings. */
bool histogram_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                     work_context *context, failure *why);

extern const sketch_operations HISTOGRAM_SKETCHES; /* in sketches.c */

/* In explain.c. */
bool histogram_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                       explanation *out, work_context *context, failure *why);
