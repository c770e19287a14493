/* One graph, prepared for lower bounds on its distances to others. The first stage bounds a
 * strip of graphs at a time from their sums, and the second one graph from its sorted marginals.
 * Any number of threads may read a prepared query. */
#pragma once

#include "core/engines/mapping/bounds/sums.h"
#include "core/engines/mapping/parameters.h"

/* mapping_match may give a distance that is short by 1e-5 of itself. */
#define MATCH_SHORTFALL (1 - 2e-5)

/* What the first stage's bounds order the graphs by. */
typedef struct {
    enum {
        ORDER_BY_DISTANCE,        /* the sum of the levels' distances d */
        ORDER_BY_GAUSSIAN_VALUE,  /* the mean of their exp(-d² / 2σ²) */
        ORDER_BY_LAPLACIAN_VALUE, /* the mean of their exp(-d / σ) */
    } key;
    const double *sigma; /* borrowed; one a level, unless by distance */
} bound_order;

/* One of the query's marginals, unpacked. */
typedef struct {
    /* A group of infinities comes before these, and a group of zeros after. */
    const float *values;

    /* From each position on, the sum of the values' parts above the mean, and of those up to it. */
    const float *above, *below;

    uint32_t size;
    float mean, error;
    double weight; /* one over the deviation */
} query_marginal;

struct prepared_query {
    mapping_model model;
    bound_order order;
    label_histogram histogram;
    marginal_writer writer; /* which has the query's sums */
    query_marginal *marginals;
    float *numbers; /* what those point into */
    growing_claim claim;
};

/* Borrows `features`, and must not be moved while open. Whether or not this succeeds, the query is
 * fit for prepared_query_close. */
bool prepared_query_open(prepared_query *self, const mapping_model *model, bound_order order,
                         span features, work_context *context, failure *why);
void prepared_query_close(prepared_query *self);

/* A quantized_bound is the upper 16 bits of a float that is not negative, so the two order alike.
 * The float is a lower bound on the distance, or on -log of the value, which does not underflow
 * where the value does. Lower is better either way.
 *
 * These give the greatest bound that a graph can have if it is at most that far, or has at least
 * that value. */
quantized_bound quantized_bound_of_distance(double distance);
quantized_bound quantized_bound_of_value(double value);

static inline quantized_bound quantized_bound_of_score(const value_rule *rule, bool by_distance,
                                                       pair_score score) {
    if (by_distance) return quantized_bound_of_distance(score.distance);
    return quantized_bound_of_value(score.value / (rule->normalize ? 1 : rule->level_count));
}

/* The inverse: a score that no graph with this bound can beat. */
pair_score quantized_bound_best_case(const value_rule *rule, bool by_distance,
                                     quantized_bound bound);

static inline quantized_bound quantize_bound(float bound) {
    union {
        float value;
        int32_t bits;
    } number = {bound};
    return (quantized_bound)(number.bits >> 16);
}

/* Writes a bound for each of the synopsis's graphs, and more up to a multiple of STRIP_WIDTH. */
static inline void prepared_query_bound_all(const prepared_query *self, const block_sums *sums,
                                            quantized_bound *bounds) {
    self->model.cost->bound_by_sums[simd_chosen()](self, sums, bounds);
}

/* Writes for each level a number that is not above the distance that mapping_match gives, from one
 * graph's features and its bound_index_marginals(). */
static inline void prepared_query_bound_one(const prepared_query *self, span features,
                                            const char *marginals, double *bounds) {
    self->model.cost->bound_by_marginals[simd_chosen()](self, features, marginals, bounds);
}
