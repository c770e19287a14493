/* One ranking for several queries, by each graph's best score with any of them. In virtual
 * screening this is group fusion with the MAX rule. */
#pragma once

#include "core/query/search.h"

typedef struct {
    hit found;
    size_t query; /* the number of the query that has this score */
} query_hit;

/* Fills `hits` with query_hit, best first, and `totals` with everything of a result but its hits.
 * The counts are sums over the queries. The cutoff applies to each score, and where queries tie for
 * a graph the first of them counts. Memory grows with k, and not with the number of queries.
 *
 * `hits` starts empty, and its memory stays claimed in `context`. */
bool search_combined(const search_terms *terms, const search_query *queries, size_t count,
                     buffer *hits, search_result *totals, work_context *context, failure *why);
