/* The features of every histogram kernel: how often each key occurs, level by level.
 *
 * A key is a 64-bit hash of a level and a label of that level. */
#pragma once

#include "core/base/counter.h"
#include "core/features/features.h"

typedef unsigned __int128 wide_count;

/* The stored form. Each level's keys ascend. The counts follow the keys, `count_size` bytes each
 * and low byte first, and last comes one uint32_t a level: where its entries end. */
typedef struct {
    uint64_t square_low, square_high; /* the sum of the squared counts */
    uint64_t total;                   /* the sum of the counts */
    uint32_t entry_count;
    uint16_t level_count, count_size;
    uint64_t keys[];
} histogram;

static inline const histogram *histogram_of(const blob *features) {
    return (const void *)features->data;
}

static inline wide_count histogram_square(const histogram *self) {
    return (wide_count)self->square_high << 64 | self->square_low;
}

static inline uint64_t histogram_count(const histogram *self, size_t entry) {
    const uint8_t *bytes = (const uint8_t *)(self->keys + self->entry_count);
    if (self->count_size == 1) return bytes[entry];
    uint64_t count = 0;
    for (size_t i = self->count_size; i--;)
        count = count << 8 | bytes[entry * self->count_size + i];
    return count;
}

/* Level `level_count` starts at `entry_count`. */
static inline uint32_t histogram_level_start(const histogram *self, uint32_t level) {
    const char *ends =
        (const char *)self->keys + (size_t)self->entry_count * (8 + self->count_size);
    uint32_t start = 0;
    if (level) memcpy(&start, ends + (level - 1) * sizeof start, sizeof start);
    return start;
}

/* Some occurrences of a key, as told to whoever wants to know where they lie. */
typedef struct {
    uint64_t key, count;
    uint32_t level, vertex;

    /* For paths, which end at `vertex`: their length, and the label that they start from. */
    uint32_t length, start_label;
} occurrence;

/* Takes a graph's keys a level at a time. */
typedef struct {
    const adjacency *source;
    const feature_options *options;
    work_context *context;
    buffer *occurrences; /* if not NULL, gets each one */

    counter level;
    buffer entries; /* counter_entry, of the levels that have ended */
    uint32_t level_count, ends[MAX_LEVELS];
    size_t reserved;
} histogram_writer;

/* What tells one histogram kernel's features from another's. */
typedef bool histogram_counter(histogram_writer *writer, failure *why);

static inline void histogram_add(histogram_writer *self, occurrence found) {
    counter_add(&self->level, found.key, found.count);
    if (!self->occurrences) return;
    found.level = self->level_count;
    BUFFER_PUSH(self->occurrences, occurrence, found);
}

/* False when the work is cancelled or the histogram has outgrown its memory. */
bool histogram_continue(histogram_writer *self, failure *why);
bool histogram_end_level(histogram_writer *self, failure *why);

/* Each vertex's code at the next level, from those of this one. False when memory runs out. */
typedef bool relabeling(const histogram_writer *writer, const uint64_t *codes, uint64_t *next);

/* Counts the vertices' codes at levels `first_level` to h. Those of level 0 come from `recode`,
 * which is given each label's code. */
bool histogram_count_levels(histogram_writer *self, uint32_t first_level,
                            uint64_t (*recode)(uint64_t code, const feature_options *options),
                            relabeling *relabel, failure *why);

/* A feature type's `extract`. `occurrences` may be NULL. */
bool histogram_extract(histogram_counter *count, const adjacency *source,
                       const feature_options *options, buffer *out, buffer *occurrences,
                       work_context *context, failure *why);

/* Defines the feature type `type`, whose histograms `counter` fills. */
#define HISTOGRAM_FEATURES(type, stored_name, counter)                                             \
    static bool counter##_into(const adjacency *source, const feature_options *options,            \
                               buffer *out, work_context *context, failure *why) {                 \
        return histogram_extract(counter, source, options, out, NULL, context, why);               \
    }                                                                                              \
    const feature_type type = {stored_name, counter##_into}
