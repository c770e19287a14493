#include "core/query/pairs.h"

enum { STRIPE_HITS = 1 << 20 };

void pair_walk_open(pair_walk *self, const search_terms *terms, work_context *context) {
    *self = (pair_walk){*terms, context};
    for (size_t i = 0; i < terms->corpus->count; i++)
        self->graph_count += !terms->mask || terms->mask[i];
    context->steps_planned += self->graph_count;
}

static search_query query_from(pair_walk *self, uint32_t number) {
    size_t position = self->positions[number];
    bool each_pair_once = self->terms.k == SIZE_MAX;
    search_query query = {{self->graphs, number, 1}, each_pair_once ? 0 : position, position + 1};
    self->searched_count++;
    if (self->groups.members) {
        query.suspects = duplicate_group_of(&self->groups, position, &query.suspect_count);
        query.considered = self->graph_count - (each_pair_once ? self->searched_count : 1);
    }
    return query;
}

static void empty_stripe(pair_walk *self) {
    search_results_free(self->results, self->count, self->context);
    block_discard(self->graphs, self->context);
    self->graphs = NULL;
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
        !duplicate_groups_find(&self->groups, terms->spec, terms->corpus, terms->mask,
                               self->context, why))
        return false;
    size_t count = 0;
    for (size_t packed = 0; self->next < graphs && count < most && !block_is_full(count, packed);
         self->next++) {
        if (terms->mask && !terms->mask[self->next]) continue;
        packed += graph_list_at(terms->corpus, self->next).graph->size;
        self->positions[count++] = self->next;
    }
    if (!count) return true;
    self->graphs = graph_list_gather(terms->corpus, self->positions, count, self->context, why);
    if (!self->graphs) return false;
    for (; self->count < count; self->count++) queries[self->count] = query_from(self, self->count);
    return search_all(terms, queries, count, self->results, self->context, why);
}

void pair_walk_close(pair_walk *self) {
    empty_stripe(self);
    duplicate_groups_free(&self->groups);
}
