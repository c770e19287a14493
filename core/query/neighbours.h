/* Near neighbours for every graph, at a bounded number of comparisons a graph.
 *
 * A random projection tree (Dasgupta and Freund, 2008) halves the graphs by their coordinates until
 * each leaf is small, and an exact search runs within each leaf. Neighbours that one tree parts
 * are seldom parted by another, so the best hits of two trees are kept. If all the graphs fit in
 * one leaf, the result is exact. */
#pragma once

#include "core/interface/graph_list.h"
#include "core/query/ranking.h"

enum { NEIGHBOUR_COUNT = 10 };

typedef hit neighbour_list[NEIGHBOUR_COUNT]; /* best first, ranked as a search ranks them */

/* Fills a list for each graph, of which there must be more than NEIGHBOUR_COUNT. `points` has
 * `dimensions` numbers a graph. `leaf_size` is raised to what a leaf needs to fill its lists. */
bool neighbours_find(const kernel_spec *spec, const graph_list *graphs, const double *points,
                     size_t dimensions, size_t leaf_size, neighbour_list *lists,
                     work_context *context, failure *why);
