/* The hits of each of a corpus's own graphs in turn, a stripe at a time, in bounded memory. They
 * come from a join where that pays, and otherwise from a search for each graph. */
#pragma once

#include "core/query/join.h"

enum { PAIRS_STRIPE = 256 };

/* With a limit on k, each graph gets its nearest among all the others. Without one, it gets the
 * hits that come after it in the corpus, so that each pair appears once. */
typedef struct {
    search_terms terms;
    work_context *context;
    size_t next;                        /* the first position not yet searched from */
    size_t graph_count, searched_count; /* of those that pass the mask */
    join *join;                         /* or NULL */

    /* The stripe: results[i] holds the hits of the graph at positions[i]. */
    size_t count;
    const feature_block *graphs; /* for searches */
    size_t positions[PAIRS_STRIPE];
    search_result results[PAIRS_STRIPE];
} pair_walk;

/* Borrows what the terms point to. Plans a step of progress for each graph. */
void pair_walk_open(pair_walk *self, const search_terms *terms, work_context *context);

/* A stripe of no graphs is the end. */
bool pair_walk_next(pair_walk *self, failure *why);
void pair_walk_close(pair_walk *self);
