/* The two stages of lower bounds, as a search calls them. */
#include "core/engines/mapping/bounds/query.h"
#include "core/engines/mapping/operations.h"

typedef struct {
    prepared_query query;
    value_rule rule;
} mapping_query;

static void release(void *query, work_context *context) {
    (void)context;
    prepared_query_close(&((mapping_query *)query)->query);
    free(query);
}

static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    mapping_query *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    mapping_model model = mapping_model_of(spec);
    self->rule = value_rule_of(spec);
    bound_order key = {order == BY_DISTANCE   ? ORDER_BY_DISTANCE
                       : self->rule.laplacian ? ORDER_BY_LAPLACIAN_VALUE
                                              : ORDER_BY_GAUSSIAN_VALUE,
                       self->rule.sigma};
    if (prepared_query_open(&self->query, &model, key, features, context, why)) return self;
    release(self, context);
    return NULL;
}

static void bound_block(const void *query, const feature_block *block, quantized_bound *bounds) {
    prepared_query_bound_all(&((const mapping_query *)query)->query, block->index, bounds);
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
            __builtin_prefetch(&index->marginal_starts[one.first]);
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

const kernel_bounds MAPPING_BOUNDS = {prepare, release, bound_block, quantize, bound_each};
