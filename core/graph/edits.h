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
 * and `v` of the second. An edge uses both entries of one of them. */
typedef struct {
    enum { DELETE_EDGE, DELETE_VERTEX, RELABEL_VERTEX, INSERT_VERTEX, INSERT_EDGE } kind;
    uint32_t u[2], v[2];
} edit_operation;
