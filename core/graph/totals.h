/* Totals over some graphs. Starts as {0}. */
#pragma once

#include "core/graph/graph.h"

typedef struct {
    uint64_t graphs, vertices, edges;
    uint64_t graphs_with_numbers; /* those that have weights or measurements */
    uint32_t most_vertices;
    uint32_t flags; /* every GRAPH_ flag that any of them has */
} graph_totals;

static inline void graph_totals_merge(graph_totals *self, const graph_totals *other) {
    self->graphs += other->graphs;
    self->vertices += other->vertices;
    self->edges += other->edges;
    self->graphs_with_numbers += other->graphs_with_numbers;
    self->most_vertices = MAX(self->most_vertices, other->most_vertices);
    self->flags |= other->flags;
}

static inline void graph_totals_add(graph_totals *self, const graph *one) {
    bool has_numbers = one->flags & (GRAPH_HAS_WEIGHTS | GRAPH_HAS_MEASUREMENTS);
    graph_totals_merge(self, &(graph_totals){1, one->vertex_count, one->edge_count, has_numbers,
                                             one->vertex_count, one->flags});
}
