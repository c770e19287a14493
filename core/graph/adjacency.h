/* A graph as the kernels see it: neighbour sets, and labels reduced to 64-bit codes. */
#pragma once

#include "core/graph/dyads.h"

/* A code comes from the label's bytes alone, so it is the same in every corpus and process. An edge
 * label never has the code of the vertex label that is spelled the same. */
uint64_t label_code(const char *text, bool of_edge);

typedef struct {
    uint64_t code;
    const char *text;
    bool of_edge;
} coded_label;

/* Which of a graph's parts to show. The rest look as if the graph did not have them. */
typedef struct {
    enum {
        EDGE_LABELS_IGNORED,
        EDGE_LABELS_AS_VERTICES, /* dyad d becomes a vertex between its ends, after the graph's own
                                  */
        EDGE_LABELS_NATIVE,
    } edge_labels;
    bool direction, weights, measurements;
} graph_parts;

/* An edge's type, seen from one end, is a code for the labels of the arc that leaves that end and
 * of the arc that arrives there. It is 0 for a plain edge, with no label and no direction. Its
 * lowest bits are these flags. */
enum { PLAIN_EDGE = 0, EDGE_HAS_NO_ARC_OUT = 1, EDGE_HAS_NO_ARC_IN = 2, EDGE_HAS_LABEL = 4 };

/* One of those two arcs, as the type sees it. */
typedef struct {
    const char *label; /* "" if it has none, and NULL if there is no such arc */
    bool partial;      /* the edge has become a vertex, and this is only part of that one's label */
} shown_arc;

uint64_t edge_type_of(shown_arc leaving, shown_arc arriving);

typedef struct {
    uint32_t vertex_count, label_count;
    coded_label *labels; /* those that occur, by ascending code */
    uint32_t *label_of;  /* positions in `labels` */

    /* N(v) is neighbours[first[v]] up to neighbours[first[v + 1]], whichever way the arcs run. A
     * loop puts v in it once. Each position in `neighbours` is called a half-edge. */
    uint32_t *first, *neighbours;

    uint64_t *edge_types; /* by half-edge; NULL when all are plain */

    /* By half-edge, the arc that leaves its vertex, as 2 * dyad + arc. NULL when the edges are all
     * plain and not `weighted`. */
    uint32_t *arcs;
    dyad_list dyads;
    bool weighted, shows_edge_labels, subdivided;

    uint32_t measurement_count; /* numbers a vertex */
    double *measurements;       /* zeros for a vertex that stands for an edge */
} adjacency;

/* Texts may point into the graph, which must outlive the result. */
bool adjacency_of(const graph *source, graph_parts parts, adjacency *self, failure *why);
void adjacency_free(adjacency *self);

/* At least what adjacency_of() holds at once, and a few words a vertex for whoever uses the result.
 */
size_t adjacency_size(const graph *source, graph_parts parts);

static inline uint32_t adjacency_degree(const adjacency *self, uint32_t vertex) {
    return self->first[vertex + 1] - self->first[vertex];
}

static inline uint64_t adjacency_code(const adjacency *self, uint32_t vertex) {
    return self->labels[self->label_of[vertex]].code;
}

static inline uint64_t adjacency_type(const adjacency *self, uint32_t half_edge) {
    return self->edge_types ? self->edge_types[half_edge] : PLAIN_EDGE;
}

/* The arc that leaves the half-edge's vertex, or that arrives there. Its text is the adjacency's.
 */
shown_arc adjacency_arc(const adjacency *self, uint32_t half_edge, bool arriving);

/* The weight of the arc that leaves the half-edge's vertex, or that arrives there. It is 0 if there
 * is no such arc. */
static inline double adjacency_weight(const adjacency *self, uint32_t half_edge, bool arriving) {
    if (!self->weighted)
        return !(adjacency_type(self, half_edge) &
                 (arriving ? EDGE_HAS_NO_ARC_IN : EDGE_HAS_NO_ARC_OUT));
    uint32_t arc = self->arcs[half_edge] ^ arriving;
    return self->dyads.items[arc / 2].arc_weights[arc % 2];
}
