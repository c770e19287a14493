/* Several queries against one corpus. */
#include "core/query/search.h"

typedef struct {
    const search_terms *terms;
    const search_query *queries;
    search_result *results;
    work_context *context;
    pool *threads; /* for each query; NULL when the queries alone keep all threads busy */
} query_set;

static bool run_query(void *closure, size_t number, failure *why) {
    const query_set *self = closure;
    if (!search_one(self->terms, &self->queries[number], &self->results[number], self->threads,
                    self->context, why))
        return false;
    self->context->steps_done++;
    return true;
}

bool search_all(const search_terms *terms, const search_query *queries, size_t count,
                search_result *results, work_context *context, failure *why) {
    bool plenty = count >= 4 * (size_t)pool_threads(context->pool);
    query_set self = {terms, queries, results, context, plenty ? NULL : context->pool};
    for (size_t i = 0; i < count; i++) results[i] = (search_result){0};
    if ((!count || graph_list_index(terms->corpus, terms->spec, terms->mask, context, why)) &&
        pool_run(context->pool, count, run_query, &self, why))
        return true;
    search_results_free(results, count, context);
    return false;
}

void search_results_free(search_result *results, size_t count, work_context *context) {
    for (size_t i = 0; i < count; i++) {
        context_unreserve(context, results[i].hit_count * sizeof(hit));
        free(results[i].hits);
        results[i] = (search_result){0};
    }
}
