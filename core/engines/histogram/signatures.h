/* A block's bit-sliced signature file (Faloutsos and Christodoulakis, 1984), and the bounds that it
 * gives a search.
 *
 * Each key of a graph sets one bit of the graph's signature. A graph can share with the query only
 * those keys whose bits it has, so their weighted counts in the query bound the sum of the minima
 * from above. The signatures are stored a bit position at a time, and a query reads only the
 * positions of its own keys. */
#pragma once

#include <pthread.h>

#include "core/engines/histogram/similarity.h"

/* One bit position of every graph of a block. Graph c has bit c / SLICE_WORDS of word
 * c % SLICE_WORDS, so that shifting a register of words brings out consecutive graphs. */
enum { SLICE_WORDS = BLOCK_CAPACITY / 16 };
typedef struct {
    uint16_t words[SLICE_WORDS];
} bit_slice;

/* A bound also needs each graph's total weight. That depends on the calibration, as an index may
 * not, so the totals are computed on demand and kept for the calibrations that were used last. */
enum { KEPT_TOTALS = 2 };
typedef struct {
    pthread_mutex_t lock;
    uint64_t ids[KEPT_TOTALS], last_used; /* an id of 0 marks a place that is free */
    float totals[KEPT_TOTALS][BLOCK_CAPACITY];
} total_weights;

typedef struct {
    size_t slice_count;
    const bit_slice *slices;
    total_weights *kept;
} signatures;

/* A histogram kernel's `index`. */
void *signatures_build(const kernel_spec *spec, const feature_block *block, size_t *size,
                       work_context *context, failure *why);

/* The total weights of some graphs of an indexed block, to the precision of a float. */
void signatures_totals(similarity rule, block_slice graphs, float *totals);

/* ---- Bounds, in signature_bounds.c ---- */

extern const kernel_bounds SIGNATURE_BOUNDS;

/* Keys of about the same weight are counted together, in 4 bits a graph. */
enum { MOST_GROUP_KEYS = 15, MOST_READ_KEYS = 1024 };
typedef struct {
    uint16_t key_count, units; /* each of the keys weighs at most this many units */
} key_group;

/* The first stage of a query. */
typedef struct {
    similarity rule;
    float total, unit;
    float unread; /* the weight of the keys that are not listed, which every graph may have */
    uint32_t key_count, group_count;
    uint64_t keys[MOST_READ_KEYS]; /* by falling weight */
    key_group groups[MOST_READ_KEYS];
} signature_query;

/* A value v is quantized as (1 - v) times this. */
enum { QUANTIZED_STEPS = 32000 };

typedef void signature_function(const signature_query *query, const feature_block *block,
                                quantized_bound *bounds);
SIMD_DECLARE(signature_function, signatures_bound);
