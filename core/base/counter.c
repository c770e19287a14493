#include "core/base/counter.h"

#include <string.h>

void counter_start(counter *self, size_t expected) {
    self->used = 0;
    self->slot_count = 2 * expected + 2;
    if (self->slot_count > self->capacity) {
        free(self->entries);
        self->entries = ALLOCATE(counter_entry, self->slot_count);
        self->capacity = self->entries ? self->slot_count : 0;
    }
    if (self->entries)
        memset(self->entries, 0, self->slot_count * sizeof *self->entries);
    else
        self->failed = true;
}

void counter_grow(counter *self) {
    if (self->failed) return;
    counter grown = {0};
    counter_start(&grown, 2 * self->used);
    for (size_t slot = 0; slot < self->slot_count; slot++) {
        counter_entry entry = self->entries[slot];
        if (entry.count) counter_add(&grown, entry.key, entry.count);
    }
    free(self->entries);
    *self = grown;
}

/* The table is in order but for collisions, so that an insertion sort takes linear time. */
void counter_sort(counter *self) {
    counter_entry *entries = self->entries;
    if (self->failed) self->used = 0;
    for (size_t slot = 0, kept = 0; kept < self->used; slot++) {
        entries[kept] = entries[slot];
        kept += entries[slot].count != 0;
    }
    for (size_t i = 1; i < self->used; i++) {
        counter_entry entry = entries[i];
        size_t place = i;
        for (; place && entries[place - 1].key > entry.key; place--)
            entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

void counter_free(counter *self) {
    free(self->entries);
    *self = (counter){0};
}
