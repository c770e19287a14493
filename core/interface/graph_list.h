/* An ordered list of graphs with their features: the rows or the columns of a query.
 *
 * A list pins its blocks, so it stays as it is whatever happens to the corpus that it came from.
 * Starts as {0}, and is {0} after a failure. Once built, any number of threads may read it. The
 * blocks that these functions make stay claimed in `context`. */
#pragma once

#include "core/interface/kernel.h"

typedef struct {
    const feature_block *block;
    size_t start; /* the position of its first graph in the list */
} graph_list_part;

struct graph_list {
    graph_list_part *parts;
    size_t part_count, count;
};

/* Extracts features, in parallel, as kernel_extract_block does. */
bool graph_list_extract(const kernel_spec *spec, const graph_entry *entries, const bool *wanted,
                        size_t count, graph_list *self, work_context *context, failure *why);

/* Takes a reference to each block. */
bool graph_list_of_blocks(const feature_block *const *blocks, size_t count, graph_list *self,
                          failure *why);

/* Those of the source's graphs that have features and, unless it is NULL, are `chosen`. */
bool graph_list_subset(const graph_list *source, const bool *chosen, graph_list *self,
                       work_context *context, failure *why);

/* Up to `count` of the source's graphs, in their order, with every such choice equally likely. */
bool graph_list_sample(const graph_list *source, size_t count, uint64_t seed, graph_list *self,
                       work_context *context, failure *why);

/* Gives each block its index, in parallel, as kernel_index_block does. */
bool graph_list_index(const graph_list *self, const kernel_spec *spec, work_context *context,
                      failure *why);

bool graph_list_copy(const graph_list *source, graph_list *self, failure *why);
void graph_list_free(graph_list *self);

/* Up to `most` graphs from this position on: as many as lie in one block. O(log parts). */
block_slice graph_list_slice(const graph_list *self, size_t position, size_t most);

static inline graph_entry graph_list_at(const graph_list *self, size_t position) {
    block_slice one = graph_list_slice(self, position, 1);
    return block_entry(one.block, one.first);
}

/* For a list that lacks no graph's features. */
static inline span graph_list_features(const graph_list *self, size_t position) {
    return slice_features(graph_list_slice(self, position, 1), 0);
}

/* Whether both list the very same graphs. */
bool graph_list_equal(const graph_list *a, const graph_list *b);

/* The mean of kernel_vertex_count over a sample, plus 1. */
double graph_list_typical_size(const graph_list *self, const kernel_spec *spec);
