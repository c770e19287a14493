/* How often each vertex of a graph occurs at each place on its shortest paths: the matrices M(v) of
 * Feragen et al., "Scalable kernels for graphs with continuous attributes", 2013. */
#pragma once

#include "core/base/claim.h"
#include "core/graph/adjacency.h"

/* A vertex's table counts the shortest paths of j arcs that reach it after i of them, in entry
 * j(j + 1)/2 + i. So a table for shorter paths is a prefix of one for longer paths. */
typedef struct {
    size_t entry_count; /* in each table: enough for the longest path that there is */
    double *tables;     /* by vertex; exact up to 2^53, and infinite or NaN if they overflow */
} occurrence_tables;

/* Counts every shortest path of up to `longest` arcs, the paths of one vertex among them. The
 * caller frees `tables`, even on failure, and they stay in `claim`. O(vertices · edges · longest).
 */
bool occurrences_count(const adjacency *source, uint32_t longest, occurrence_tables *self,
                       growing_claim *claim, failure *why);
