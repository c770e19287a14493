/* A similarity self-join: each graph's hits among the others, without a pass over all of them.
 *
 * The kernel gives each graph a sketch (kernel.h). Graphs whose prefixes have a token in common
 * (prefixes.h) form a bucket, and a k-d tree in each bucket finds the points within a graph's
 * radius. What is left goes through the kernel's later stages of bounds, and is then scored. */
#pragma once

#include "core/query/search.h"

typedef struct join join;

/* `*self` is NULL if searches would serve better: the kernel has no sketches for this cutoff, they
 * rule out too little, or the join would take too much memory. Borrows `terms`, under which some
 * graph must pass the mask. */
bool join_open(join **self, const search_terms *terms, work_context *context, failure *why);

/* Passes NULL through. */
void join_close(join *self);

/* As search_one does, for the graph at this position. The query says which positions to skip, the
 * graph's own among them, and how many graphs that leaves. Thread-safe. */
bool join_search(const join *self, size_t position, search_query query, search_result *result,
                 failure *why);
