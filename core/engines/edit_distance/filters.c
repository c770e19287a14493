/* The first stage of a search. A quantized bound counts steps of about one edit, rounded up. */
#include "core/engines/edit_distance/counts.h"
#include "core/engines/edit_distance/operations.h"
#include "core/engines/edit_distance/solve.h"

typedef struct {
    edit_model model;
    int32_t step;
    count_query *counts;
} edit_query;

/* Values fall as distances rise, so both orders are the same. */
static void *prepare(const kernel_spec *spec, span features, rank_order order,
                     work_context *context, failure *why) {
    (void)order, (void)context;
    edit_model model = edit_model_of(spec);
    edit_graph subject = edit_graph_of(features);
    if (!edit_check_size(edit_graph_cost(&model.costs, &subject), why)) return NULL;
    edit_query *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    *self =
        (edit_query){model, edit_step(&model.costs), count_query_new(&model.costs, &subject, why)};
    if (self->counts) return self;
    free(self);
    return NULL;
}

static void release(void *query, work_context *context) {
    (void)context;
    free(((edit_query *)query)->counts);
    free(query);
}

static void bound_all(const void *query, const synopsis *digest, const synopsis *next,
                      quantized_bound *bounds) {
    (void)next;
    const edit_query *self = query;
    const count_index *index = (const void *)digest->bytes;
    SIMD_CHOSEN(count_bounds)(self->counts, index, self->step, WORST_QUANTIZED_BOUND, bounds);
}

static quantized_bound quantize(const void *query, pair_score cutoff) {
    const edit_query *self = query;
    int32_t limit = edit_limit(&self->model, &cutoff);
    return (quantized_bound)(limit < 0 ? -1
                                       : MIN(howmany(limit, self->step), WORST_QUANTIZED_BOUND));
}

static score_range dequantize(const void *query, quantized_bound bound) {
    const edit_query *self = query;
    int64_t most = (int64_t)bound * self->step, least = MAX(most - self->step + 1, 0);
    if (bound == WORST_QUANTIZED_BOUND) most = NO_EDIT_LIMIT;
    return (score_range){edit_score(&self->model, MIN(least, NO_EDIT_LIMIT)),
                         edit_score(&self->model, MIN(most, NO_EDIT_LIMIT))};
}

const kernel_bounds EDIT_BOUNDS = {prepare, release,
                                   &(const synopsis_operations){NULL, count_index_build, bound_all},
                                   quantize, .dequantize = dequantize};
