/* A dyad is a pair of vertices with all that joins them: an edge, one arc, or two opposite arcs.
 * An edge is the same dyad as two equal arcs, and a loop is its own opposite. */
#pragma once

#include "core/base/names.h"
#include "core/graph/graph.h"

#define NO_ARC UINT32_MAX

/* Arc 0 runs from ends[0] to ends[1], and arc 1 runs back. */
typedef struct {
    uint32_t ends[2];
    uint32_t label;         /* that of the two arcs together */
    uint32_t arc_labels[2]; /* or NO_ARC */
    double arc_weights[2];  /* 0 where there is no arc */
} dyad;

/* Where a pair is listed under several labels, their set is a label too. Its text is theirs, sorted
 * and joined by the control character "unit separator". */
typedef struct {
    dyad *items; /* the graph's `edge_count` of them */
    const char **labels;
    uint32_t label_count;
    names sets; /* holds the texts of `labels`, if any pair is listed twice */
} dyad_list;

/* Without `direction`, every dyad is an edge: equal opposite arcs count once, and unequal ones add
 * their weights. Texts may point into the graph. False when memory runs out. Free it either way. */
bool dyads_of(const graph *source, const graph_contents *contents, bool direction, dyad_list *out);
void dyads_free(dyad_list *self);
