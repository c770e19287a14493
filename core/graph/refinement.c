#include "core/graph/refinement.h"

/* A sum of well-mixed codes is a hash of their multiset, so that nothing needs sorting. */
void refine_labels(const adjacency *source, const uint64_t *codes, uint64_t *next) {
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint64_t sum = hash_mix(~codes[v]);
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            sum += neighbour_code(source, codes, i);
        next[v] = hash_mix(sum);
    }
}
