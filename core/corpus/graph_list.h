/* An ordered list of graphs with their features: the rows or the columns of a query.
 *
 * A list holds references to its blocks, so it stays as it is whatever happens to the corpus that
 * it came from. Starts as {0}. Once built, any number of threads may read it. */
#pragma once

#include "core/corpus/block.h"

typedef struct {
    const block *block;
    size_t start; /* the position of its first graph in the list */
} graph_list_part;

typedef struct {
    graph_list_part *parts;
    size_t part_count, count;
} graph_list;

/* A graph with its features, both borrowed. */
typedef struct {
    const graph *graph;
    const blob *features;
} graph_entry;

/* Extracts features, in parallel, for the items that have none. The kernel must admit those.
 * Their memory stays claimed in `context`. */
bool graph_list_of_items(const kernel_spec *spec, const graph_entry *items, size_t count,
                         graph_list *self, work_context *context, failure *why);

/* Takes a reference to each block. */
bool graph_list_of_blocks(const block *const *blocks, size_t count, graph_list *self, failure *why);

/* Those of the source's graphs for which `chosen` is true or, if it is NULL, that the kernel takes.
 */
bool graph_list_subset(const graph_list *source, const bool *chosen, graph_list *self,
                       failure *why);

bool graph_list_copy(const graph_list *source, graph_list *self, failure *why);
void graph_list_free(graph_list *self);

/* O(log parts). */
graph_entry graph_list_at(const graph_list *self, size_t position);

/* Arrays of `count` borrowed pointers, to free(); NULL when memory runs out. */
const graph **graph_list_graphs(const graph_list *self);
const blob **graph_list_features(const graph_list *self);

/* Whether both list the very same graphs. */
bool graph_list_equal(const graph_list *a, const graph_list *b);
