/* The filter of a search by signatures. */
#include <math.h>

#include "core/base/claim.h"
#include "core/engines/histogram/signatures.h"

/* More than all that rounding to floats can change a value by. It is under one quantized step. */
static const double ROUNDING_ERROR = 1e-6;

typedef struct {
    /* Sums of products, and values that are not normalized, have no bounds here. Nor has a query
     * whose weight is 0 or near 31 bits. Every graph is then verified. */
    bool bounded;

    signature_query plan;
    buffer features, groups;
    growing_claim claim;
} weighted_query;

static int by_falling_weight(const void *a, const void *b) {
    return COMPARE(((const signature_feature *)b)->weight, ((const signature_feature *)a)->weight);
}

/* A feature counts as the heaviest of its group, which is at most a third more. */
static void form_groups(weighted_query *self, feature_weights own) {
    BUFFER_SORT(&self->features, signature_feature, by_falling_weight);
    const signature_feature *features = BUFFER_ITEMS(&self->features, signature_feature);
    size_t count = BUFFER_COUNT(&self->features, signature_feature);
    for (size_t next = 0; next < count;) {
        feature_group group = {0, features[next].weight};
        for (; next < count && group.count < MOST_IN_GROUP &&
               4 * features[next].weight >= 3U * group.weight;
             group.count++)
            next++;
        buffer_append(&self->groups, &group, sizeof group);
    }
    self->plan.marked = (float)own.marked;
    self->plan.unmarked = (float)own.unmarked;
    self->plan.features = features;
    self->plan.groups = BUFFER_ITEMS(&self->groups, feature_group);
    self->plan.group_count = BUFFER_COUNT(&self->groups, feature_group);
}

static void release(void *query, work_context *context) {
    (void)context;
    weighted_query *self = query;
    buffer_free(&self->features);
    buffer_free(&self->groups);
    claim_release(&self->claim);
    free(self);
}

/* A distance falls as the value rises, so the order plays no part. */
static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    (void)order;
    weighted_query *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    similarity rule = similarity_of(spec);
    const histogram *counts = histogram_of(features);
    *self = (weighted_query){rule.unit && rule.measure != SIMILARITY_DOT_PRODUCT && counts->total &&
                                 counts->total <= INT32_MAX / (2 * RARITY_MOST_WEIGHT),
                             {rule.measure},
                             .claim = {context}};
    if (!self->bounded) return self;
    /* Sorting takes a copy. */
    if (claim_grow(&self->claim, 2 * signature_most_features(counts) * sizeof(signature_feature),
                   why)) {
        form_groups(self, signature_features(rule, counts, &self->features));
        if (!self->features.failed && !self->groups.failed) return self;
        failure_no_memory(why);
    }
    release(self, context);
    return NULL;
}

static void bound_all(const void *query, const synopsis *digest, const synopsis *next,
                      quantized_bound *bounds) {
    const weighted_query *self = query;
    const signatures *index = (const void *)digest->bytes;
    if (self->bounded)
        SIMD_CHOSEN(signatures_bound)(&self->plan, index, (const void *)next->bytes, bounds);
    else
        memset(bounds, 0, index->count * sizeof *bounds);
}

static quantized_bound quantize(const void *query, pair_score cutoff) {
    (void)query;
    double least = fmax(cutoff.value, 1 - cutoff.distance * cutoff.distance / 2);
    return (quantized_bound)((1 - fmin(fmax(least, 0), 1) + ROUNDING_ERROR) * QUANTIZED_STEPS);
}

static pair_score best_case(const void *query, quantized_bound bound) {
    if (!((const weighted_query *)query)->bounded) return (pair_score){INFINITY, 0};
    double value = 1 - (double)bound / QUANTIZED_STEPS;
    if (bound < QUANTIZED_STEPS) value = fmin(value + ROUNDING_ERROR, 1);
    return (pair_score){value, similarity_unit_distance(value)};
}

const kernel_bounds SIGNATURE_BOUNDS = {
    prepare, release, .quantize = quantize,
    .synopses =
        &(const synopsis_operations){signatures_variant, signatures_build, bound_all, best_case}};
