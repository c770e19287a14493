/* The features of every histogram kernel: how often each key occurs, level by level.
 *
 * A key is a 64-bit hash of a level and a label of that level. A kernel with many keys may have
 * narrow ones, whose low 32 bits are 0 and are not stored. */
#pragma once

#include "core/base/counter.h"
#include "core/base/hash.h"
#include "core/interface/kernel.h"

typedef unsigned __int128 wide_count;

/* The stored form. Each level's keys ascend. The counts follow the keys, `count_size` bytes each
 * and low byte first, and last comes one uint32_t a level: where its entries end. */
typedef struct {
    uint64_t square_low, square_high; /* the sum of the squared counts */
    uint64_t total;                   /* the sum of the counts */
    uint32_t entry_count;
    uint16_t level_count;
    uint8_t count_size;
    bool narrow;
    uint64_t keys[]; /* uint32_t if `narrow` */
} histogram;

static inline const histogram *histogram_of(span features) { return (const void *)features.data; }

static inline wide_count histogram_square(const histogram *self) {
    return (wide_count)self->square_high << 64 | self->square_low;
}

static inline uint64_t histogram_key(const histogram *self, size_t entry) {
    const uint32_t *halves = (const void *)self->keys;
    return self->narrow ? (uint64_t)halves[entry] << 32 : self->keys[entry];
}

static inline const uint8_t *histogram_counts(const histogram *self) {
    return (const uint8_t *)self->keys + (size_t)self->entry_count * (self->narrow ? 4 : 8);
}

static inline uint64_t histogram_count(const histogram *self, size_t entry) {
    const uint8_t *bytes = histogram_counts(self);
    if (self->count_size == 1) return bytes[entry];
    uint64_t count = 0;
    for (size_t i = self->count_size; i--;)
        count = count << 8 | bytes[entry * self->count_size + i];
    return count;
}

/* Level `level_count` starts at `entry_count`. */
static inline uint32_t histogram_level_start(const histogram *self, uint32_t level) {
    const uint8_t *ends = histogram_counts(self) + (size_t)self->entry_count * self->count_size;
    uint32_t start = 0;
    if (level) memcpy(&start, ends + (level - 1) * sizeof start, sizeof start);
    return start;
}

#define WHOLE_GRAPH UINT32_MAX

/* `count` occurrences of a key at one vertex, or in the WHOLE_GRAPH. Explanations list these. */
typedef struct {
    uint64_t key, count;
    uint32_t level, vertex;

    /* For paths, which end at `vertex`: their length, and a vertex with the label that they start
     * from. If `is_pair`, there is one path, and it starts at that very vertex. */
    uint32_t length, start;
    bool is_pair;

    bool once; /* the key counts 1 however often it occurs */
    feature_detail detail;
} occurrence;

/* Collects a graph's keys a level at a time. */
typedef struct {
    const adjacency *source;
    const kernel_spec *spec;
    work_context *context;
    buffer *occurrences; /* if not NULL, gets each one */

    counter level;
    buffer entries; /* counter_entry, of the levels that have ended */
    uint32_t level_count, ends[MAX_LEVELS];
    size_t reserved;
} histogram_writer;

typedef enum {
    SIMILARITY_DOT_PRODUCT,  /* the sum of the counts' products */
    SIMILARITY_INTERSECTION, /* the sum of their minima */
    SIMILARITY_MINMAX,       /* the sum of their minima over the sum of their maxima */
    SIMILARITY_TANIMOTO,     /* each level's intersection over its union, averaged */
} similarity_measure;

/* A histogram kernel's `definition`: what it counts, and how it compares counts by default. */
typedef struct {
    bool (*count)(histogram_writer *writer, failure *why);
    similarity_measure measure;
    uint32_t first_level; /* the rounds of relabeling before the first that is counted */

    /* Narrow keys of different levels may be equal, so a kernel that has them has one level. */
    bool narrow_keys;

    /* Counts may be too large to write in unary, as the vectors of an intersection do. */
    bool large_counts;

    /* If not NULL, refuses a graph that is beyond the kernel. */
    bool (*accepts)(const kernel_spec *spec, const graph *subject, failure *why);
} histogram_definition;

static inline const histogram_definition *histogram_definition_of(const kernel_spec *spec) {
    return spec->kernel->definition;
}

static inline void histogram_add(histogram_writer *self, occurrence found) {
    counter_entry *entry = counter_entry_of(&self->level, found.key);
    if (entry) entry->count = found.once ? 1 : entry->count + found.count;
    if (!self->occurrences) return;
    found.level = self->level_count;
    BUFFER_PUSH(self->occurrences, occurrence, found);
}

/* Adds one occurrence of the narrow key for a code. The key's lowest stored bit says whether it
 * counts once, or else a collision of the two kinds would give a count that depends on their order.
 */
static inline void histogram_add_narrow(histogram_writer *self, uint64_t code, occurrence found) {
    found.key = (hash_mix(code) >> 33 << 1 | found.once) << 32;
    found.count = 1;
    histogram_add(self, found);
}

/* False when the work is cancelled or the histogram has outgrown its memory. */
bool histogram_continue(histogram_writer *self, failure *why);
bool histogram_end_level(histogram_writer *self, failure *why);

/* Each vertex's code at the next level, from those of this one, or at level 0 from the codes of the
 * labels themselves. False when memory runs out. */
typedef bool relabeling(const histogram_writer *writer, const uint64_t *codes, uint64_t *next);

/* Counts the vertices' codes at each level. A NULL `start` leaves the labels' codes as they are. */
bool histogram_count_levels(histogram_writer *self, relabeling *start, relabeling *relabel,
                            failure *why);

/* Appends the stored form to `out`, and each occurrence to `occurrences` unless that is NULL. */
bool histogram_extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                       buffer *occurrences, work_context *context, failure *why);
