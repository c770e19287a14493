#include "core/query/hunt.h"

size_t hunt_allowed_in(const hunt *self, const graph_list_part *part) {
    size_t begin = part->start, end = begin + part->block->count, allowed = 0;
    size_t gap_begin = MIN(MAX(self->query->skip_from, begin), end);
    size_t gap_end = MIN(MAX(self->query->skip_to, gap_begin), end);
    const bool *mask = self->terms->mask;
    if (!mask) return end - begin - (gap_end - gap_begin);
    for (size_t i = begin; i < gap_begin; i++) allowed += mask[i];
    for (size_t i = gap_end; i < end; i++) allowed += mask[i];
    return allowed;
}

size_t hunt_stretches(const hunt *self) {
    enum { LEAST_PARTS = 4, STRETCHES_A_THREAD = 8 };
    size_t threads = pool_threads(self->pool);
    size_t most = threads > 1 ? threads * STRETCHES_A_THREAD : 1;
    return MAX(MIN(self->terms->corpus->part_count / LEAST_PARTS, most), 1);
}

typedef struct {
    const hunt *hunt;
    ranking *rankings; /* one a stretch */
} scan;

static bool scan_stretch(void *closure, size_t stretch, failure *why) {
    const scan *self = closure;
    const kernel_spec *spec = self->hunt->terms->spec;
    ranking *best = &self->rankings[stretch];
    const graph_list_part *end = hunt_stretch(self->hunt, stretch + 1);
    for (const graph_list_part *part = hunt_stretch(self->hunt, stretch); part < end; part++) {
        if (!hunt_allowed_in(self->hunt, part)) continue;
        const block *columns = part->block;
        double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
        tile row = {&self->hunt->query->features, columns->features, 1, columns->count,
                    columns->index};
        if (!spec->kernel->score(spec, &row, &(tile_scores){values, distances}, self->hunt->context,
                                 why))
            return false;
        for (uint32_t c = 0; c < columns->count; c++)
            if (values[c] >= best->bar.value && hunt_allows(self->hunt, part->start + c))
                ranking_offer(best, &(hit){values[c], distances[c], part->start + c});
    }
    return !best->hits.failed || failure_no_memory(why);
}

/* For kernels whose index scores a whole block in the time that bounding it would take. */
static bool hunt_by_scan(hunt *self, failure *why) {
    size_t stretches = hunt_stretches(self);
    scan all = {self, ALLOCATE(ranking, stretches)};
    if (!all.rankings) return failure_no_memory(why);
    for (size_t i = 0; i < stretches; i++) all.rankings[i] = self->best;
    bool scanned = pool_run(self->pool, stretches, scan_stretch, &all, why);
    self->best = all.rankings[0];
    for (size_t i = 1; i < stretches; i++) {
        buffer *hits = &all.rankings[i].hits;
        for (size_t j = 0; j < BUFFER_COUNT(hits, hit); j++)
            ranking_offer(&self->best, BUFFER_ITEMS(hits, hit) + j);
        buffer_free(hits);
    }
    free(all.rankings);
    return scanned;
}

typedef struct {
    const search_terms *terms;
    const search_query *queries;
    search_result *results;
    work_context *context;
    pool *inner_pool;
} batch;

static bool search_one(void *closure, size_t index, failure *why) {
    const batch *all = closure;
    const search_terms *terms = all->terms;
    hunt self = {terms, &all->queries[index], all->context, all->inner_pool,
                 ranking_of(terms->k, terms->min_value)};
    size_t considered = 0;
    for (size_t i = 0; i < terms->corpus->part_count; i++)
        considered += hunt_allowed_in(&self, &terms->corpus->parts[i]);

    bool bounded = terms->spec->kernel->mapping;
    bool found = context_continue(all->context, why) &&
                 (!considered || (bounded ? hunt_by_bounds : hunt_by_scan)(&self, why)) &&
                 (!self.best.hits.failed || failure_no_memory(why)) &&
                 context_reserve(all->context, self.best.hits.size, why);
    if (!found) {
        buffer_free(&self.best.hits);
        return false;
    }
    ranking_sort(&self.best);
    size_t solved = bounded ? self.solved : considered;
    all->results[index] = (search_result){BUFFER_ITEMS(&self.best.hits, hit),
                                          BUFFER_COUNT(&self.best.hits, hit), considered, solved};
    context_count_pairs(all->context, solved, considered - solved);
    all->context->steps_done++;
    return true;
}

static bool index_part(void *closure, size_t part, failure *why) {
    const batch *all = closure;
    const block *indexed = all->terms->corpus->parts[part].block;
    return indexed->index ||
           (context_continue(all->context, why) && block_index(indexed, all->terms->spec, why));
}

static bool index_corpus(batch *all, failure *why) {
    const graph_list *corpus = all->terms->corpus;
    size_t missing = 0;
    for (size_t i = 0; i < corpus->part_count; i++) missing += !corpus->parts[i].block->index;
    return !missing || pool_run(missing > 1 ? all->context->pool : NULL, corpus->part_count,
                                index_part, all, why);
}

bool search_all(const search_terms *terms, const search_query *queries, size_t count,
                search_result *results, work_context *context, failure *why) {
    bool plenty = count >= 4 * (size_t)pool_threads(context->pool);
    batch all = {terms, queries, results, context, plenty ? NULL : context->pool};
    for (size_t i = 0; i < count; i++) results[i] = (search_result){0};
    if (index_corpus(&all, why) && pool_run(context->pool, count, search_one, &all, why))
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
