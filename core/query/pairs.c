#include "core/query/pairs.h"

enum { STRIPE_HITS = 1 << 20 };

void pair_walk_open(pair_walk *self, const search_terms *terms, work_context *context) {
    *self = (pair_walk){*terms, context};
    for (size_t i = 0; i < terms->corpus->count; i++)
        self->graph_count += !terms->mask || terms->mask[i];
    context->steps_planned += self->graph_count;
}

static search_query query_from(pair_walk *self, size_t position) {
    bool each_pair_once = self->terms.k == SIZE_MAX;
    search_query query = {graph_list_slice(self->terms.corpus, position, 1),
                          each_pair_once ? 0 : position, position + 1};
    self->searched_count++;
    if (self->groups.members) {
        query.suspects = duplicate_group_of(&self->groups, position, &query.suspect_count);
        query.considered = self->graph_count - (each_pair_once ? self->searched_count : 1);
    }
    return query;
}

static void empty_stripe(pair_walk *self) {
    search_results_free(self->results, self->count, self->context);
    self->count = 0;
}

bool pair_walk_next(pair_walk *self, failure *why) {
    const search_terms *terms = &self->terms;
    size_t graphs = terms->corpus->count, most_hits = MAX(MIN(terms->k, graphs), 1);
    size_t most = MIN(MAX(STRIPE_HITS / most_hits, 1), PAIRS_STRIPE);
    search_query queries[PAIRS_STRIPE];
    empty_stripe(self);
    if (!self->groups.members && terms->cutoff.distance == 0 &&
        operations_of(terms->spec)->invariant &&
        !duplicate_groups_find(&self->groups, terms->spec, terms->corpus, self->context, why))
        return false;
    for (; self->next < graphs && self->count < most; self->next++) {
        size_t position = self->next;
        if (terms->mask && !terms->mask[position]) continue;
        queries[self->count] = query_from(self, position);
        self->positions[self->count++] = position;
    }
    return !self->count ||
           search_all(terms, queries, self->count, self->results, self->context, why);
}

void pair_walk_close(pair_walk *self) {
    empty_stripe(self);
    duplicate_groups_free(&self->groups);
}
