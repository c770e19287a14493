/* The lower-bound index of some graphs: every graph's sorted marginals, and a few sums a graph,
 * which are laid out so that vector code bounds a strip of graphs at once. Immutable once built. */
#pragma once

#include "core/engines/mapping/bounds/marginals.h"

/* The sums that are kept of each layer, which is a label histogram or a point table: those of the
 * index's commonest labels; the length of the vector of all other labels' sums; and the sum of the
 * points' lengths, which for a histogram is the vertex count. */
enum { SUM_LABELS = 7, SUM_OF_REST = SUM_LABELS, SUM_OF_LENGTHS, SUM_COUNT };

enum { STRIP_WIDTH = 32 };

/* A float that is not negative, in 16 bits: exact for integers up to 512, else within 2^-9. */
typedef uint16_t short_float;

static inline float short_float_value(short_float packed) {
    union {
        uint32_t bits;
        float value;
    } wide = {(uint32_t)packed << 15};
    return wide.value;
}

typedef struct {
    short_float rows[SUM_COUNT][STRIP_WIDTH];
} strip_sums;

/* The labels that have a sum of their own. */
typedef struct {
    uint32_t count;
    uint64_t codes[SUM_LABELS]; /* ascending */
} summed_labels;

struct bound_index {
    size_t size; /* in bytes */
    uint32_t count;
    summed_labels of_histograms, of_tables;
    const strip_sums *sums; /* for each strip: each layer in turn */
    const float *vertex_counts;
    const size_t *marginal_starts; /* in `marginals`, and then where the last one ends */
    const char *marginals;
};

/* One allocation, to free(). It depends on the model's cost and level count alone. Its `size` stays
 * claimed in `context`. */
bound_index *bound_index_new(const mapping_model *model, const feature_block *block,
                             work_context *context, failure *why);

static inline const char *bound_index_marginals(const bound_index *self, size_t position) {
    return self->marginals + self->marginal_starts[position];
}

static inline const summed_labels *bound_index_labels(const bound_index *self, uint32_t layer) {
    return layer ? &self->of_tables : &self->of_histograms;
}

/* Reduces one layer of a marginal_writer's sums to those that an index keeps. */
void summed_labels_fold(const summed_labels *self, bool euclidean, const label_histogram *histogram,
                        const double *sums, double rows[SUM_COUNT]);
