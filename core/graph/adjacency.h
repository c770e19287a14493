/* A graph as the kernels see it: neighbour sets, and labels reduced to 64-bit codes. */
#pragma once

#include "core/graph/graph.h"

/* A code comes from the label's bytes alone, so it is the same in every corpus and process. An edge
 * label never has the code of the vertex label that is spelled the same. */
uint64_t label_code(const char *text, bool of_edge);

typedef struct {
    uint64_t code;
    const char *text; /* points into the graph */
    bool of_edge;
} coded_label;

typedef struct {
    uint32_t vertex_count, label_count;
    coded_label *labels; /* those that occur, by ascending code */
    uint32_t *label_of;  /* positions in `labels` */

    /* N(v) is neighbours[first[v]] up to neighbours[first[v + 1]]. A loop puts v in it once. */
    uint32_t *first, *neighbours;
} adjacency;

/* With `subdivide`, edge e of the graph's contents becomes vertex `vertex_count + e`, between its
 * two ends. The graph must then have no ambiguous edge. */
bool adjacency_of(const graph *source, bool subdivide, adjacency *self, failure *why);
void adjacency_free(adjacency *self);

/* At least what adjacency_of() holds at once, and a few words a vertex for whoever uses the result.
 */
static inline size_t adjacency_size(const graph *source) {
    return 96 * ((size_t)source->vertex_count + source->edge_count);
}

static inline uint32_t adjacency_degree(const adjacency *self, uint32_t vertex) {
    return self->first[vertex + 1] - self->first[vertex];
}

static inline uint64_t adjacency_code(const adjacency *self, uint32_t vertex) {
    return self->labels[self->label_of[vertex]].code;
}
