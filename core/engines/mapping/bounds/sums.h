/* A block's synopsis: a few sums for each level of each graph, laid out so that vector code bounds
 * a strip of graphs at once. */
#pragma once

#include "core/engines/mapping/bounds/marginals.h"

/* The sums that are kept of each layer, which is a label histogram or a point table: those of the
 * block's commonest labels; the length of the vector of all other labels' sums; and the sum of the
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

/* The bytes of the synopsis. After the vertex counts come the sums: for each strip, each layer in
 * turn. */
struct block_sums {
    uint32_t count;
    summed_labels of_histograms, of_tables;
    _Alignas(SYNOPSIS_ALIGNMENT) float vertex_counts[]; /* for whole strips */
};

/* It depends on the model's cost and level count alone. */
synopsis *block_sums_build(const mapping_model *model, const feature_block *block,
                           work_context *context, failure *why);

static inline strip_sums *block_sums_strips(const block_sums *self) {
    return (strip_sums *)(void *)(self->vertex_counts + roundup((size_t)self->count, STRIP_WIDTH));
}

static inline const summed_labels *block_sums_labels(const block_sums *self, uint32_t layer) {
    return layer ? &self->of_tables : &self->of_histograms;
}

/* Reduces one layer of a marginal_writer's sums to those that a synopsis keeps. */
void summed_labels_fold(const summed_labels *self, bool euclidean, const label_histogram *histogram,
                        const double *sums, double rows[SUM_COUNT]);
