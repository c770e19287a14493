#include "core/query/pairs.h"

enum { STRIPE_HITS = 1 << 20 };

void pair_walk_open(pair_walk *self, const search_terms *terms, work_context *context) {
    *self = (pair_walk){*terms, context};
    size_t graphs = 0;
    for (size_t i = 0; i < terms->corpus->count; i++) graphs += !terms->mask || terms->mask[i];
    context->steps_planned += graphs;
}

bool pair_walk_next(pair_walk *self, failure *why) {
    const search_terms *terms = &self->terms;
    size_t graphs = terms->corpus->count, most_hits = MAX(MIN(terms->k, graphs), 1);
    size_t most = MIN(MAX(STRIPE_HITS / most_hits, 1), PAIRS_STRIPE);
    search_query queries[PAIRS_STRIPE];
    pair_walk_close(self);
    for (; self->next < graphs && self->count < most; self->next++) {
        size_t position = self->next;
        if (terms->mask && !terms->mask[position]) continue;
        queries[self->count] = (search_query){graph_list_slice(terms->corpus, position, 1),
                                              terms->k == SIZE_MAX ? 0 : position, position + 1};
        self->positions[self->count++] = position;
    }
    return !self->count ||
           search_all(terms, queries, self->count, self->results, self->context, why);
}

void pair_walk_close(pair_walk *self) {
    search_results_free(self->results, self->count, self->context);
    self->count = 0;
}
