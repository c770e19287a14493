/* The first stage of a search: one query against a block's signatures. */
#include "core/engines/histogram/signatures.h"
#include "core/simd/words.h"

enum { VECTORS = SLICE_WORDS / WORD_LANES, PREFETCHED_SLICES = 32 };

/* Counts, for each graph, how many of the slices have its bit. A word holds the bits of 16 graphs,
 * and four words of four 4-bit counters hold their counts. */
ALWAYS_INLINE void add_group(const bit_slice *const *slices, key_group group,
                             words *restrict sums) {
    words counters[VECTORS][4] = {0};
    for (size_t k = 0; k < group.key_count; k++) {
        __builtin_prefetch(slices[k + PREFETCHED_SLICES]->words);
        __builtin_prefetch(slices[k + PREFETCHED_SLICES]->words + SLICE_WORDS / 2);
        const words *bits = (const words *)slices[k]->words;
        for (size_t v = 0; v < VECTORS; v++)
            for (int low = 0; low < 4; low++) counters[v][low] += bits[v] >> low & 0x1111;
    }
    for (size_t v = 0; v < VECTORS; v++)
#pragma GCC unroll 16
        for (int bit = 0; bit < 16; bit++)
            sums[(size_t)bit * VECTORS + v] +=
                (counters[v][bit % 4] >> (bit - bit % 4) & 15) * group.units;
}

ALWAYS_INLINE void quantize_all(bool minmax, const signature_query *query, const uint16_t *units,
                                const float *totals, uint32_t count,
                                quantized_bound *restrict bounds) {
    float own = query->total, unit = query->unit, unread = query->unread;
    for (uint32_t c = 0; c < count; c++) {
        float total = totals[c] > 1 ? totals[c] : 1, most = total < own ? total : own;
        float shared = (float)units[c] * unit + unread;
        shared = shared < most ? shared : most;
        float value = shared / (minmax ? own + total - shared : __builtin_sqrtf(own * total));
        bounds[c] = (quantized_bound)((1 - value) * QUANTIZED_STEPS);
    }
}

void LANES_NAME(signatures_bound)(const signature_query *query, const feature_block *block,
                                  quantized_bound *bounds) {
    const signatures *index = block->index;
    const bit_slice *slices[MOST_READ_KEYS + PREFETCHED_SLICES];
    for (size_t k = 0; k < query->key_count; k++)
        slices[k] = index->slices + slot_of_key(query->keys[k], index->slice_count);
    for (size_t k = 0; k < PREFETCHED_SLICES; k++) {
        slices[query->key_count + k] = index->slices;
        __builtin_prefetch(slices[k]->words);
        __builtin_prefetch(slices[k]->words + SLICE_WORDS / 2);
    }
    float totals[BLOCK_CAPACITY];
    signatures_totals(query->rule, block_whole(block), totals);

    _Alignas(64) uint16_t units[BLOCK_CAPACITY] = {0};
    for (size_t g = 0, first = 0; g < query->group_count; first += query->groups[g++].key_count)
        add_group(slices + first, query->groups[g], (words *)units);
    if (query->rule.measure == SIMILARITY_MINMAX)
        quantize_all(true, query, units, totals, block->count, bounds);
    else
        quantize_all(false, query, units, totals, block->count, bounds);
}
