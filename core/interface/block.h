/* Features are all that a kernel needs to know of a graph to compare it: a run of bytes that holds
 * no pointers, and depends only on the graph and on the spec's feature key.
 *
 * A block holds the features of up to BLOCK_CAPACITY graphs in one contiguous run. It is immutable,
 * but for the index that is added at first use, and shared between threads by reference count.
 * Holding a reference pins it, whatever the cache evicts.
 *
 * A block that is paged out has only its graphs. graph_list.h reads their features on demand. */
#pragma once

#include "core/base/context.h"
#include "core/graph/graph.h"

/* A block is full at this many graphs, or once their packed forms take this many bytes. A write
 * copies the block that it changes, so large graphs get short blocks. */
enum { BLOCK_CAPACITY = 1024, BLOCK_PACKED_SIZE = 4 << 20 };

/* A graph with its features, both borrowed. `features.data` is NULL where they are not known. */
typedef struct {
    const graph *graph;
    span features;
} graph_entry;

typedef struct {
    size_t start, size;
} byte_range;

typedef struct {
    refcount references;
    uint32_t count;

    /* A block may lack the features of graphs that the kernel refuses, or that no request has
     * needed. Those graphs show the empty graph's features, so that the block can still be scored
     * and indexed whole. Their scores mean nothing. */
    uint32_t missing_count;

    const graph **graphs;
    const byte_range *ranges; /* in `bytes`, each on a multiple of 8 */
    const char *bytes;        /* NULL if it is paged out */
    size_t missing_start;     /* where the empty graph's features are, or SIZE_MAX */

    _Atomic(void *) index; /* see kernel_operations */
    atomic_size_t size;    /* the memory that it takes, with its index */
    memory_budget *budget; /* if not NULL, gets `size` back when it is freed; set after indexing */
} feature_block;

/* Copies the entries' features, with `stand_in` for those that have none, and retains their graphs.
 * The block's size stays claimed in `context`. */
feature_block *block_new(const graph_entry *entries, uint32_t count, span stand_in,
                         work_context *context, failure *why);

/* A block of these graphs that is paged out. NULL when memory runs out. */
feature_block *block_of_graphs(const graph *const *graphs, uint32_t count);

/* All three pass NULL through. The last also gives back the claim that came with a new block. */
const feature_block *block_retain(const feature_block *self);
void block_release(const feature_block *self);
void block_discard(const feature_block *self, work_context *context);

static inline bool block_is_paged_out(const feature_block *self) { return !self->bytes; }

static inline bool block_is_full(size_t count, size_t packed_size) {
    return count >= BLOCK_CAPACITY || packed_size >= BLOCK_PACKED_SIZE;
}

/* How many of these graphs, from the first on, make one block. */
static inline size_t block_room_for(const graph *const *graphs, size_t count) {
    size_t taken = 0;
    for (size_t packed = 0; taken < count && !block_is_full(taken, packed); taken++)
        packed += graphs[taken]->size;
    return taken;
}

static inline bool block_has(const feature_block *self, uint32_t offset) {
    return self->bytes && self->ranges[offset].start != self->missing_start;
}

static inline span block_features(const feature_block *self, uint32_t offset) {
    return (span){self->bytes + self->ranges[offset].start, self->ranges[offset].size};
}

static inline graph_entry block_entry(const feature_block *self, uint32_t offset) {
    return (graph_entry){self->graphs[offset],
                         block_has(self, offset) ? block_features(self, offset) : (span){0}};
}

/* Some consecutive graphs of a block. */
typedef struct {
    const feature_block *block;
    uint32_t first, count;
} block_slice;

static inline block_slice block_whole(const feature_block *self) {
    return (block_slice){self, 0, self->count};
}

static inline span slice_features(block_slice self, uint32_t position) {
    return block_features(self.block, self.first + position);
}
