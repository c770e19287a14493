/* Colour refinement, also known as the one-dimensional Weisfeiler-Lehman algorithm. */
#pragma once

#include "core/base/hash.h"
#include "core/graph/adjacency.h"

/* The code of the neighbour at a half-edge, combined with the edge's type unless that is plain. */
static inline uint64_t neighbour_code(const adjacency *source, const uint64_t *codes,
                                      uint32_t half_edge) {
    uint64_t code = codes[source->neighbours[half_edge]], type = adjacency_type(source, half_edge);
    return type == PLAIN_EDGE ? code : hash_mix(code + type);
}

/* One round: gives each vertex a code that stands for its own code and the multiset of its
 * neighbour_code()s. Linear in the size of the graph. */
void refine_labels(const adjacency *source, const uint64_t *codes, uint64_t *next);
