/* One query against a block's signatures. */
#include "core/engines/histogram/signatures.h"
#include "core/simd/words.h"

enum {
    VECTORS = SLICE_WORDS / WORD_LANES,

    /* So many groups' weights add up within 16 bits. */
    GROUPS_A_PASS = UINT16_MAX / (MOST_IN_GROUP * RARITY_MOST_WEIGHT),
};

ALWAYS_INLINE const words *slice_of(const signatures *index, uint32_t hash) {
    return (const words *)index->slices[signature_position(hash, index->slice_count)].words;
}

ALWAYS_INLINE void prefetch(const signatures *index, const signature_feature *feature) {
    for (int h = 0; h < 2; h++) {
        const uint16_t *slice = (const uint16_t *)slice_of(index, feature->hashes[h]);
        __builtin_prefetch(slice);
        __builtin_prefetch(slice + SLICE_WORDS / 2);
    }
}

/* Counts, for each graph, how many of the group's features it may have. A word holds the bits of 16
 * graphs, and four words of four 4-bit counters hold their counts. The scan waits on memory, so the
 * next block's slices are fetched meanwhile. */
ALWAYS_INLINE void add_group(const signatures *index, const signatures *next,
                             const signature_feature *features, feature_group group,
                             words *restrict sums) {
    words counters[VECTORS][4] = {0};
    for (const signature_feature *each = features; each < features + group.count; each++) {
        prefetch(next, each);
        const words *first = slice_of(index, each->hashes[0]);
        const words *second = slice_of(index, each->hashes[1]);
        for (size_t v = 0; v < VECTORS; v++)
            for (int low = 0; low < 4; low++)
                counters[v][low] += (first[v] & second[v]) >> low & 0x1111;
    }
    for (size_t v = 0; v < VECTORS; v++)
#pragma GCC unroll 16
        for (int bit = 0; bit < 16; bit++)
            sums[(size_t)bit * VECTORS + v] +=
                (counters[v][bit % 4] >> (bit - bit % 4) & 15) * group.weight;
}

ALWAYS_INLINE void quantize_all(bool minmax, const signature_query *query, const int32_t *found,
                                const signatures *index, quantized_bound *restrict bounds) {
    const uint32_t count = index->count;
    const float *marked = signatures_weights(index), *unmarked = marked + count;
    const float own_marked = query->marked, own_unmarked = query->unmarked;
    const float own = own_marked + own_unmarked;
    for (uint32_t c = 0; c < count; c++) {
        float total = MAX(marked[c] + unmarked[c], 1);
        float shared =
            MIN((float)found[c], MIN(marked[c], own_marked)) + MIN(unmarked[c], own_unmarked);
        float value = shared / (minmax ? own + total - shared : __builtin_sqrtf(own * total));
        float steps = (1 - value) * QUANTIZED_STEPS, most = QUANTIZED_STEPS - MIN(shared, 1);
        bounds[c] = (quantized_bound)(int32_t)MIN(steps, most);
    }
}

void LANES_NAME(signatures_bound)(const signature_query *query, const signatures *index,
                                  const signatures *next, quantized_bound *bounds) {
    const signature_feature *features = query->features;
    _Alignas(64) int32_t found[BLOCK_CAPACITY] = {0};
    for (uint32_t g = 0; g < query->group_count;) {
        _Alignas(64) uint16_t sums[BLOCK_CAPACITY] = {0};
        for (uint32_t last = MIN(g + GROUPS_A_PASS, query->group_count); g < last; g++) {
            add_group(index, next, features, query->groups[g], (words *)sums);
            features += query->groups[g].count;
        }
        for (size_t c = 0; c < BLOCK_CAPACITY; c++) found[c] += sums[c];
    }
    if (query->measure == SIMILARITY_MINMAX)
        quantize_all(true, query, found, index, bounds);
    else
        quantize_all(false, query, found, index, bounds);
}
