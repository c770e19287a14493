/* How a kernel that compares only vertices gets to see the edges' labels. */
#pragma once

#include "core/graph/adjacency.h"

/* The vertex's label, together with the multiset of the types of its labeled edges. */
static inline uint64_t code_with_edge_labels(const adjacency *source, uint32_t vertex) {
    uint64_t code = adjacency_code(source, vertex);
    for (uint32_t i = source->first[vertex]; source->edge_types && i < source->first[vertex + 1];
         i++)
        if (source->edge_types[i] & EDGE_HAS_LABEL) code += source->edge_types[i];
    return code;
}
