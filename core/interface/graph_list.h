/* An ordered list of graphs with their features: the rows or the columns of a query.
 *
 * A list pins its blocks, so it stays as it is whatever happens to the corpus that it came from.
 * Starts as {0}, and is {0} after a failure. Once built, any number of threads may read it. The
 * blocks that these functions make stay claimed in `context`.
 *
 * In a list of stored graphs, blocks may be paged out. Their graphs are always at hand, and
 * "Reading features", below, works on any list. */
#pragma once

#include "core/interface/kernel.h"

/* Reads what a list of stored graphs does not hold. What it gives stays claimed in `context`. */
typedef struct pager pager;
struct pager {
    refcount references;

    /* As block_new does, but finds the features that the entries lack. */
    feature_block *(*read_block)(const pager *self, graph_entry *entries, uint32_t count,
                                 work_context *context, failure *why);

    /* Does graph_list_index for the parts whose synopses can be cached. */
    bool (*add_synopses)(const pager *self, const kernel_spec *spec, const graph_list *list,
                         const bool *wanted, work_context *context, failure *why);

    /* The whole graph of a stub. */
    const graph *(*read_graph)(const pager *self, const graph *stub, work_context *context,
                               failure *why);

    void (*free)(pager *self);
};

/* Both pass NULL through. */
static inline pager *pager_retain(pager *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

static inline void pager_release(pager *self) {
    if (self && refcount_release(&self->references)) self->free(self);
}

typedef struct {
    const feature_block *block;
    size_t start;                       /* the position of its first graph in the list */
    _Atomic(const synopsis *) synopsis; /* see graph_list_index */
} graph_list_part;

struct graph_list {
    graph_list_part *parts;
    size_t part_count, count;
    pager *pager; /* a reference, or NULL if no graph is a stub and no block is paged out */
};

/* Extracts features, in parallel, as kernel_extract_block does. */
bool graph_list_extract(const kernel_spec *spec, const graph_entry *entries, const bool *wanted,
                        size_t count, graph_list *self, work_context *context, failure *why);

/* Room for so many blocks, to add with graph_list_append. Takes a reference to any pager. */
bool graph_list_start(graph_list *self, size_t most_parts, pager *source, failure *why);

/* Takes over the caller's reference. */
void graph_list_append(graph_list *self, const feature_block *block);

/* These graphs, in blocks that are paged out. */
bool graph_list_of_graphs(const graph *const *graphs, size_t count, pager *source, graph_list *self,
                          failure *why);

/* Those of the source's graphs that are `chosen`, or all if that is NULL. */
bool graph_list_subset(const graph_list *source, const bool *chosen, graph_list *self,
                       work_context *context, failure *why);

/* Up to `count` of the source's graphs, in their order, with every such choice equally likely. */
bool graph_list_sample(const graph_list *source, size_t count, uint64_t seed, graph_list *self,
                       work_context *context, failure *why);

/* Prepares for searches: gives each part its synopsis, and each block in memory its index. A part
 * none of whose graphs is `wanted`, unless that is NULL, is passed over. A synopsis may depend on
 * the calibration, so a list is searched under one spec only, and with one `wanted`. */
bool graph_list_index(const graph_list *self, const kernel_spec *spec, const bool *wanted,
                      work_context *context, failure *why);

bool graph_list_copy(const graph_list *source, graph_list *self, failure *why);
void graph_list_free(graph_list *self);

/* Whether any of a part's graphs is `wanted`, where NULL stands for all. */
static inline bool part_is_wanted(const graph_list_part *self, const bool *wanted) {
    return !wanted || memchr(wanted + self->start, true, self->block->count);
}

/* Takes over the caller's reference. If another thread was first, the part keeps that one's. */
void part_set_synopsis(graph_list_part *self, const synopsis *digest);

/* Up to `most` graphs from this position on: as many as lie in one block. O(log parts). */
block_slice graph_list_slice(const graph_list *self, size_t position, size_t most);

/* It has no features if its block is paged out. */
static inline graph_entry graph_list_at(const graph_list *self, size_t position) {
    block_slice one = graph_list_slice(self, position, 1);
    return block_entry(one.block, one.first);
}

/* Whether both list the very same graphs. */
bool graph_list_equal(const graph_list *a, const graph_list *b);

/* The mean of kernel_vertex_count over a sample, plus 1. */
double graph_list_typical_size(const graph_list *self, const kernel_spec *spec);

/* ---- Reading features, in graph_list_reading.c ---- */

/* Reads every block that is paged out, in parallel. For a list that is not yet shared. */
bool graph_list_page_in(graph_list *self, work_context *context, failure *why);

/* A block of the graphs at these positions, for block_discard. At most BLOCK_CAPACITY. */
const feature_block *graph_list_gather(const graph_list *self, const size_t *positions,
                                       uint32_t count, work_context *context, failure *why);

/* The same for any number, as a list that has all their features in memory. */
bool graph_list_select(const graph_list *source, const size_t *positions, size_t count,
                       graph_list *self, work_context *context, failure *why);

/* If a slice of the list is paged out, reads its features into `*loaded`, and points it there.
 * Otherwise `*loaded` is NULL. Either way, block_discard it. */
bool graph_list_fetch(const graph_list *self, block_slice *slice, const feature_block **loaded,
                      work_context *context, failure *why);

/* Reads graphs in ascending order, with one block in memory at a time. Starts as {list, context}.
 */
typedef struct {
    const graph_list *list;
    work_context *context;
    size_t start; /* the position of the first graph of `ready` */
    block_slice ready;
    const feature_block *loaded;
} graph_cursor;

/* The entry is valid until the next call. */
bool graph_cursor_read(graph_cursor *self, size_t position, graph_entry *entry, failure *why);
void graph_cursor_close(graph_cursor *self);

/* Hands every graph to `visit`, in order, until that fails or the work is cancelled. */
typedef bool graph_visitor(void *closure, size_t position, graph_entry entry, failure *why);
bool graph_list_each(const graph_list *self, graph_visitor *visit, void *closure,
                     work_context *context, failure *why);

/* A reference to the whole graph at this position, never a stub. */
const graph *graph_list_whole_graph(const graph_list *self, size_t position, work_context *context,
                                    failure *why);
