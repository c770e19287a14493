/* The inverted index of a block's histograms: for each key, the graphs that have it and how often.
 *
 * A few frequent keys make nearly all the work, so each of those has a dense run of counts, one a
 * graph, for vector code. The others have a posting list. Keys must not be narrow. */
#pragma once

#include "core/engines/histogram/histogram.h"

/* Dense runs are padded with zeros to a multiple of this. */
enum { POSTINGS_STRIP = 64 };

typedef struct {
    uint16_t column, count;
} posting;

typedef struct {
    uint64_t key;
    uint32_t start;  /* in `lists`, or which of the dense runs */
    uint16_t graphs; /* 0 in a free slot */
    uint16_t largest_count;
} postings_slot;

typedef struct {
    uint32_t count, width, slot_count, left_out_count;
    const uint16_t *dense;
    const postings_slot *slots;
    const double *squares, *totals, *level_totals; /* by column */
    const posting *lists;     /* a whole vector may be read from anywhere in them */
    const uint16_t *left_out; /* the columns that postings_accept() refused */
} postings;

/* Between two such histograms counts fit 16 bits and, by Cauchy-Schwarz, sums fit 31. A block of
 * them has under 2^32 entries. Leaving out the empty ones spares vector code a special case. */
static inline bool postings_accept(const histogram *subject) {
    return subject->entry_count && subject->entry_count < 1 << 20 &&
           histogram_square(subject) <= INT32_MAX;
}

/* A histogram kernel's `index`. */
void *postings_build(const kernel_spec *spec, const feature_block *block, size_t *size,
                     work_context *context, failure *why);

static inline bool postings_are_dense(const postings_slot *slot, uint32_t width) {
    return slot->graphs * 12U >= width;
}

/* A large index is far bigger than the cache, so a loop over a histogram's keys asks for the slot
 * of a later key while it works on this one. */
enum { POSTINGS_LOOKAHEAD = 16 };

static inline void postings_prefetch(const postings_slot *slots, size_t slot_count,
                                     const histogram *subject, uint32_t entry) {
    uint64_t key = subject->keys[MIN(entry, subject->entry_count - 1)];
    __builtin_prefetch(&slots[slot_of_key(key, slot_count)]);
}

/* The key's slot, or the free one where it would go. */
static inline size_t postings_find(const postings_slot *slots, size_t slot_count, uint64_t key) {
    size_t slot = slot_of_key(key, slot_count);
    while (slots[slot].graphs && slots[slot].key != key)
        if (++slot == slot_count) slot = 0;
    return slot;
}
