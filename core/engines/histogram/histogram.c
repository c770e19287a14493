#include "core/engines/histogram/histogram.h"

/* So that positions in the stored form fit 32 bits with room to spare. */
enum { MAX_ENTRIES = 1 << 26 };

bool histogram_continue(histogram_writer *self, failure *why) {
    if (self->level.failed || self->entries.failed ||
        (self->occurrences && self->occurrences->failed))
        return failure_no_memory(why);
    size_t entries = BUFFER_COUNT(&self->entries, counter_entry) + self->level.used;
    if (entries > MAX_ENTRIES)
        return failure_set(why, FAILURE_LIMIT, "feature_limit",
                           "A graph has more than %d distinct features under this kernel. Use "
                           "fewer distinct labels, a smaller h or radius, or another kernel.",
                           MAX_ENTRIES);
    size_t held = self->level.capacity * sizeof(counter_entry) + self->entries.capacity +
                  (self->occurrences ? self->occurrences->capacity : 0);
    /* The tables double as they grow, so claim twice what they hold. That also covers the stored
     * form. */
    if (held > MEBIBYTE && 2 * held > self->reserved) {
        if (!context_reserve(self->context, 2 * held - self->reserved, why)) return false;
        self->reserved = 2 * held;
    }
    return context_continue(self->context, why);
}

bool histogram_end_level(histogram_writer *self, failure *why) {
    counter_sort(&self->level);
    buffer_append(&self->entries, self->level.entries, self->level.used * sizeof(counter_entry));
    self->level.used = 0;
    self->ends[self->level_count++] = BUFFER_COUNT(&self->entries, counter_entry);
    return histogram_continue(self, why);
}

static bool count_level(histogram_writer *self, const uint64_t *codes, failure *why) {
    uint64_t salt = hash_mix(self->level_count + 1);
    counter_start(&self->level, self->source->vertex_count);
    for (uint32_t v = 0; v < self->source->vertex_count; v++)
        histogram_add(self,
                      (occurrence){.key = hash_mix(codes[v] ^ salt), .count = 1, .vertex = v});
    return histogram_end_level(self, why);
}

bool histogram_count_levels(histogram_writer *self, relabeling *start, relabeling *relabel,
                            failure *why) {
    size_t vertices = self->source->vertex_count;
    uint64_t *both = ALLOCATE(uint64_t, 2 * vertices);
    if (!both) return failure_no_memory(why);
    uint64_t *codes = both, *next = both + vertices;
    for (uint32_t v = 0; v < vertices; v++) codes[v] = adjacency_code(self->source, v);

    uint32_t first = histogram_definition_of(self->spec)->first_level;
    bool counted = true;
    for (uint32_t level = 0, last = spec_depth(self->spec); counted && level <= last; level++) {
        relabeling *step = level ? relabel : start;
        if (step) {
            counted = step(self, codes, next) || failure_no_memory(why);
            uint64_t *before = codes;
            codes = next;
            next = before;
        }
        if (counted && level >= first) counted = count_level(self, codes, why);
    }
    free(both);
    return counted;
}

static void store(const histogram_writer *self, buffer *out) {
    const counter_entry *entries = BUFFER_ITEMS(&self->entries, counter_entry);
    size_t count = BUFFER_COUNT(&self->entries, counter_entry), count_size = 1;
    wide_count square = 0;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        square += (wide_count)entries[i].count * entries[i].count;
        total += entries[i].count;
        while (count_size < 8 && entries[i].count >> 8 * count_size) count_size++;
    }
    bool narrow = histogram_definition_of(self->spec)->narrow_keys;
    size_t ends_size = self->level_count * sizeof *self->ends, key_size = narrow ? 4 : 8;
    histogram *stored =
        buffer_extend(out, sizeof *stored + count * (key_size + count_size) + ends_size);
    if (!stored) return;
    *stored =
        (histogram){square, square >> 64, total, count, self->level_count, count_size, narrow};
    uint32_t *halves = (void *)stored->keys;
    uint8_t *bytes = (uint8_t *)histogram_counts(stored);
    for (size_t i = 0; i < count; i++) {
        if (narrow)
            halves[i] = entries[i].key >> 32;
        else
            stored->keys[i] = entries[i].key;
        for (size_t byte = 0; byte < count_size; byte++) *bytes++ = entries[i].count >> 8 * byte;
    }
    memcpy(bytes, self->ends, ends_size);
}

bool histogram_extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                       buffer *occurrences, work_context *context, failure *why) {
    histogram_writer writer = {source, spec, context, occurrences};
    bool counted = histogram_definition_of(spec)->count(&writer, why);
    counter_free(&writer.level);
    if (counted) store(&writer, out);
    buffer_free(&writer.entries);
    if (writer.reserved) context_unreserve(context, writer.reserved);
    return counted;
}
