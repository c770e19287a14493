#include "core/engines/histogram/signatures.h"

/* About one bit in eight is then set. A slice takes the same room however few graphs the block has,
 * so short blocks get shorter signatures. */
enum { BITS_A_KEY = 8, LEAST_GRAPHS = 256 };

void *signatures_build(const kernel_spec *spec, const feature_block *block, size_t *size,
                       work_context *context, failure *why) {
    (void)spec;
    size_t keys = 0;
    for (uint32_t c = 0; c < block->count; c++)
        keys += histogram_of(block_features(block, c))->entry_count;
    size_t slice_count = 1 + BITS_A_KEY * keys / MAX(block->count, LEAST_GRAPHS);
    *size = sizeof(signatures) + sizeof(total_weights) + (slice_count + 1) * sizeof(bit_slice);
    if (!context_reserve(context, *size, why)) return NULL;
    signatures *self = calloc(1, *size);
    if (!self) return failure_no_memory(why), NULL;

    total_weights *kept = (void *)(self + 1);
    bit_slice *slices = (void *)((char *)(kept + 1) + -(uintptr_t)(kept + 1) % sizeof(bit_slice));
    *self = (signatures){slice_count, slices, kept};
    pthread_mutex_init(&kept->lock, NULL);
    for (uint32_t c = 0; c < block->count; c++) {
        const histogram *counts = histogram_of(block_features(block, c));
        for (uint32_t i = 0; i < counts->entry_count; i++)
            slices[slot_of_key(histogram_key(counts, i), slice_count)].words[c % SLICE_WORDS] |=
                1 << c / SLICE_WORDS;
    }
    return self;
}

void signatures_totals(similarity rule, block_slice graphs, float *totals) {
    const feature_block *block = graphs.block;
    total_weights *kept = ((const signatures *)block->index)->kept;
    uint64_t id = rule.weights ? rule.weights->header.id : UINT64_MAX;
    pthread_mutex_lock(&kept->lock);
    size_t place = 0;
    while (place < KEPT_TOTALS && kept->ids[place] != id) place++;
    if (place == KEPT_TOTALS) {
        place = (kept->last_used + 1) % KEPT_TOTALS;
        kept->ids[place] = id;
        for (uint32_t c = 0; c < block->count; c++)
            kept->totals[place][c] =
                (float)similarity_with_itself(rule, histogram_of(block_features(block, c)));
    }
    kept->last_used = place;
    memcpy(totals, kept->totals[place] + graphs.first, graphs.count * sizeof *totals);
    pthread_mutex_unlock(&kept->lock);
}
