#include "core/query/vocabulary.h"

#include "core/base/hash.h"

bool vocabulary_exists(const kernel_spec *spec) {
    const kernel_operations *operations = operations_of(spec);
    return operations->vector && (!operations->has_vectors || operations->has_vectors(spec));
}

bool vocabulary_read(vocabulary *self, span features, failure *why) {
    self->vector.size = 0;
    operations_of(self->spec)->vector(self->spec, features, &self->vector);
    sparse_entry *entries = BUFFER_ITEMS(&self->vector, sparse_entry);
    for (size_t i = 0; i < BUFFER_COUNT(&self->vector, sparse_entry); i++) {
        counter_entry *known = counter_entry_of(&self->indexes, hash_mix(entries[i].key));
        if (!known) break;
        if (!known->count) known->count = self->indexes.used;
        entries[i].key = known->count;
    }
    if (self->indexes.failed || self->vector.failed) return failure_no_memory(why);

    size_t held = self->indexes.capacity * sizeof(counter_entry) + self->vector.capacity;
    if (held > self->reserved) {
        if (!context_reserve(self->context, held - self->reserved, why)) return false;
        self->reserved = held;
    }
    return context_continue(self->context, why);
}

void vocabulary_sort(vocabulary *self) { BUFFER_SORT(&self->vector, sparse_entry, compare_uint64); }

void vocabulary_free(vocabulary *self) {
    counter_free(&self->indexes);
    buffer_free(&self->vector);
    if (self->reserved) context_unreserve(self->context, self->reserved);
}
