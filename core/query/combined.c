/* A graph that is among the best k overall is among the best k of the query that gives its score,
 * since whatever precedes it there precedes it overall. So it is enough to merge each query's own k
 * hits into the best k so far. The last of those is then a cutoff for the queries that follow. */
#include "core/query/combined.h"

#include <math.h>

#include "core/base/claim.h"

/* Queries run a stripe at a time. Stripes double in size, so that the cutoff tightens early and the
 * threads seldom have to meet. */
enum { MOST_IN_STRIPE = 64, STRIPE_HITS = 1 << 16 };

/* A buffer may be twice the size of its content, and sorting takes a copy. */
enum { COPIES_OF_HIT = 3 };

static int compare_ranks(const void *left, const void *right, void *order) {
    const query_hit *a = left, *b = right;
    int ranks = hit_precedes(*(rank_order *)order, &b->found, &a->found) -
                hit_precedes(*(rank_order *)order, &a->found, &b->found);
    return ranks ? ranks : COMPARE(a->query, b->query);
}

static int compare_positions(const void *left, const void *right, void *order) {
    const query_hit *a = left, *b = right;
    int positions = COMPARE(a->found.position, b->found.position);
    return positions ? positions : compare_ranks(a, b, order);
}

/* Leaves each graph's best hit and, of those, the best k. Tightens the cutoff if there are k. */
static void keep_best(search_terms *terms, buffer *hits) {
    query_hit *all = BUFFER_ITEMS(hits, query_hit);
    size_t count = BUFFER_COUNT(hits, query_hit), kept = 0;
    qsort_r(all, count, sizeof *all, compare_positions, &terms->order);
    for (size_t i = 0; i < count; i++)
        if (!kept || all[i].found.position != all[kept - 1].found.position) all[kept++] = all[i];
    qsort_r(all, kept, sizeof *all, compare_ranks, &terms->order);
    hits->size = MIN(kept, terms->k) * sizeof *all;
    if (kept < terms->k) return;
    if (terms->order == BY_VALUE)
        terms->cutoff.value = all[terms->k - 1].found.value;
    else
        terms->cutoff.distance = all[terms->k - 1].found.distance;
}

static bool add_result(const search_result *result, size_t query, buffer *hits,
                       search_result *totals, growing_claim *claim, failure *why) {
    totals->considered += result->considered;
    totals->solved += result->solved;
    totals->partial |= result->partial;
    if (result->partial) totals->complete_to = MIN(totals->complete_to, result->complete_to);
    size_t size = hits->size + result->hit_count * sizeof(query_hit);
    if (!claim_cover(claim, COPIES_OF_HIT * size, why)) return false;
    for (size_t i = 0; i < result->hit_count; i++)
        BUFFER_PUSH(hits, query_hit, {result->hits[i], query});
    return !hits->failed || failure_no_memory(why);
}

bool search_combined(const search_terms *terms, const search_query *queries, size_t count,
                     buffer *hits, search_result *totals, work_context *context, failure *why) {
    search_terms tightened = *terms;
    growing_claim claim = {context};
    size_t most_hits = MAX(MIN(terms->k, terms->corpus->count), 1);
    size_t most = MIN(MAX(STRIPE_HITS / most_hits, 1), MOST_IN_STRIPE);
    *totals = (search_result){.complete_to = INFINITY};
    for (size_t first = 0, size; first < count; first += size) {
        search_result results[MOST_IN_STRIPE];
        size_t before = hits->size;
        size = MIN(MIN(first + 1, most), count - first);
        bool added = search_all(&tightened, queries + first, size, results, context, why);
        for (size_t i = 0; added && i < size; i++)
            added = add_result(&results[i], first + i, hits, totals, &claim, why);
        search_results_free(results, size, context);
        if (!added) {
            buffer_free(hits);
            claim_release(&claim);
            return false;
        }
        if (hits->size > before) keep_best(&tightened, hits);
    }
    return true;
}
