/* Mappings between two graphs' vertices, and the edits that they imply. */
#pragma once

#include <stdint.h>

#define MAPPED_DUMMY UINT32_MAX

/* Vertex `u` of the first graph goes to vertex `v` of the second. One of them may be a dummy. */
typedef struct {
    uint32_t u, v;
    double cost;
} mapped_pair;

/* One step of a path of edits from the first graph to the second. `u` names vertices of the first
 * and `v` of the second. An edge is all that joins two vertices, and relabeling it changes its
 * type: its label, its direction or both. */
typedef struct {
    enum {
        DELETE_EDGE,
        RELABEL_EDGE,
        DELETE_VERTEX,
        RELABEL_VERTEX,
        INSERT_VERTEX,
        INSERT_EDGE,
    } kind;
    uint32_t u[2], v[2]; /* a vertex uses the first entry, and an edge both */
    uint32_t
        half_edges[2]; /* an edge's, from u[0] in the first graph and from v[0] in the second */
} edit_operation;
