/* Counts a graph's connected induced subgraphs of 3, 4 or 5 vertices, by their shape. Labels,
 * direction and loops play no part. docs/histogram-kernels.md lists the shapes in their order. */
#pragma once

#include "core/base/context.h"
#include "core/graph/adjacency.h"

enum { MOST_GRAPHLETS = 21 };

/* Shapes that this size does not have get 0. The sum over the vertices of degree^(size - 1) bounds
 * every count, and must be below 2^62. */
bool graphlets_count(const adjacency *source, uint32_t size, uint64_t counts[static MOST_GRAPHLETS],
                     work_context *context, failure *why);
