/* Graphs that are made from another, for a framework to show to its base kernel. */
#pragma once

#include "core/graph/adjacency.h"

/* It borrows from its source. Its `dyads` are the source's, and serve only to look up `arcs`. */
typedef struct {
    adjacency graph;
    const uint32_t *source_vertex; /* by vertex; NULL where the vertices are the source's */
    void *allocation;
} derived_graph;

/* These take no more memory than the source does. They return false when it runs out, and the
 * result goes to derived_free either way. */

/* The same graph with these codes as its labels. Vertices of one code must share their old label,
 * whose text the new one keeps. */
bool derived_relabeled(const adjacency *source, const uint64_t *codes, derived_graph *self);

/* The subgraph that is induced by the vertices whose rank is at least `least`. */
bool derived_subgraph(const adjacency *source, const uint32_t *ranks, uint32_t least,
                      derived_graph *self);

static inline void derived_free(derived_graph *self) { free(self->allocation); }
