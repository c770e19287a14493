/* Counts 64-bit keys, which must be well mixed, in time linear in their number. Starts as {0}.
 * Running out of memory is sticky, as in a buffer. */
#pragma once

#include "core/base/common.h"

typedef struct {
    uint64_t key, count;
} counter_entry;

typedef struct {
    counter_entry *entries; /* a hash table in which a count of 0 is a free slot */
    size_t slot_count, capacity, used;
    bool failed;
} counter;

/* Empties it, with room for about `expected` distinct keys. More may be added, but not in
 * ascending order: those would crowd into one end of the table. */
void counter_start(counter *self, size_t expected);
void counter_grow(counter *self);

/* Ends the counting: the first `used` entries are then the keys, ascending. */
void counter_sort(counter *self);
void counter_free(counter *self);

/* A key's first choice among `slot_count` slots, which rises with the key. */
static inline size_t slot_of_key(uint64_t key, size_t slot_count) {
    return (unsigned __int128)key * slot_count >> 64;
}

/* The key's slot, or the free one where it would go. Whether a key is there is hard to predict, so
 * one branch tests both, and callers in a hurry use a free slot's count of 0 without testing it. */
static inline size_t counter_slot(const counter_entry *entries, size_t slot_count, uint64_t key) {
    size_t slot = slot_of_key(key, slot_count);
    while ((entries[slot].key ^ key) & -(uint64_t)(entries[slot].count != 0))
        if (++slot == slot_count) slot = 0;
    return slot;
}

/* A new key's count is 0, and the caller must raise it. NULL when memory ran out. */
static inline counter_entry *counter_entry_of(counter *self, uint64_t key) {
    if (2 * self->used >= self->slot_count) counter_grow(self);
    if (self->failed) return NULL;
    counter_entry *entry = &self->entries[counter_slot(self->entries, self->slot_count, key)];
    self->used += !entry->count;
    entry->key = key;
    return entry;
}

static inline void counter_add(counter *self, uint64_t key, uint64_t count) {
    counter_entry *entry = counter_entry_of(self, key);
    if (entry) entry->count += count;
}
