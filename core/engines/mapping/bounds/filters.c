/* The three stages of lower bounds, as a search calls them. */
#include "core/engines/mapping/bounds/duals.h"
#include "core/engines/mapping/bounds/index.h"
#include "core/engines/mapping/bounds/query.h"
#include "core/engines/mapping/operations.h"

/* With fewer vertices in the query, solving takes little longer than the third stage would. With
 * fewer labels, the second stage is about as close. */
enum { THIRD_STAGE_VERTICES = 40, THIRD_STAGE_LABELS = 8 };

typedef struct {
    prepared_query query;
    value_rule rule;
    uint32_t dual_count; /* 0, or one for each table */
    dual_rows duals[MAX_LEVELS];
} mapping_query;

static void release(void *query, work_context *context) {
    (void)context;
    mapping_query *self = query;
    for (uint32_t i = 0; i < self->dual_count; i++) dual_rows_close(&self->duals[i]);
    prepared_query_close(&self->query);
    free(self);
}

static bool has_third_stage(const void *query) {
    return ((const mapping_query *)query)->dual_count;
}

/* The third stage holds a number for each of the query's labels and the other graph's points. */
static bool open_duals(mapping_query *self, span features, failure *why) {
    const mapping_model *model = &self->query.model;
    const label_histogram *own = &self->query.histogram;
    if (model->cost->norm != 2 || own->vertex_count < THIRD_STAGE_VERTICES ||
        own->label_count < THIRD_STAGE_LABELS || own->label_count > MAX_DENSE_LABELS)
        return true;
    for (uint32_t level = model->cost->first_table_level; level < model->level_count; level++)
        if (!dual_rows_open(&self->duals[self->dual_count++], mapping_space(model, level), features,
                            &self->query.claim, why))
            return false;
    return true;
}

static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    mapping_query *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    mapping_model model = mapping_model_of(spec);
    self->rule = value_rule_of(spec);
    self->dual_count = 0;
    bound_order key = {order == BY_DISTANCE   ? ORDER_BY_DISTANCE
                       : self->rule.laplacian ? ORDER_BY_LAPLACIAN_VALUE
                                              : ORDER_BY_GAUSSIAN_VALUE,
                       self->rule.sigma};
    if (prepared_query_open(&self->query, &model, key, features, context, why) &&
        open_duals(self, features, why))
        return self;
    release(self, context);
    return NULL;
}

static synopsis *build(const kernel_spec *spec, const feature_block *block, work_context *context,
                       failure *why) {
    mapping_model model = mapping_model_of(spec);
    return block_sums_build(&model, block, context, why);
}

static void bound_all(const void *query, const synopsis *digest, const synopsis *next,
                      quantized_bound *bounds) {
    (void)next;
    const block_sums *sums = (const void *)digest->bytes;
    prepared_query_bound_all(&((const mapping_query *)query)->query, sums, bounds);
}

static pair_score best_case(const void *query, quantized_bound bound) {
    const mapping_query *self = query;
    return quantized_bound_best_case(&self->rule, self->query.order.key == ORDER_BY_DISTANCE,
                                     bound);
}

static quantized_bound quantize(const void *query, pair_score cutoff) {
    const mapping_query *self = query;
    return quantized_bound_of_score(&self->rule, self->query.order.key == ORDER_BY_DISTANCE,
                                    cutoff);
}

static const char *marginals_of(block_slice one) {
    return bound_index_marginals(one.block->index, one.first);
}

/* Nearly every load here misses the cache. So the addresses of a graph's data are fetched well
 * ahead, and the data a little ahead. */
static void bound_each(const void *query, const block_slice *graphs, size_t count,
                       pair_score *best_cases) {
    enum { DATA_AHEAD = 8, ADDRESSES_AHEAD = 24, CACHE_LINE = 64 };
    const mapping_query *self = query;
    size_t lines = 2 * (size_t)mapping_table_count(&self->query.model);
    for (size_t i = 0, data = 0, addresses = 0; i < count; i++) {
        for (; addresses < MIN(i + ADDRESSES_AHEAD, count); addresses++) {
            block_slice one = graphs[addresses];
            const bound_index *index = one.block->index;
            __builtin_prefetch(&one.block->ranges[one.first]);
            __builtin_prefetch(&index->starts[one.first]);
        }
        for (; data < MIN(i + DATA_AHEAD, count); data++) {
            const char *features = slice_features(graphs[data], 0).data;
            const char *marginals = marginals_of(graphs[data]);
            __builtin_prefetch(features);
            __builtin_prefetch(features + CACHE_LINE);
            for (size_t line = 0; line < lines; line++)
                __builtin_prefetch(marginals + CACHE_LINE * line);
        }
        double bounds[MAX_LEVELS];
        prepared_query_bound_one(&self->query, slice_features(graphs[i], 0),
                                 marginals_of(graphs[i]), bounds);
        best_cases[i] = mapping_score(&self->rule, bounds);
    }
}

/* Starts from the second stage's bounds, and raises one level's at a time. The lowest go first,
 * since their points have the fewest coordinates. */
static bool bound_by_duals(const mapping_query *self, block_slice one, pair_score cutoff,
                           pair_score *best, arena *memory, failure *why) {
    span features = slice_features(one, 0);
    double bounds[MAX_LEVELS];
    prepared_query_bound_one(&self->query, features, marginals_of(one), bounds);
    for (const dual_rows *rows = self->duals;; rows++) {
        *best = mapping_score(&self->rule, bounds);
        if (rows == self->duals + self->dual_count || best->value < cutoff.value ||
            best->distance > cutoff.distance)
            return true;
        double bound;
        if (!context_continue(memory->context, why) ||
            !SIMD_CHOSEN(duals_bound)(rows, features, &bound, memory, why))
            return false;
        bounds[rows->space.level] = MAX(bounds[rows->space.level], bound * MATCH_SHORTFALL);
    }
}

static bool bound_closely(const void *query, const block_slice *graphs, size_t count,
                          pair_score cutoff, pair_score *best_cases, work_context *context,
                          failure *why) {
    arena memory = {.context = context};
    bool bounded = true;
    for (size_t i = 0; bounded && i < count; i++)
        bounded = bound_by_duals(query, graphs[i], cutoff, &best_cases[i], &memory, why);
    arena_free(&memory);
    return bounded;
}

const kernel_bounds MAPPING_BOUNDS = {
    prepare,
    release,
    &(const synopsis_operations){NULL, build, bound_all, best_case},
    quantize,
    bound_each,
    .has_third_stage = has_third_stage,
    .bound_closely = bound_closely,
};
