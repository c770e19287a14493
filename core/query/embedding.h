/* Places graphs in a few dimensions, so that each lies beside those that are most like it.
 *
 * Scaling alone keeps the greatest distances best, and under many kernels those say little more
 * than that two graphs differ in size. So here scaling gives only the start. Each graph is then
 * drawn towards its near neighbours and pushed from graphs taken at random, as in LargeVis (Tang et
 * al., 2016) and UMAP (McInnes et al., 2018). Only the neighbours' ranks count, so no kernel's
 * scale matters. The work is linear in the number of graphs. */
#pragma once

#include "core/query/scaling.h"

/* As scaling_of, which it equals for a handful of graphs. The result is the same at any number of
 * threads. */
bool embedding_of(const kernel_spec *spec, const graph_list *graphs, const graph_list *landmarks,
                  size_t dimensions, embedding *result, work_context *context, failure *why);
