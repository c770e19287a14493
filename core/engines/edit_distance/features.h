/* A graph as the edit distance reads it. Its features are the whole graph, with labels and edge
 * types numbered, and with its interchangeable vertices marked. */
#pragma once

#include "core/base/buffer.h"
#include "core/graph/adjacency.h"

/* A vertex label or an edge type, and how many vertices or half-edges have it. */
typedef struct {
    uint64_t code, count;
} counted_code;

typedef struct {
    uint32_t first; /* its half-edges run from here up to the next vertex's */
    uint16_t label;

    /* Two vertices are twins if exchanging them leaves the graph as it is, as with the fluorines of
     * a CF3. Following this field visits all of a vertex's twins and comes back. */
    uint16_t next_twin;
} edit_vertex;

typedef struct {
    uint16_t from, to;
    uint32_t type, back_type; /* as seen from `from`, and from `to` */
} half_edge;

/* A view of the features. Loops are kept apart: they are not among the half-edges. */
typedef struct {
    uint32_t vertex_count, half_edge_count, loop_count, label_count, type_count;
    const counted_code *labels, *types; /* by ascending code */
    const edit_vertex *vertices;        /* and one more, to end the last */
    const half_edge *half_edges, *loops;
} edit_graph;

enum { EDIT_HEADER_WORDS = 6 };

static inline edit_graph edit_graph_of(span features) {
    const uint32_t *counts = (const void *)features.data;
    edit_graph self = {counts[0], counts[1], counts[2], counts[3], counts[4]};
    self.labels = (const void *)(counts + EDIT_HEADER_WORDS);
    self.types = self.labels + self.label_count;
    self.vertices = (const void *)(self.types + self.type_count);
    self.half_edges = (const void *)(self.vertices + self.vertex_count + 1);
    self.loops = self.half_edges + self.half_edge_count;
    return self;
}

static inline const half_edge *first_half_edge(const edit_graph *self, size_t vertex) {
    return self->half_edges + self->vertices[vertex].first;
}

#define EACH_HALF_EDGE(edge, owner, vertex)                                                        \
    for (const half_edge *(edge) = first_half_edge(owner, vertex),                                 \
                         *edge##_end = first_half_edge(owner, (size_t)(vertex) + 1);               \
         (edge) < edge##_end; (edge)++)

/* Fills an empty buffer. The graph has at most UINT16_MAX vertices. */
bool edit_features_extract(const adjacency *source, buffer *out, failure *why);
