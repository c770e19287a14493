/* Butina's clustering (1999). Two graphs are neighbours if their value reaches a threshold. Graphs
 * are taken in order of how many neighbours they have, and each that is still free becomes the
 * centroid of a cluster, with all its free neighbours. Memory is linear in the number of graphs. */
#pragma once

#include "core/interface/graph_list.h"

/* Positions in the list of graphs. Starts as {0}. */
typedef struct {
    uint32_t *members; /* cluster after cluster: the centroid, and then the others in order */
    uint32_t *ends;    /* where each cluster ends in `members` */
    size_t count;
} clustering;

/* Of graphs with as many neighbours the later comes first, as in RDKit. The result stays claimed in
 * `context`; free it whether this succeeds or not. */
bool clustering_of(const kernel_spec *spec, const graph_list *graphs, double min_value,
                   clustering *result, work_context *context, failure *why);
void clustering_free(clustering *self);
