/* Colour refinement, also known as the one-dimensional Weisfeiler-Lehman algorithm. */
#pragma once

#include "core/base/hash.h"
#include "core/graph/adjacency.h"

/* A neighbour's code combined with the type of the edge to it, unless that is plain. */
static inline uint64_t typed_code(uint64_t code, uint64_t edge_type) {
    return edge_type == PLAIN_EDGE ? code : hash_mix(code + edge_type);
}

static inline uint64_t neighbour_code(const adjacency *source, const uint64_t *codes,
                                      uint32_t half_edge) {
    return typed_code(codes[source->neighbours[half_edge]], adjacency_type(source, half_edge));
}

/* The vertex's label with the multiset of its edges' types. Plain edges leave it as it is. */
static inline uint64_t code_with_edge_types(const adjacency *source, uint32_t vertex) {
    uint64_t code = adjacency_code(source, vertex);
    for (uint32_t i = source->first[vertex]; i < source->first[vertex + 1]; i++)
        code += hash_mix(adjacency_type(source, i));
    return code;
}

/* One round: gives each vertex a code that stands for its own code and the multiset of its
 * neighbour_code()s. Linear in the size of the graph. */
void refine_labels(const adjacency *source, const uint64_t *codes, uint64_t *next);
