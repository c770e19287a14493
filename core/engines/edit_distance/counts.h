/* A lower bound on the edit distance from counts alone, for a whole block of graphs at once.
 *
 * A graph is summed up by how many of its vertices have each of these traits: a given label, at
 * least k edges, at least k edges of a given type, a loop. The branch assignment bound saves a
 * fixed weight for each trait that two paired vertices share. No assignment can share a trait more
 * often than the graph with fewer of it has it. */
#pragma once

#include "core/engines/edit_distance/pair.h"
#include "core/interface/kernel.h"
#include "core/simd/simd.h"

/* A block has at most this many traits counted. A query's other traits are taken to be shared. */
enum { MOST_INDEXED_TRAITS = 256 };

/* A multiple of the lanes of every instruction set. */
enum { COUNT_STRIP = 16 };

/* The bytes of a block's synopsis. Each array by graph has `stride` entries, a multiple of
 * COUNT_STRIP. After the vertex counts come the edge counts, and then the counts of each trait. */
typedef struct {
    uint32_t stride, trait_count;
    bool has_all_traits;
    uint64_t traits[MOST_INDEXED_TRAITS]; /* ascending */
    uint32_t vertex_counts[];
} count_index;

static inline uint32_t *count_index_edges(const count_index *self) {
    return (uint32_t *)self->vertex_counts + self->stride;
}

static inline uint16_t *count_index_trait(const count_index *self, size_t trait) {
    return (uint16_t *)(count_index_edges(self) + self->stride) + trait * self->stride;
}

/* The `build` of synopsis_operations. */
synopsis *count_index_build(const kernel_spec *spec, const feature_block *block,
                            work_context *context, failure *why);

typedef struct {
    uint64_t trait;
    uint16_t count;
    uint32_t weight; /* doubled, as a half-edge saves half of what its edge does */
} weighted_trait;

typedef struct {
    edit_costs costs;
    int64_t cost; /* of inserting the whole graph */
    uint32_t vertex_count, trait_count;
    weighted_trait traits[]; /* ascending */
} count_query;

/* To free(). */
count_query *count_query_new(const edit_costs *costs, const edit_graph *subject, failure *why);

/* For each graph of the block, its bound in multiples of `step` units, rounded up and at most
 * `most`. `bounds` has room for BLOCK_CAPACITY. The query's cost is at most MOST_EDIT_UNITS. */
typedef void count_bounder(const count_query *query, const count_index *index, int32_t step,
                           int16_t most, int16_t *bounds);
SIMD_DECLARE(count_bounder, count_bounds);
