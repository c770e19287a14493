/* A set of graphs that grows one at a time, and that tells how near another graph is to it. */
#pragma once

#include "core/interface/graph_list.h"

typedef struct {
    const kernel_spec *spec;
    work_context *context;
    graph_list graphs; /* copies, in memory */
    void *index;       /* the kernel's growing index, or NULL */
} picked_set;

/* For up to `most` graphs. Close it whether this succeeds or not. */
bool picked_set_open(picked_set *self, const kernel_spec *spec, size_t most, work_context *context,
                     failure *why);
void picked_set_close(picked_set *self);

/* After a failure the set can only be closed. */
bool picked_set_add(picked_set *self, const graph_list *source, size_t position, failure *why);

/* `*nearest` is one graph's best score with the members before number `first`, and becomes its best
 * with all. Any number of threads may call this between additions. */
bool picked_set_raise_nearest(const picked_set *self, block_slice subject, size_t first,
                              pair_score *nearest, failure *why);
