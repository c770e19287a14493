#include "core/engines/histogram/rarity.h"

#include "core/base/hash.h"

const calibration_type RARITY_TYPE = {NULL};

const rarity *rarity_new(const weighted_feature *listed, size_t count, uint32_t other_weight) {
    /* Scoring looks up every key of every graph, and with spare slots one probe is usual. */
    size_t slot_count = 4 * count + 1;
    rarity *self = calloc(1, sizeof *self + slot_count * sizeof *self->slots +
                                 count * sizeof *listed + (count + 1) * sizeof(uint32_t));
    if (!self) return NULL;
    weighted_feature *copy = (void *)(self->slots + slot_count);
    uint32_t *before = (void *)(copy + count);
    uint64_t id = hash_mix(other_weight);
    for (size_t i = 0; i < count; i++) {
        copy[i] = listed[i];
        before[i + 1] = before[i] + listed[i].weight;
        counter_entry *slot = &self->slots[counter_slot(self->slots, slot_count, listed[i].key)];
        *slot = (counter_entry){listed[i].key, (slot->count ? slot->count : i << 16) + 1};
        id = hash_mix(hash_mix(id + listed[i].key) + listed[i].weight);
    }
    *self = (rarity){{1, &RARITY_TYPE, MAX(id, 1)}, other_weight, count, slot_count, copy, before};
    return self;
}
