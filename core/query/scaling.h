/* Places graphs in a few dimensions, so that distances there follow the kernel's.
 *
 * This is classical scaling of a few landmarks, after which each graph is placed by its distances
 * to them (de Silva and Tenenbaum, 2004), so the work is linear in the number of graphs. With a
 * histogram kernel and every graph a landmark, it is exactly kernel PCA. */
#pragma once

#include "core/interface/graph_list.h"

enum { MOST_DIMENSIONS = 16, MOST_LANDMARKS = 512 };

typedef struct {
    double *points; /* `dimensions` numbers a graph; to free() */

    /* Each axis's share of the landmarks' spread. An axis that they don't span is all 0. */
    double explained[MOST_DIMENSIONS];
} embedding;

/* There must be a landmark unless there are no graphs. The points stay claimed in `context`. */
bool scaling_of(const kernel_spec *spec, const graph_list *graphs, const graph_list *landmarks,
                size_t dimensions, embedding *result, work_context *context, failure *why);
