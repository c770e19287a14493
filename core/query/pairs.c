#include "core/query/pairs.h"

enum { STRIPE_HITS = 1 << 20 };

void pair_walk_open(pair_walk *self, const search_terms *terms, work_context *context) {
    *self = (pair_walk){*terms, context};
    for (size_t i = 0; i < terms->corpus->count; i++)
        self->graph_count += !terms->mask || terms->mask[i];
    context->steps_planned += self->graph_count;
}

/* For the graph that is number `number` of the stripe. It lacks the graph's features. */
static search_query query_from(const pair_walk *self, size_t number) {
    size_t position = self->positions[number];
    bool once = self->terms.k == SIZE_MAX;
    return (search_query){.skip_from = once ? 0 : position,
                          .skip_to = position + 1,
                          .considered =
                              self->graph_count - 1 - (once ? self->searched_count + number : 0)};
}

static void empty_stripe(pair_walk *self) {
    search_results_free(self->results, self->count, self->context);
    block_discard(self->graphs, self->context);
    self->graphs = NULL;
    self->count = 0;
}

/* Returns how many it listed. */
static size_t list_next_graphs(pair_walk *self, size_t most) {
    const search_terms *terms = &self->terms;
    size_t count = 0, packed = 0;
    for (size_t i = self->next;
         i < terms->corpus->count && count < most && !block_is_full(count, packed); i++) {
        if (terms->mask && !terms->mask[i]) continue;
        packed += graph_list_at(terms->corpus, i).graph->size;
        self->positions[count++] = i;
    }
    return count;
}

/* Any graph may be a hit of any other, so the stripe is as short as that demands. */
static bool search_stripe(pair_walk *self, failure *why) {
    const search_terms *terms = &self->terms;
    size_t most_hits = MAX(MIN(terms->k, terms->corpus->count), 1);
    size_t count = list_next_graphs(self, MIN(MAX(STRIPE_HITS / most_hits, 1), PAIRS_STRIPE));
    search_query queries[PAIRS_STRIPE];
    self->graphs = graph_list_gather(terms->corpus, self->positions, count, self->context, why);
    if (!self->graphs) return false;
    for (; self->count < count; self->count++) {
        queries[self->count] = query_from(self, self->count);
        queries[self->count].graph = (block_slice){self->graphs, self->count, 1};
    }
    return search_all(terms, queries, count, self->results, self->context, why);
}

typedef struct {
    pair_walk *walk;
    atomic_size_t taken, hit_count;
} stripe_join;

/* Each task takes the next graph, so those that are done are the first so many. */
static bool join_next_graph(void *closure, size_t task, failure *why) {
    (void)task;
    stripe_join *job = closure;
    pair_walk *self = job->walk;
    if (job->hit_count >= STRIPE_HITS) return true;
    size_t number = job->taken++;
    if (!join_search(self->join, self->positions[number], query_from(self, number),
                     &self->results[number], why))
        return false;
    job->hit_count += self->results[number].hit_count;
    self->context->steps_done++;
    return true;
}

/* Few graphs have many hits, so the stripe is long, and ends early if it fills. */
static bool join_stripe(pair_walk *self, failure *why) {
    stripe_join job = {self};
    bool joined = pool_run(self->context->pool, list_next_graphs(self, PAIRS_STRIPE),
                           join_next_graph, &job, why);
    self->count = job.taken;
    return joined;
}

bool pair_walk_next(pair_walk *self, failure *why) {
    empty_stripe(self);
    if (self->searched_count == self->graph_count) return true;
    if ((!self->searched_count && !join_open(&self->join, &self->terms, self->context, why)) ||
        !(self->join ? join_stripe : search_stripe)(self, why))
        return false;
    self->searched_count += self->count;
    self->next = self->positions[self->count - 1] + 1;
    return true;
}

void pair_walk_close(pair_walk *self) {
    empty_stripe(self);
    join_close(self->join);
}
