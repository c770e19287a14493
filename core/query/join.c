#include "core/query/join.h"

#include "core/query/prefixes.h"

enum {
    MOST_BOUNDED = 256, /* suspects at a time */
    PROBES = 64,        /* graphs from which the cost is estimated */

    /* A join of a part of the graphs is tried first. */
    TRIAL_PARTS = 16,
    LEAST_TRIAL = 32,
};

/* Roughly, in nanoseconds. Those "a byte" are for each byte of a typical graph's features. */
static const double SEARCH_START_COST = 10000, SEARCH_COST_A_GRAPH = 2;
static const double SEARCH_COST_A_GRAPH_A_BYTE = 0.002;
static const double READ_COST_A_BYTE = 5; /* to draw a sketch, prepare bounds or page in */
static const double ENTRY_COST = 300, POINT_COST = 5, LISTING_COST = 30;
static const double BOUND_COST = 60; /* half of it, as a search would bound half the suspects too */
static const double SCORE_COST_A_BYTE = 1;

typedef struct {
    uint32_t begin, end; /* in the forest's members */
    uint32_t root;
} bucket;

struct join {
    const search_terms *terms;
    work_context *context;
    prefixes sketches;
    kd_forest forest; /* without points it has no trees, and each bucket's members ascend */

    /* The buckets of the graph at position p are from starts[p] up to starts[p + 1]. */
    bucket *buckets;
    uint32_t *starts;
    growing_claim claim;
};

/* ---- Building ---- */

static bool add_bucket(join *self, const prefix_entry *entries, bucket added, failure *why) {
    for (uint32_t i = added.begin; i < added.end; i++)
        self->forest.members[i] = entries[i].position;
    if (self->forest.norm &&
        !kd_forest_add_tree(&self->forest, added.begin, added.end, &added.root, why))
        return false;
    for (uint32_t i = added.begin; i < added.end; i++)
        self->buckets[--self->starts[entries[i].position]] = added;
    return true;
}

static bool form_buckets(join *self, failure *why) {
    const prefix_entry *entries = BUFFER_ITEMS(&self->sketches.entries, prefix_entry);
    size_t count = BUFFER_COUNT(&self->sketches.entries, prefix_entry);
    size_t graphs = self->terms->corpus->count;
    if (count > INT32_MAX)
        return failure_set(why, FAILURE_LIMIT, "too_large", "The join has too many tokens.");
    if (!claim_grow(&self->claim,
                    count * (sizeof(size_t) + sizeof(bucket)) + graphs * sizeof(uint32_t), why))
        return false;
    self->forest = (kd_forest){
        self->sketches.norm, self->sketches.points, ALLOCATE(size_t, count), {self->context}};
    self->buckets = ALLOCATE(bucket, count);
    self->starts = ALLOCATE_ZEROED(uint32_t, graphs + 1);
    if (!self->forest.members || !self->buckets || !self->starts) return failure_no_memory(why);

    /* Each start begins as an end, and filling walks it down. */
    for (size_t i = 0; i < count; i++) self->starts[entries[i].position]++;
    for (size_t p = 0; p < graphs; p++) self->starts[p + 1] += self->starts[p];
    for (uint32_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && entries[end].token == entries[begin].token) end++;
        if (!add_bucket(self, entries, (bucket){begin, end}, why)) return false;
    }
    prefixes_free_entries(&self->sketches);
    return true;
}

/* `*made` is for join_close whether this succeeds or not. */
static bool build(join **made, const search_terms *terms, const feature_block *sample,
                  const void *choices, work_context *context, failure *why) {
    join *self = *made = malloc(sizeof *self);
    if (!self) return failure_no_memory(why);
    *self = (join){terms, context, .claim = {context}};
    return prefixes_find(&self->sketches, terms, sample, choices, context, why) &&
           form_buckets(self, why);
}

void join_close(join *self) {
    if (!self) return;
    prefixes_free(&self->sketches);
    kd_forest_free(&self->forest);
    free(self->forest.members);
    free(self->buckets);
    free(self->starts);
    claim_release(&self->claim);
    free(self);
}

/* ---- Searching ---- */

static int compare_positions(const void *a, const void *b) {
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

/* Lists, ascending, the graphs that share a bucket with this one and are within its radius.
 * Returns how many there were with the repeats. */
static size_t list_suspects(const join *self, size_t position, kd_query *near) {
    const kd_forest *forest = &self->forest;
    const bucket *first = self->buckets + self->starts[position];
    const bucket *end = self->buckets + self->starts[position + 1];
    if (forest->norm) {
        near->centre = &forest->points[position];
        near->radius = self->sketches.radii[position];
    }
    for (const bucket *each = first; each < end; each++)
        if (forest->norm)
            kd_forest_find(forest, each->root, near);
        else
            buffer_append(&near->found, forest->members + each->begin,
                          (each->end - each->begin) * sizeof(size_t));
    BUFFER_SORT(&near->found, size_t, compare_positions);
    size_t *found = BUFFER_ITEMS(&near->found, size_t), kept = 0;
    size_t listed = BUFFER_COUNT(&near->found, size_t);
    for (size_t i = 0; i < listed; i++)
        if (!kept || found[i] != found[kept - 1]) found[kept++] = found[i];
    near->found.size = kept * sizeof *found;
    return listed;
}

static const kernel_bounds *second_stage_of(const kernel_spec *spec) {
    const kernel_bounds *filters = operations_of(spec)->bounds;
    return filters && filters->bound_each ? filters : NULL;
}

/* By the kernel's last stage of bounds. If any graph is paged out, all are read and indexed as a
 * block of their own. */
static bool find_best_cases(const join *self, const void *prepared, const size_t *positions,
                            uint32_t count, pair_score *best_cases, failure *why) {
    const search_terms *terms = self->terms;
    const kernel_bounds *filters = second_stage_of(terms->spec);
    block_slice graphs[MOST_BOUNDED];
    bool in_memory = true;
    for (uint32_t i = 0; i < count; i++) {
        graphs[i] = graph_list_slice(terms->corpus, positions[i], 1);
        in_memory = in_memory && !block_is_paged_out(graphs[i].block);
    }
    const feature_block *read =
        in_memory ? NULL : graph_list_gather(terms->corpus, positions, count, self->context, why);
    for (uint32_t i = 0; read && i < count; i++) graphs[i] = (block_slice){read, i, 1};
    bool found = in_memory || (read && kernel_index_block(terms->spec, read, self->context, why));
    if (found && filters->has_third_stage && filters->has_third_stage(prepared))
        found = filters->bound_closely(prepared, graphs, count, terms->cutoff, best_cases,
                                       self->context, why);
    else if (found)
        filters->bound_each(prepared, graphs, count, best_cases);
    block_discard(read, self->context);
    return found && context_continue(self->context, why);
}

/* Drops the suspects that the kernel's bounds rule out. */
static bool bound_suspects(const join *self, span features, buffer *suspects, failure *why) {
    const search_terms *terms = self->terms;
    const kernel_bounds *filters = second_stage_of(terms->spec);
    if (!filters || !suspects->size) return true;
    void *prepared = filters->prepare(terms->spec, features, terms->order, self->context, why);
    if (!prepared) return false;
    size_t *all = BUFFER_ITEMS(suspects, size_t), count = BUFFER_COUNT(suspects, size_t), kept = 0;
    bool bounded = true;
    for (size_t first = 0; bounded && first < count; first += MOST_BOUNDED) {
        size_t size = MIN(count - first, MOST_BOUNDED);
        pair_score best[MOST_BOUNDED];
        bounded = find_best_cases(self, prepared, all + first, size, best, why);
        for (size_t i = 0; bounded && i < size; i++)
            if (best[i].value >= terms->cutoff.value && best[i].distance <= terms->cutoff.distance)
                all[kept++] = all[first + i];
    }
    suspects->size = kept * sizeof *all;
    filters->release(prepared, self->context);
    return bounded;
}

/* A search of suspects stops at the first k hits, which are the best only at distance 0. */
static bool verify(const join *self, const search_query *query, search_result *result,
                   failure *why) {
    search_terms terms = *self->terms;
    if (terms.cutoff.distance != 0) terms.k = SIZE_MAX;
    if (!search_one(&terms, query, result, NULL, self->context, why)) return false;
    if (result->hit_count <= self->terms->k) return true;
    hit *best = reallocarray(result->hits, self->terms->k, sizeof *best);
    if (!best) return failure_no_memory(why);
    context_unreserve(self->context, (result->hit_count - self->terms->k) * sizeof *best);
    result->hits = best;
    result->hit_count = self->terms->k;
    return true;
}

/* Without points, a graph's only bucket is its list of suspects as it stands. Among n copies of one
 * graph, the k nearest of each then take O(nk). */
static bool take_whole_bucket(const join *self, size_t position, search_query *query) {
    const bucket *own = &self->buckets[self->starts[position]];
    if (self->forest.norm || self->starts[position + 1] - self->starts[position] != 1) return false;
    query->suspects = self->forest.members + own->begin;
    query->suspect_count = own->end - own->begin;
    return true;
}

bool join_search(const join *self, size_t position, search_query query, search_result *result,
                 failure *why) {
    const graph_list *corpus = self->terms->corpus;
    kd_query near = {.skip_from = query.skip_from, .skip_to = query.skip_to};
    growing_claim claim = {self->context};
    const feature_block *loaded = NULL;
    if (!take_whole_bucket(self, position, &query)) list_suspects(self, position, &near);
    bool searched = (!near.found.failed || failure_no_memory(why)) &&
                    context_continue(self->context, why) &&
                    claim_grow(&claim, near.found.capacity, why);
    query.graph = graph_list_slice(corpus, position, 1);
    if (searched && (near.found.size || query.suspect_count > 1))
        searched = graph_list_fetch(corpus, &query.graph, &loaded, self->context, why) &&
                   bound_suspects(self, slice_features(query.graph, 0), &near.found, why);
    if (!query.suspects) {
        /* Even an empty list must not be NULL. */
        query.suspects = near.found.size ? BUFFER_ITEMS(&near.found, size_t) : &position;
        query.suspect_count = BUFFER_COUNT(&near.found, size_t);
    }
    searched = searched && verify(self, &query, result, why);
    block_discard(loaded, self->context);
    buffer_free(&near.found);
    claim_release(&claim);
    return searched;
}

/* ---- Whether it pays ---- */

/* Up to `most` of the positions that pass the mask, evenly spaced. Returns their number. */
static size_t spread(const search_terms *terms, size_t passing, size_t most, size_t *positions) {
    size_t count = 0, stride = MAX(howmany(passing, most), 1);
    for (size_t i = 0, seen = 0; i < terms->corpus->count; i++)
        if ((!terms->mask || terms->mask[i]) && seen++ % stride == 0) positions[count++] = i;
    return count;
}

/* For a typical graph. */
typedef struct {
    double bytes;  /* of its features */
    double search; /* the nanoseconds that a search from it takes */
} typical_costs;

/* With bounds, a search reads its query to prepare them. Without, it reads whatever is paged out.
 */
static size_t graphs_read_by_search(const search_terms *terms) {
    if (operations_of(terms->spec)->bounds) return 1;
    size_t count = 0;
    for (size_t p = 0; p < terms->corpus->part_count; p++) {
        const feature_block *block = terms->corpus->parts[p].block;
        if (block_is_paged_out(block)) count += block->count;
    }
    return count;
}

static typical_costs estimate_costs(const search_terms *terms, const feature_block *sample,
                                    size_t passing) {
    size_t total = 0;
    for (uint32_t i = 0; i < sample->count; i++) total += block_features(sample, i).size;
    double bytes = (double)total / MAX(sample->count, 1);
    double reading = (double)graphs_read_by_search(terms) * READ_COST_A_BYTE * bytes;
    double scanning = (double)passing * (SEARCH_COST_A_GRAPH + SEARCH_COST_A_GRAPH_A_BYTE * bytes);
    return (typical_costs){bytes, SEARCH_START_COST + reading + scanning};
}

/* Whether a graph's suspects cost less than `budget`, on average over a few of the join's `passing`
 * graphs. Suspects at distance 0 are nearly all hits, which cost a search as much. */
static bool suspects_cost_less(const join *self, size_t passing, double bytes, double budget) {
    const search_terms *terms = self->terms;
    if (!self->forest.norm) return true;
    size_t positions[PROBES], probes = spread(terms, passing, PROBES, positions);
    double suspect_cost = terms->cutoff.distance == 0    ? 0
                          : second_stage_of(terms->spec) ? BOUND_COST
                                                         : SCORE_COST_A_BYTE * bytes;
    double left = budget * (double)probes;
    for (size_t i = 0; left > 0 && i < probes; i++) {
        kd_query near = {.skip_from = positions[i], .skip_to = positions[i] + 1};
        left -= (double)list_suspects(self, positions[i], &near) * LISTING_COST;
        size_t suspects = BUFFER_COUNT(&near.found, size_t);
        left -= (double)near.visited * POINT_COST + (double)suspects * suspect_cost;
        buffer_free(&near.found);
    }
    return left > 0;
}

/* In a part of the graphs more tokens seem rare than are, so this errs towards the join. */
static bool pays_in_trial(const search_terms *terms, size_t passing, const feature_block *sample,
                          const void *choices, typical_costs costs, bool *promising,
                          work_context *context, failure *why) {
    size_t positions[BLOCK_CAPACITY], most = MAX(passing / TRIAL_PARTS, LEAST_TRIAL);
    size_t count = spread(terms, passing, MIN(most, BLOCK_CAPACITY), positions);
    const feature_block *block = graph_list_gather(terms->corpus, positions, count, context, why);
    graph_list part = {&(graph_list_part){block}, 1, count};
    search_terms few = *terms;
    few.corpus = &part;
    few.mask = NULL;
    join *trial = NULL;
    bool built = block && build(&trial, &few, sample, choices, context, why);
    if (built) {
        double building =
            READ_COST_A_BYTE * costs.bytes + ENTRY_COST * trial->starts[count] / (double)count;
        double share = (double)count / (double)passing;
        *promising =
            suspects_cost_less(trial, count, costs.bytes, (costs.search - building) * share);
    }
    join_close(trial);
    block_discard(block, context);
    return built;
}

/* Scoring and the reply need room too. */
static bool leaves_room(const join *self) {
    const memory_budget *budget = self->context->budget;
    return !budget || self->claim.needed + self->sketches.claim.needed + self->forest.claim.needed <
                          budget->limit / 2;
}

static bool open_if_it_pays(join **self, const search_terms *terms, work_context *context,
                            failure *why) {
    const sketch_operations *sketches = operations_of(terms->spec)->sketches;
    size_t positions[PROBES], passing = 0;
    for (size_t i = 0; i < terms->corpus->count; i++) passing += !terms->mask || terms->mask[i];
    const feature_block *sample = graph_list_gather(
        terms->corpus, positions, spread(terms, passing, PROBES, positions), context, why);
    if (!sample) return false;
    typical_costs costs = estimate_costs(terms, sample, passing);
    void *choices = NULL;
    join *built = NULL;
    bool promising = false;
    bool tried = (!sketches->choose || (choices = sketches->choose(terms->spec, sample, why))) &&
                 pays_in_trial(terms, passing, sample, choices, costs, &promising, context, why) &&
                 (!promising || build(&built, terms, sample, choices, context, why));
    free(choices);
    block_discard(sample, context);
    if (tried && built && leaves_room(built) &&
        suspects_cost_less(built, passing, costs.bytes, costs.search))
        *self = built;
    else
        join_close(built);
    return tried;
}

bool join_open(join **self, const search_terms *terms, work_context *context, failure *why) {
    const sketch_operations *sketches = operations_of(terms->spec)->sketches;
    *self = NULL;
    if (!sketches || !sketches->apply(terms->spec, terms->cutoff)) return true;
    failure attempt = {0};
    if (!open_if_it_pays(self, terms, context, &attempt) && attempt.kind != FAILURE_LIMIT) {
        *why = attempt;
        return false;
    }
    return !*self || !second_stage_of(terms->spec) ||
           graph_list_index(terms->corpus, terms->spec, terms->mask, context, why);
}
