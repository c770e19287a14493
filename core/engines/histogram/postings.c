#include "core/engines/histogram/postings.h"

/* Every key of a block, with how many graphs have it. */
typedef struct {
    postings_slot *slots;
    size_t slot_count, key_count, dense_count, listed_count;
} key_table;

/* The entries of all the histograms that are indexed: no more keys than that can be distinct. */
static size_t count_entries(const feature_block *block) {
    size_t entries = 0;
    for (uint32_t c = 0; c < block->count; c++) {
        const histogram *column = histogram_of(block_features(block, c));
        if (postings_accept(column)) entries += column->entry_count;
    }
    return entries;
}

/* Fills an empty table. */
static void collect_keys(const feature_block *block, uint32_t width, key_table *self) {
    for (uint32_t c = 0; c < block->count; c++) {
        const histogram *column = histogram_of(block_features(block, c));
        if (!postings_accept(column)) continue;
        for (uint32_t i = 0; i < column->entry_count; i++) {
            postings_prefetch(self->slots, self->slot_count, column, i + POSTINGS_LOOKAHEAD);
            uint64_t key = column->keys[i];
            postings_slot *slot = &self->slots[postings_find(self->slots, self->slot_count, key)];
            slot->key = key;
            slot->graphs++;
            slot->largest_count = MAX(slot->largest_count, histogram_count(column, i));
        }
    }
    /* The keys move to the front. A list starts at its end, and filling walks it down. */
    for (size_t i = 0; i < self->slot_count; i++) {
        postings_slot slot = self->slots[i];
        if (!slot.graphs) continue;
        bool dense = postings_are_dense(&slot, width);
        slot.start = dense ? self->dense_count++ : (self->listed_count += slot.graphs);
        self->slots[self->key_count++] = slot;
    }
}

enum { CACHE_LINE = 64 };

static size_t slots_for(const key_table *keys) { return 2 * keys->key_count + 1; }

static size_t size_of(const key_table *keys, uint32_t width) {
    return sizeof(postings) + CACHE_LINE + keys->dense_count * width * sizeof(uint16_t) +
           slots_for(keys) * sizeof(postings_slot) + keys->listed_count * sizeof(posting) +
           width * (3 * sizeof(double) + sizeof(uint16_t));
}

/* Lays the index out in size_of() bytes of zeros, and fills it. */
static void fill(postings *self, const feature_block *block, const key_table *keys,
                 uint32_t width) {
    size_t slot_count = slots_for(keys);
    uint32_t count = block->count;
    uint16_t *dense = (void *)((char *)(self + 1) + -(uintptr_t)(self + 1) % CACHE_LINE);
    double *squares = (void *)(dense + keys->dense_count * width), *totals = squares + width;
    double *level_totals = totals + width;
    postings_slot *slots = (void *)(level_totals + width);
    posting *lists = (void *)(slots + slot_count);
    uint16_t *left_out = (void *)(lists + keys->listed_count);
    *self = (postings){count,   width,  slot_count,   0,     dense,   slots,
                       squares, totals, level_totals, lists, left_out};
    for (size_t i = 0; i < keys->key_count; i++)
        slots[postings_find(slots, slot_count, keys->slots[i].key)] = keys->slots[i];

    for (uint32_t c = count; c--;) {
        const histogram *column = histogram_of(block_features(block, c));
        if (!postings_accept(column)) {
            left_out[self->left_out_count++] = c;
            continue;
        }
        squares[c] = column->square_low;
        totals[c] = column->total;
        level_totals[c] = totals[c] / column->level_count;
        for (uint32_t i = 0; i < column->entry_count; i++) {
            postings_prefetch(slots, slot_count, column, i + POSTINGS_LOOKAHEAD);
            postings_slot *slot = &slots[postings_find(slots, slot_count, column->keys[i])];
            if (postings_are_dense(slot, width))
                dense[(size_t)slot->start * width + c] = histogram_count(column, i);
            else
                lists[--slot->start] = (posting){c, histogram_count(column, i)};
        }
    }
}

void *postings_build(const kernel_spec *spec, const feature_block *block, size_t *size,
                     work_context *context, failure *why) {
    (void)spec;
    size_t entries = count_entries(block);
    key_table keys = {.slot_count = entries + entries / 4 + 1};
    size_t scratch = keys.slot_count * sizeof *keys.slots;
    if (!context_reserve(context, scratch, why)) return NULL;
    uint32_t width = roundup(block->count, POSTINGS_STRIP);
    postings *self = NULL;
    if ((keys.slots = ALLOCATE_ZEROED(postings_slot, keys.slot_count)) || failure_no_memory(why)) {
        collect_keys(block, width, &keys);
        *size = size_of(&keys, width);
        if (context_reserve(context, *size, why) && !(self = calloc(1, *size)))
            failure_no_memory(why);
    }
    if (self) fill(self, block, &keys, width);
    free(keys.slots);
    context_unreserve(context, scratch);
    return self;
}
