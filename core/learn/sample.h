/* Some or all of an evaluation's graphs, and their matrix under any recipe. */
#pragma once

#include "core/learn/distance_cache.h"
#include "core/learn/feature_matrix.h"
#include "core/learn/plan.h"

static inline size_t memory_limit(const work_context *context) {
    return context->budget ? context->budget->limit : SIZE_MAX;
}

/* Whether so many graphs get a whole kernel matrix. If not, they get a feature matrix. It depends
 * on the limit on memory, and neither on the threads nor on other requests. */
bool whole_matrix_fits(size_t graphs, const work_context *context);

/* Its diagonal has a mean of 1. Just one of `whole` and `features` is filled. */
typedef struct {
    kernel_sum kernel; /* with whatever was automatic fitted on the sample */
    gram whole;        /* the caller claims its memory */
    feature_matrix features;
    work_context claims;
} training_matrix;

typedef struct {
    const evaluation_plan *plan;
    work_context *context;
    targets truth;
    uint32_t *rows; /* of each graph, among the plan's; ascending */
    const graph **graphs;
    distance_cache caches[MOST_GRIDS];
    buffer kept_terms; /* the matrices of terms that sums may need again */
    size_t cache_bytes_left;
} sample;

/* What a sample takes beside its caches, which it claims itself. */
size_t sample_bytes(size_t size);

/* A random sample, with as even a number of each class as there are graphs for, so that a rare
 * class can still tell candidates apart. Close it whether this succeeds or not. */
bool sample_open(sample *self, const evaluation_plan *plan, size_t size, work_context *context,
                 failure *why);

/* Accepts one that is {0}, and leaves it so. */
void sample_close(sample *self);

/* Computes what the recipe's matrix shares with those of others. Unlike making a matrix, it is not
 * thread-safe. */
bool sample_prepare(sample *self, const recipe *wanted, failure *why);

/* Free it whether this succeeds or not. */
bool training_matrix_make(training_matrix *self, const sample *source, const recipe *wanted,
                          failure *why);
void training_matrix_free(training_matrix *self);
