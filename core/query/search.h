/* The graphs most like a query. The hits are those that ranking the whole row would give, bit for
 * bit, and nothing in a result depends on the number of threads. */
#pragma once

#include "core/interface/graph_list.h"
#include "core/query/ranking.h"

typedef struct {
    const kernel_spec *spec;
    const graph_list *corpus;
    const bool *mask; /* by position, the graphs that may be hits; NULL for all */
    size_t k;         /* at least 1; SIZE_MAX for no limit */
    rank_order order;
    pair_score cutoff; /* the least value and the greatest distance that a hit may have */

    /* If time runs out, give the hits that are proved so far instead of failing. */
    bool partial_results;

    bool unsorted; /* with no limit on k, the hits may come in any order */
} search_terms;

typedef struct {
    block_slice graph; /* not paged out */

    /* The positions from the one up to the other are left out as well. */
    size_t skip_from, skip_to;

    /* From a join, or else NULL: the only positions that can be hits, ascending. The search stops
     * at the first k hits among them, and looks at no others, so the join also says how many graphs
     * are not left out. */
    const size_t *suspects;
    size_t suspect_count, considered;
} search_query;

typedef struct {
    hit *hits; /* best first */
    size_t hit_count;
    size_t considered; /* the graphs that were not left out */
    size_t solved;     /* those of them whose value was computed */

    /* Time ran out. Each hit is true, but there may be others beyond `complete_to`, a distance that
     * is negative if even 0 is not settled. */
    bool partial;
    double complete_to;
} search_result;

/* One query, on `threads`, which may be NULL. The corpus must have been through graph_list_index.
 */
bool search_one(const search_terms *terms, const search_query *query, search_result *result,
                pool *threads, work_context *context, failure *why);

/* Fills a result for each query. Counts a step of progress for each, and plans none. */
bool search_all(const search_terms *terms, const search_query *queries, size_t count,
                search_result *results, work_context *context, failure *why);

/* Empties the results, and gives their memory back to the context that made them. */
void search_results_free(search_result *results, size_t count, work_context *context);
