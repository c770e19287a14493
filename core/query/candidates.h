/* A search under way, and the steps that all its kinds of round share: listing candidates, and
 * verifying them in batches. For search.c and deepening.c alone. */
#pragma once

#include "core/query/search.h"

enum {
    LEFT_OUT = WORST_QUANTIZED_BOUND + 1,
    STRIP = 32, /* bounds are read this many at a time, which compilers vectorize */
    MOST_IN_CHUNK = 256,
    GUESSED_NANOSECONDS = 2000, /* for a pair under a tight cutoff */
};

typedef struct {
    const search_terms *terms;
    const search_query *query;
    work_context *context;
    pool *threads;
    ranking best;
    size_t solved, claimed;
    bool partial;
    double complete_to;

    /* The first pass. Each partition is a run of whole blocks, with a ranking of its own. */
    size_t partition_count;
    ranking *partition_best;

    /* For a kernel with bounds. */
    const kernel_bounds *filters;
    void *prepared;
    quantized_bound *bounds; /* BLOCK_CAPACITY for each block, padded with LEFT_OUT */
    size_t bound_count;
    buffer candidates; /* hit: a best case, until it is verified */

    /* The candidates that the threads are working on, a chunk each. */
    hit *batch;
    size_t batch_size, chunk_size;
    pair_score batch_cutoff;
} search_state;

/* Raises the search's claim to what it now holds. */
bool search_claim(search_state *self, size_t held, failure *why);

bool search_score_columns(const search_state *self, block_slice columns, const void *index,
                          const pair_score *cutoff, const tile_scores *out, failure *why);

/* Lists the graphs whose bounds lie from `low` to `high`. */
bool candidates_list(search_state *self, quantized_bound low, quantized_bound high, failure *why);

/* The candidates that one task of the batch takes. */
hit *candidates_in_chunk(const search_state *self, size_t chunk, size_t *count);

/* A task for a batch: scores the candidates under `batch_cutoff`. */
bool candidates_verify_chunk(void *closure, size_t chunk, failure *why);

/* `nanoseconds` is a guess at what the task takes for one candidate. */
bool candidates_run_batch(search_state *self, hit *batch, size_t size, pool_task *task,
                          double nanoseconds, failure *why);
