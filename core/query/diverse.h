/* MaxMin picking (Ashton et al., 2002): each pick is the graph that is least like the nearest of
 * those picked before it. Likeness is ranked as a search ranks it, by value and then by distance,
 * and the earlier graph wins a tie. It holds 24 bytes a graph, and the features of the picks. */
#pragma once

#include "core/interface/graph_list.h"

typedef struct {
    size_t position;

    /* With the nearest graph before it. Both numbers are infinite if there was none. */
    pair_score score;
} diverse_pick;

/* Appends a diverse_pick for each of `k` graphs, or for all if there are fewer. The graphs in
 * `unlike` count as picked already. The picks stay claimed in `context`. */
bool diverse_picks(const kernel_spec *spec, const graph_list *graphs, const graph_list *unlike,
                   size_t k, buffer *picks, work_context *context, failure *why);
