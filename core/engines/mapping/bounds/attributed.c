/* The two stages of lower bounds for COST_ATTRIBUTED. Its points depend on the scaler, so no index
 * can hold them. The synopsis is a copy of the label histograms, and the second bounds each axis
 * alone: see slabs.h. */
#include "core/engines/mapping/costs/attributed.h"
#include "core/engines/mapping/bounds/query.h"
#include "core/engines/mapping/bounds/slabs.h"
#include "core/engines/mapping/costs/vectors.h"
#include "core/engines/mapping/operations.h"

typedef struct {
    slab_query slabs;
    const scaler *scaler;
    value_rule rule;
    bool by_distance;
    growing_claim claim;
} attributed_query;

static void release(void *query, work_context *context) {
    (void)context;
    attributed_query *self = query;
    claim_release(&self->claim);
    free(self->slabs.groups);
    free(self);
}

static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    attributed_query *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    const scaler *units = mapping_model_of(spec).scaler;
    vector_graph own = attributed_graph_of(features, units);
    *self = (attributed_query){{own.histogram, spec_levels(spec)},
                               units,
                               value_rule_of(spec),
                               order == BY_DISTANCE,
                               {context}};
    size_t groups = (size_t)slab_group_count(&own.histogram) * spec_levels(spec);
    if (claim_cover(&self->claim, groups * sizeof(query_group), why) &&
        (((self->slabs.groups = ALLOCATE(query_group, groups)) &&
          SIMD_CHOSEN(slabs_prepare)(&self->slabs, &own)) ||
         failure_no_memory(why)))
        return self;
    release(self, context);
    return NULL;
}

static quantized_bound quantize(const void *query, pair_score cutoff) {
    const attributed_query *self = query;
    return quantized_bound_of_score(&self->rule, self->by_distance, cutoff);
}

/* Leaving out the measurements brings no two points further apart. */
static double bound_by_labels(const attributed_query *self, span features) {
    label_histogram other = label_histogram_of(features);
    return one_hot_distance(&self->slabs.histogram, &other) * MATCH_SHORTFALL;
}

/* The start of some features: just their label histogram. */
static span histogram_bytes(const char *features) {
    label_histogram histogram = label_histogram_of((span){features});
    return (span){features, (const char *)(histogram.counts + histogram.label_count) - features};
}

/* The histograms follow one another, each on a multiple of 8 bytes. */
static synopsis *build(const kernel_spec *spec, const feature_block *block, work_context *context,
                       failure *why) {
    (void)spec;
    size_t size = 0;
    for (uint32_t i = 0; i < block->count; i++)
        size += roundup(histogram_bytes(block_features(block, i).data).size, 8);
    synopsis *built = synopsis_new(size, context, why);
    if (!built) return NULL;
    char *next = built->bytes;
    for (uint32_t i = 0; i < block->count; i++) {
        span histogram = histogram_bytes(block_features(block, i).data);
        memcpy(next, histogram.data, histogram.size);
        next += roundup(histogram.size, 8);
    }
    return built;
}

static void bound_all(const void *query, const synopsis *digest, const synopsis *next,
                      quantized_bound *bounds) {
    (void)next;
    const attributed_query *self = query;
    const char *rest = digest->bytes;
    double by_level[MAX_LEVELS] = {0};
    for (size_t i = 0; rest < digest->bytes + digest->size; i++) {
        span histogram = histogram_bytes(rest);
        by_level[0] = bound_by_labels(self, histogram);
        bounds[i] = quantize(self, mapping_score(&self->rule, by_level));
        rest += roundup(histogram.size, 8);
    }
}

static pair_score best_case(const void *query, quantized_bound bound) {
    const attributed_query *self = query;
    return quantized_bound_best_case(&self->rule, self->by_distance, bound);
}

static void bound_each(const void *query, const block_slice *graphs, size_t count,
                       pair_score *best_cases) {
    const attributed_query *self = query;
    for (size_t i = 0; i < count; i++) {
        span features = slice_features(graphs[i], 0);
        vector_graph other = attributed_graph_of(features, self->scaler);
        double bounds[MAX_LEVELS];
        SIMD_CHOSEN(slabs_bound)(&self->slabs, &other, bounds);
        for (uint32_t level = 0; level < self->rule.level_count; level++)
            bounds[level] *= MATCH_SHORTFALL;
        bounds[0] = fmax(bounds[0], bound_by_labels(self, features));
        best_cases[i] = mapping_score(&self->rule, bounds);
    }
}

const kernel_bounds ATTRIBUTED_BOUNDS = {
    prepare, release, &(const synopsis_operations){NULL, build, bound_all, best_case}, quantize,
    bound_each};
