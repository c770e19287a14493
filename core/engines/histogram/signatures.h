/* A block's synopsis: a bit-sliced signature file (Faloutsos and Christodoulakis, 1984).
 *
 * As in rarity.h, each occurrence of a key is a feature of its own. A graph's signature is a Bloom
 * filter of its features. It can share with the query only those whose bits it has, so their
 * weights bound the sum of the minima from above. The signatures are stored a bit position at a
 * time, and a query reads only the positions of its own features.
 *
 * A false match costs in proportion to the feature's weight. So a heavy feature sets two bits and a
 * light one sets one (Bruck, Gao and Jiang, 2006). The lightest are the commonest, and would rule
 * out few graphs, so they set none, and two graphs are taken to share as much of those as they can.
 */
#pragma once

#include "core/engines/histogram/similarity.h"

/* One bit position of every graph of a block. Graph c has bit c / SLICE_WORDS of word
 * c % SLICE_WORDS, so that shifting a register of words brings out consecutive graphs. */
enum { SLICE_WORDS = BLOCK_CAPACITY / 16 };
typedef struct {
    _Alignas(SYNOPSIS_ALIGNMENT) uint16_t words[SLICE_WORDS];
} bit_slice;

/* The total weight of a graph's features that set bits, and of those that set none. */
typedef struct {
    uint64_t marked, unmarked;
} feature_weights;

/* The bytes of the synopsis. Two arrays of floats follow the slices: each graph's `marked` weight,
 * and then each graph's `unmarked`. */
typedef struct {
    uint32_t count, slice_count;
    bit_slice slices[];
} signatures;

static inline float *signatures_weights(const signatures *self) {
    return (float *)(void *)(self->slices + self->slice_count);
}

/* Scaled to the number of slices, each hash is the position of a bit. They are equal for a feature
 * that sets only one. */
typedef struct {
    uint32_t hashes[2], weight;
} signature_feature;

static inline size_t signature_position(uint32_t hash, uint32_t slice_count) {
    return (uint64_t)hash * slice_count >> 32;
}

size_t signature_most_features(const histogram *counts);

/* Appends those of a graph's features that set bits. */
feature_weights signature_features(similarity rule, const histogram *counts, buffer *features);

/* The `variant` and `build` of synopsis_operations. */
uint64_t signatures_variant(const kernel_spec *spec);
synopsis *signatures_build(const kernel_spec *spec, const feature_block *block,
                           work_context *context, failure *why);

/* ---- Bounds, in signature_bounds.c ---- */

extern const kernel_bounds SIGNATURE_BOUNDS;

/* Features of about the same weight are counted together, in 4 bits a graph. */
enum { MOST_IN_GROUP = 15 };
typedef struct {
    uint16_t count, weight; /* none of them weighs more */
} feature_group;

typedef struct {
    similarity_measure measure;
    float marked, unmarked;
    uint32_t group_count;
    const signature_feature *features; /* by falling weight */
    const feature_group *groups;
} signature_query;

/* A value v is quantized as (1 - v) times this, rounded down. Only 0 reaches it. */
enum { QUANTIZED_STEPS = 32000 };

typedef void signature_function(const signature_query *query, const signatures *index,
                                const signatures *next, quantized_bound *bounds);
SIMD_DECLARE(signature_function, signatures_bound);
