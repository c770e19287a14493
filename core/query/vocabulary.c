#include "core/query/vocabulary.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/kernels/overlap.h"

bool vocabulary_exists(const kernel_spec *spec, failure *why) {
    const histogram_rule *rule = spec->kernel->histogram;
    return (rule && rule->measure != OVERLAP_TANIMOTO) ||
           failure_set(why, FAILURE_INVALID, "no_feature_vectors",
                       "%s has no feature vectors, since its value comes from %s and is not a dot "
                       "product. Use wl, wl-oa, lak or shortest-path, or ask the matrix route for "
                       "\"format\": \"libsvm\", which gives a precomputed kernel.",
                       spec->kernel->name,
                       rule ? "a ratio of two graphs' counts" : "a matching of two graphs");
}

static void add_entry(vocabulary *self, uint64_t key, double value) {
    counter_entry *entry = counter_entry_of(&self->indexes, hash_mix(key));
    if (!entry) return;
    if (!entry->count) entry->count = self->indexes.used;
    BUFFER_PUSH(&self->vector, sparse_entry, {entry->count, value});
}

bool vocabulary_read(vocabulary *self, const blob *features, failure *why) {
    const histogram *counts = histogram_of(features);
    overlap_measure measure = self->spec->kernel->histogram->measure;
    double length = self->spec->normalize ? sqrt((double)overlap_with_itself(measure, counts)) : 1;
    self->vector.size = 0;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        uint64_t count = histogram_count(counts, i);
        if (measure == OVERLAP_PRODUCT) add_entry(self, counts->keys[i], (double)count / length);
        /* In unary, the product of two counts is the smaller one. */
        for (uint64_t copy = 0; measure != OVERLAP_PRODUCT && copy < count; copy++)
            add_entry(self, counts->keys[i] + copy, 1 / length);
    }
    /* Graphs without features score 1 against each other, so they share one of their own. */
    if (!counts->entry_count && self->spec->normalize) add_entry(self, 0, 1);
    if (self->indexes.failed || self->vector.failed) return failure_no_memory(why);

    size_t held = self->indexes.capacity * sizeof(counter_entry) + self->vector.capacity;
    if (held > self->reserved) {
        if (!context_reserve(self->context, held - self->reserved, why)) return false;
        self->reserved = held;
    }
    return context_continue(self->context, why);
}

static int by_index(const void *a, const void *b) {
    return COMPARE(((const sparse_entry *)a)->index, ((const sparse_entry *)b)->index);
}

void vocabulary_sort(vocabulary *self) {
    if (self->vector.size)
        qsort(self->vector.data, BUFFER_COUNT(&self->vector, sparse_entry), sizeof(sparse_entry),
              by_index);
}

void vocabulary_free(vocabulary *self) {
    counter_free(&self->indexes);
    buffer_free(&self->vector);
    if (self->reserved) context_unreserve(self->context, self->reserved);
}
