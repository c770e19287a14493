#include "server/service/cache.h"

#include <math.h>

#include "server/service/paging.h"
#include "server/service/synopses.h"

/* Blocks that the cache has no room for stay with the request, in up to one part in this many of
 * --max-memory. The rest are read again whenever they are needed. */
enum { OVERFLOW_PARTS = 4 };

/* ---- The pager ---- */

typedef struct {
    pager pager;
    corpus_view view;
    kernel_spec spec;
    feature_lookup features;
} corpus_pager;

static const feature_lookup *lookup_of(const pager *self) {
    return &((const corpus_pager *)self)->features;
}

static feature_block *read_block(const pager *self, graph_entry *entries, uint32_t count,
                                 work_context *context, failure *why) {
    size_t relabeled = 0;
    feature_block *block =
        features_read(lookup_of(self), entries, NULL, count, &relabeled, context, why);
    if (block && relabeled) features_store_now(lookup_of(self), block);
    return block;
}

static bool add_synopses(const pager *self, const kernel_spec *spec, const graph_list *list,
                         const bool *wanted, work_context *context, failure *why) {
    return synopses_add(lookup_of(self), spec, list, wanted, context, why);
}

static const graph *read_graph(const pager *self, const graph *stub, work_context *context,
                               failure *why) {
    return paging_read_graph(lookup_of(self)->owner, lookup_of(self)->view, stub, context, why);
}

static void free_pager(pager *base) {
    corpus_pager *self = (corpus_pager *)base;
    corpus_view_release(&self->view);
    spec_release(&self->spec);
    free(self);
}

static pager *pager_new(service *owner, const corpus_view *view, const kernel_spec *spec,
                        failure *why) {
    corpus_pager *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    self->pager = (pager){1, read_block, add_synopses, read_graph, free_pager};
    self->view = corpus_view_copy(view);
    self->spec = spec_copy(spec);
    self->features = feature_lookup_of(owner, &self->view, &self->spec);
    return &self->pager;
}

/* ---- Filling the cache ---- */

typedef struct {
    const feature_lookup *features;
    const bool *wanted;
    graph_list *list;
    work_context *context;
    atomic_size_t overflow; /* the size of the blocks that the cache had no room for */

    /* The size of the blocks that are in memory, and of their graphs' packed forms. In proportion
     * to all graphs' packed forms, the one may not pass `most_bytes`. */
    atomic_size_t held_bytes, held_packed;
    double all_packed, most_bytes;
} filling;

static segment *segment_at(const filling *job, size_t number) {
    return job->features->view->state.graphs->segments[number];
}

static bool is_ready(const filling *job, size_t number, const cache_entry *found) {
    const feature_block *block = found->block;
    if (!block || found->stale) return false;
    for (uint32_t i = 0; block->missing_count && i < block->count; i++)
        if (!block_has(block, i) &&
            (!job->wanted || job->wanted[job->list->parts[number].start + i]) &&
            kernel_accepts(job->features->spec, block->graphs[i],
                           &job->features->owner->kernel_limits, &(failure){0}))
            return false;
    return block->index || !operations_of(job->features->spec)->index;
}

static void page_in(filling *job, size_t number, const feature_block *block) {
    job->held_packed += segment_at(job, number)->packed_size;
    job->held_bytes += block->size;
    block_release(job->list->parts[number].block);
    job->list->parts[number].block = block;
}

static bool take_cached(filling *job, size_t number) {
    cache_entry found = segment_cached(segment_at(job, number), &job->features->set.key);
    bool ready = is_ready(job, number, &found);
    if (ready)
        page_in(job, number, found.block);
    else
        cache_entry_release(&found);
    return ready;
}

/* Builds and indexes a block, and offers it to the cache. A failure leaves nothing claimed. */
static bool fill(void *closure, size_t number, failure *why) {
    filling *job = closure;
    if (take_cached(job, number)) return true;
    segment *part = segment_at(job, number);
    cache_entry old = segment_cached(part, &job->features->set.key);
    graph_entry entries[BLOCK_CAPACITY];
    size_t relabeled = 0;
    segment_entries(part, old.block, entries);
    const bool *wanted = job->wanted ? job->wanted + job->list->parts[number].start : NULL;
    feature_block *built =
        features_read(job->features, entries, wanted, part->count, &relabeled, job->context, why);
    cache_entry_release(&old);
    if (!built || !kernel_index_block(job->features->spec, built, job->context, why))
        return block_discard(built, job->context), false;
    if (features_cache(job->features, part, built, old.unsaved || relabeled, job->context) ||
        atomic_fetch_add(&job->overflow, built->size) + built->size <=
            job->features->owner->budget.limit / OVERFLOW_PARTS)
        page_in(job, number, built);
    else
        block_discard(built, job->context);
    return true;
}

/* The synopses need room too, or the two sets would evict each other at every search. Those of the
 * default kernel are not counted. */
static double room_for_all(const feature_lookup *features) {
    bool is_default = feature_keys_equal(&features->set.key, &features->view->state.default_key);
    return (is_default ? 1 : 0.75) * (double)features->owner->cached_sets.memory.limit;
}

static bool is_to_fill(const filling *job, size_t number) {
    const graph_list_part *part = &job->list->parts[number];
    double expected = (double)job->held_bytes / (double)MAX(job->held_packed, 1) * job->all_packed;
    return block_is_paged_out(part->block) && part_is_wanted(part, job->wanted) &&
           expected <= job->most_bytes &&
           job->overflow <= job->features->owner->budget.limit / OVERFLOW_PARTS;
}

static bool fill_if_missing(void *closure, size_t number, failure *why) {
    const filling *job = closure;
    return !is_to_fill(job, number) ||
           features_fill_alone(job->features->owner, segment_at(job, number),
                               &job->features->set.key, fill, closure, number, job->context, why);
}

bool cache_features(service *owner, const corpus_view *view, const kernel_spec *spec,
                    const bool *wanted, cache_policy policy, graph_list *whole,
                    work_context *context, failure *why) {
    const snapshot *graphs = view->state.graphs;
    *whole = (graph_list){0};
    pager *source = pager_new(owner, view, spec, why);
    bool made = source && graph_list_start(whole, graphs->segment_count, source, why);
    pager_release(source);
    if (!made) return false;

    filling job = {lookup_of(source), wanted, whole, context};
    job.most_bytes = policy == CACHE_IF_ALL_FIT ? room_for_all(job.features) : INFINITY;
    eviction_touch(&owner->cached_sets, view->corpus, &job.features->set.key);
    for (size_t s = 0; s < graphs->segment_count; s++)
        job.all_packed += (double)graphs->segments[s]->packed_size;
    size_t missing = 0;
    for (size_t s = 0; s < graphs->segment_count; s++) {
        graph_list_append(whole, block_retain(graphs->segments[s]->stubs));
        missing += !take_cached(&job, s) && policy != CACHE_AS_IS && is_to_fill(&job, s);
    }
    if (!missing ||
        pool_run_within_memory(context->pool, whole->part_count, fill_if_missing, &job, why))
        return true;
    graph_list_free(whole);
    return false;
}

/* ---- Graphs that a request names ---- */

static bool extract_all(const kernel_spec *spec, const graph *const *graphs, size_t count,
                        graph_list *gathered, work_context *context, failure *why) {
    graph_entry *entries = ALLOCATE(graph_entry, count);
    for (size_t i = 0; entries && i < count; i++) entries[i] = (graph_entry){graphs[i]};
    bool made = (entries || failure_no_memory(why)) &&
                graph_list_extract(spec, entries, NULL, count, gathered, context, why);
    free(entries);
    return made;
}

bool cache_gather(service *owner, const corpus_view *view, const kernel_spec *spec,
                  const graph *const *graphs, size_t count, graph_list *gathered,
                  work_context *context, failure *why) {
    *gathered = (graph_list){0};
    if (!view->corpus) return extract_all(spec, graphs, count, gathered, context, why);
    pager *source = pager_new(owner, view, spec, why);
    bool made = source && graph_list_of_graphs(graphs, count, source, gathered, why) &&
                graph_list_page_in(gathered, context, why);
    pager_release(source);
    if (!made) graph_list_free(gathered);
    return made;
}
