/* Turns the edges that a file gives into the edges that a graph lists. */
#pragma once

#include "core/base/buffer.h"
#include "core/graph/graph.h"

typedef struct {
    graph_edge edge;
    bool is_arc;
    double weight;
} given_edge;

/* What to make of two opposite arcs with equal labels and weights. Some formats have no other way
 * to write an undirected edge. */
typedef enum {
    OPPOSITE_ARCS_KEPT,
    OPPOSITE_ARCS_JOINED_IF_ALL, /* they are one edge, provided that every arc has its opposite */
    OPPOSITE_ARCS_JOINED,        /* they are one edge, and the other arcs become edges too */
} opposite_arcs;

typedef struct {
    size_t pair_count; /* distinct unordered pairs */
    size_t repeats;    /* edges that repeated the ends of an earlier one, opposite arcs aside */
    size_t lone_arcs;  /* arcs with no equal opposite; not counted under OPPOSITE_ARCS_KEPT */
    bool directed;
} merge_outcome;

/* Rewrites `edges`, a buffer of given_edge, in expected linear time:
 *
 * - If any is an arc, each undirected edge becomes two arcs.
 * - Those with the same ends (in order, for arcs) and the same label become one, in the place of
 * the first. If `weighted`, their weights add up.
 * - Opposite arcs are joined as `rule` says.
 *
 * False when memory runs out. */
bool merge_edges(buffer *edges, bool weighted, opposite_arcs rule, merge_outcome *outcome);
