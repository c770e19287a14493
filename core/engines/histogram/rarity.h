/* Rarity weights: the calibration of the histogram kernels.
 *
 * The first, second, third... occurrence of a key are features of their own, each with a whole
 * number as its weight. A count is replaced by the total weight of that many occurrences, and the
 * kernel's measure then applies to these weighted counts. They are whole numbers too, so sums are
 * exact in any order. */
#pragma once

#include "core/base/counter.h"
#include "core/interface/graph_list.h"

enum { RARITY_MOST_LISTED = 4096, RARITY_MOST_WEIGHT = 64 };

typedef struct {
    uint64_t key, weight;
} weighted_feature;

typedef struct {
    calibration header;
    uint32_t other_weight; /* of every feature that is not listed */
    uint32_t count, slot_count;

    /* By ascending key. A key is repeated for each of its occurrences that is listed. */
    const weighted_feature *listed;
    const uint32_t *weight_before; /* the total weight of the first 0, 1... `count` of them */

    /* A hash table. A key's "count" is its first position in `listed`, shifted up by 16 bits, plus
     * how many times it is there. */
    counter_entry slots[];
} rarity;

extern const calibration_type RARITY_TYPE;

/* Copies the list. NULL when memory runs out. */
const rarity *rarity_new(const weighted_feature *listed, size_t count, uint32_t other_weight);

/* The result does not depend on the graphs' order or ids. In rarity_fit.c. */
const rarity *rarity_fit(const graph_list *graphs, work_context *context, failure *why);

/* The weights of one key's occurrences. */
typedef struct {
    const uint32_t *before; /* the total of the first 0, 1... `listed` of them, plus a constant */
    uint32_t listed, other_weight;
} occurrence_weights;

/* With NULL, each weighs 1. */
static inline occurrence_weights rarity_find(const rarity *self, uint64_t key) {
    static const uint32_t NONE = 0;
    if (!self) return (occurrence_weights){&NONE, 0, 1};
    uint64_t found = self->slots[counter_slot(self->slots, self->slot_count, key)].count;
    return (occurrence_weights){self->weight_before + (found >> 16), found & UINT16_MAX,
                                self->other_weight};
}

static inline uint64_t weights_of_first(occurrence_weights self, uint64_t count) {
    uint64_t listed = MIN(count, self.listed);
    return self.before[listed] - self.before[0] + (count - listed) * self.other_weight;
}

/* The total weight of a key's first `count` occurrences. */
static inline uint64_t rarity_weigh(const rarity *self, uint64_t key, uint64_t count) {
    return self ? weights_of_first(rarity_find(self, key), count) : count;
}
