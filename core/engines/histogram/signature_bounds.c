/* The filters of a search by signatures. The second stage repeats the argument of the first with
 * far more bit positions, so that few keys collide, and reads the graph's keys themselves. */
#include <math.h>

#include "core/base/claim.h"
#include "core/engines/histogram/signatures.h"

enum {
    /* The lightest keys are the commonest, and rule out few graphs. The first stage saves reading
     * those that together make up one part in this many of the query's weight. */
    UNREAD_PARTS = 40,

    /* The query weighs this many units. Rounding up adds at most a third and one unit a key, so
     * sums fit 16 bits. */
    TOTAL_UNITS = 1 << 15,

    POSITIONS_A_KEY = 64,
    MOST_POSITIONS = 1 << 22,
};

/* More than all that rounding to floats can change a value by. It is under one quantized step. */
static const double ROUNDING_ERROR = 1e-6;

typedef struct {
    /* Sums of products, and values that are not normalized, have no bounds here. Nor has a query
     * whose weight is 0 or past 32 bits. Every graph is then verified. */
    bool bounded;

    signature_query first_stage;
    growing_claim claim;
    uint32_t total, position_count;
    uint32_t *weight_at; /* by position, the query's weighted counts whose keys hash there */
} weighted_query;

static int by_falling_weight(const void *a, const void *b) {
    return COMPARE(((const weighted_feature *)b)->weight, ((const weighted_feature *)a)->weight);
}

static void plan_first_stage(signature_query *self, weighted_feature *keys, size_t count,
                             uint64_t total) {
    qsort(keys, count, sizeof *keys, by_falling_weight);
    uint64_t unit = howmany(total, TOTAL_UNITS), unread = total, heaviest = 0;
    key_group *group = NULL;
    for (size_t k = 0; k < MIN(count, MOST_READ_KEYS) && unread > total / UNREAD_PARTS; k++) {
        if (!group || group->key_count == MOST_GROUP_KEYS || 4 * keys[k].weight < 3 * heaviest) {
            heaviest = keys[k].weight;
            group = &self->groups[self->group_count++];
            *group = (key_group){0, howmany(heaviest, unit)};
        }
        group->key_count++;
        self->keys[self->key_count++] = keys[k].key;
        unread -= keys[k].weight;
    }
    self->total = (float)total;
    self->unit = (float)unit;
    self->unread = (float)unread;
}

static bool plan_stages(weighted_query *self, const histogram *counts, failure *why) {
    size_t count = counts->entry_count;
    self->position_count = MIN(POSITIONS_A_KEY * count, MOST_POSITIONS);
    size_t size =
        self->position_count * sizeof *self->weight_at + 2 * count * sizeof(weighted_feature);
    if (!claim_grow(&self->claim, size, why)) return false;
    weighted_feature *keys = ALLOCATE(weighted_feature, count);
    self->weight_at = ALLOCATE_ZEROED(uint32_t, self->position_count);
    bool allocated = keys && self->weight_at;
    for (size_t i = 0; allocated && i < count; i++) {
        keys[i] = (weighted_feature){histogram_key(counts, i),
                                     similarity_weighted_count(self->first_stage.rule, counts, i)};
        self->weight_at[slot_of_key(keys[i].key, self->position_count)] += keys[i].weight;
    }
    if (allocated) plan_first_stage(&self->first_stage, keys, count, self->total);
    free(keys);
    return allocated || failure_no_memory(why);
}

static void release(void *query, work_context *context) {
    (void)context;
    weighted_query *self = query;
    free(self->weight_at);
    claim_release(&self->claim);
    free(self);
}

/* A distance falls as the value rises, so the order plays no part. */
static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    (void)order;
    weighted_query *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    similarity rule = self->first_stage.rule = similarity_of(spec);
    wide_count total = similarity_with_itself(rule, histogram_of(features));
    self->bounded =
        rule.unit && rule.measure != SIMILARITY_DOT_PRODUCT && total && total <= UINT32_MAX;
    self->total = total;
    self->claim.context = context;
    if (!self->bounded || plan_stages(self, histogram_of(features), why)) return self;
    release(self, context);
    return NULL;
}

static void bound_block(const void *query, const feature_block *block, quantized_bound *bounds) {
    const weighted_query *self = query;
    if (self->bounded)
        SIMD_CHOSEN(signatures_bound)(&self->first_stage, block, bounds);
    else
        memset(bounds, 0, block->count * sizeof *bounds);
}

static quantized_bound quantize(const void *query, pair_score cutoff) {
    (void)query;
    double least = fmax(cutoff.value, 1 - cutoff.distance * cutoff.distance / 2);
    return (quantized_bound)((1 - fmin(fmax(least, 0), 1) + ROUNDING_ERROR) * QUANTIZED_STEPS);
}

static pair_score best_case(const weighted_query *self, block_slice one) {
    const histogram *counts = histogram_of(slice_features(one, 0));
    similarity rule = self->first_stage.rule;
    uint64_t found = 0, most_for_one = rule.weights ? RARITY_MOST_WEIGHT : 1;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        uint64_t weight =
            self->weight_at[slot_of_key(histogram_key(counts, i), self->position_count)];
        /* The graph's own count is worth looking up only where the query's is high. */
        if (weight > most_for_one) {
            uint64_t own = similarity_weighted_count(rule, counts, i);
            weight = MIN(weight, own);
        }
        found += weight;
    }
    if (!found) return (pair_score){0, similarity_unit_distance(0)};
    float total;
    signatures_totals(rule, one, &total);
    double shared = fmin((double)MIN(found, self->total), total);
    double value = fmin(similarity_value(rule, shared, self->total, total) + ROUNDING_ERROR, 1);
    return (pair_score){value, similarity_unit_distance(value)};
}

static void bound_each(const void *query, const block_slice *graphs, size_t count,
                       pair_score *best_cases) {
    enum { CACHE_LINE = 64, PREFETCHED_BYTES = 2048 };
    const weighted_query *self = query;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(graphs[i].block->ranges + graphs[i].first);
    for (size_t i = 0; i < count; i++) {
        span next = slice_features(graphs[MIN(i + 1, count - 1)], 0);
        for (size_t at = 0; at < MIN(next.size, PREFETCHED_BYTES); at += CACHE_LINE)
            __builtin_prefetch(next.data + at);
        best_cases[i] = self->bounded ? best_case(self, graphs[i]) : (pair_score){INFINITY, 0};
    }
}

const kernel_bounds SIGNATURE_BOUNDS = {prepare, release, bound_block, quantize, bound_each};
