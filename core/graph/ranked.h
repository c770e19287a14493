/* A simple undirected graph whose neighbour lists ascend, with the short cycles through each edge.
 *
 * A cycle is found from its highest vertex, through lower ones only. With the vertices numbered by
 * ascending degree, that takes the sum over the edges of the smaller degree of the two ends, so a
 * hub costs no more than its edges (Chiba and Nishizeki, 1985). */
#pragma once

#include "core/base/context.h"
#include "core/graph/adjacency.h"

typedef struct {
    uint32_t vertex_count, edge_count;
    uint64_t *edges; /* edge_pair()s, ascending */

    /* The neighbours of v are from first[v] up to first[v + 1], and are above v from upper[v] on.
     */
    uint32_t *first, *upper, *neighbours, *edge_of;

    /* From ranked_count_cycles. */
    uint64_t *vertex_triangles, *edge_triangles, *edge_squares, pentagons;

    /* Scratch, by vertex. All but `reached` is 0 between calls. */
    uint32_t *paths, *reached, *marks;
} ranked_graph;

/* Room for a graph of up to this size. False when memory runs out. Close it either way. */
bool ranked_open(ranked_graph *self, size_t vertices, size_t edges);
size_t ranked_size(size_t vertices, size_t edges);
static inline void ranked_close(ranked_graph *self) { free(self->edges); }

/* Copies a graph without its loops, and numbers its vertices by ascending degree. */
void ranked_copy(ranked_graph *self, const adjacency *source);

/* Lists the neighbours, once the counts and `edges` are set. */
void ranked_link(ranked_graph *self);

/* Counts in `paths` the paths of two edges from v to each lower vertex, whose middles are the
 * neighbours up to half-edge `end`. Lists those vertices in `reached`, and returns how many. */
uint32_t ranked_count_paths(const ranked_graph *self, uint32_t v, uint32_t end);

/* Counts the cycles of 3 and 4 edges, and those of 5 if asked to. They may have chords. */
bool ranked_count_cycles(ranked_graph *self, bool pentagons, work_context *context, failure *why);

static inline uint64_t ranked_degree(const ranked_graph *self, uint32_t v) {
    return self->first[v + 1] - self->first[v];
}

/* Sets the mark of each of v's neighbours. */
static inline void ranked_mark(const ranked_graph *self, uint32_t v, uint32_t mark) {
    for (uint32_t i = self->first[v]; i < self->first[v + 1]; i++)
        self->marks[self->neighbours[i]] = mark;
}
