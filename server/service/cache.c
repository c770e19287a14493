#include "server/service/cache.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "store/features.h"

typedef struct {
    service *owner;
    const corpus_view *view;
    const kernel_spec *spec;
    feature_set set;
    work_context *context;

    /* For cache_features. */
    bool is_default;
    const bool *wanted;
    const feature_block **blocks; /* one a segment */
} lookup;

/* Whatever cannot be read is relabeled, so a failure here is none of the request's. */
static void load_stored(const lookup *job, feature_rows rows, loaded_features *loaded) {
    if (job->view->corpus->deleted) return; /* its id may be another's by now */
    loaded->claim.context = job->context;
    store_load_features(job->owner->store, &job->set, rows, loaded, &(failure){0});
    job->owner->cache.loaded += loaded->loaded;
    job->owner->cache.damaged += loaded->damaged;
}

static void free_loaded(loaded_features *loaded) {
    buffer_free(&loaded->bytes);
    claim_release(&loaded->claim);
}

/* Whether the request needs a graph's features, and the kernel can make them. */
static bool is_needed(const lookup *job, place at) {
    const snapshot *graphs = job->view->state.graphs;
    return (!job->wanted || job->wanted[snapshot_position(graphs, at)]) &&
           kernel_accepts(job->spec, snapshot_graph(graphs, at), &job->owner->kernel_limits,
                          &(failure){0});
}

static bool is_needed_at_all(const lookup *job, size_t number) {
    const snapshot *graphs = job->view->state.graphs;
    return !job->wanted ||
           memchr(job->wanted + graphs->starts[number], true, graphs->segments[number]->count);
}

static bool has_all_needed(const lookup *job, size_t number, const cache_entry *found) {
    const feature_block *block = found->block;
    if (!block || found->stale) return false;
    for (uint32_t i = 0; block->missing_count && i < block->count; i++)
        if (!block_has(block, i) && is_needed(job, (place){number, i})) return false;
    return true;
}

/* A block with what `old` has, what the database has, and what else the request needs. */
static feature_block *build_block(const lookup *job, size_t number, const feature_block *old,
                                  size_t *relabeled, failure *why) {
    const segment *part = job->view->state.graphs->segments[number];
    graph_entry entries[BLOCK_CAPACITY];
    bool needed[BLOCK_CAPACITY];
    loaded_features loaded = {0};
    segment_entries(part, old, entries);
    if (is_needed_at_all(job, number))
        load_stored(job, (feature_rows){part->sequences, entries, part->count}, &loaded);
    for (uint32_t i = 0; i < part->count; i++)
        *relabeled += needed[i] = !entries[i].features.data && is_needed(job, (place){number, i});
    feature_block *built =
        kernel_extract_block(job->spec, entries, needed, part->count, job->context, why);
    free_loaded(&loaded);
    return built;
}

/* Moves a new block from the request's claim to the cache, if there is room. */
static void keep_block(const lookup *job, segment *part, cache_entry *entry, feature_block *built) {
    eviction_list *sets = &job->owner->cached_sets;
    corpus *subject = job->view->corpus;
    if (!job->is_default && !eviction_admit(sets, subject, &entry->key, built)) return;
    context_unreserve(job->context, built->size);
    segment_cache(part, entry);
    /* The set may have been evicted meanwhile, and no block may stay without being listed. */
    if (!job->is_default && !eviction_touch(sets, subject, &entry->key))
        eviction_sweep(sets, subject);
    if (entry->unsaved) write_queue_add(&job->owner->write_queue, subject);
}

/* Leaves a reference in `job->blocks`, also when it fails. */
static bool fill(const lookup *job, size_t number, failure *why) {
    segment *part = job->view->state.graphs->segments[number];
    cache_entry found = segment_cached(part, &job->set.key);
    job->blocks[number] = found.block;
    if (has_all_needed(job, number, &found)) {
        /* It may have come from an upload, without an index. */
        size_t before = found.block->size;
        if (!kernel_index_block(job->spec, found.block, job->context, why)) return false;
        context_unreserve(job->context, found.block->size - before);
        return true;
    }
    size_t relabeled = 0;
    feature_block *built = build_block(job, number, found.block, &relabeled, why);
    block_release(found.block);
    job->blocks[number] = built;
    if (!built || !kernel_index_block(job->spec, built, job->context, why)) return false;
    job->owner->cache.relabeled += relabeled;
    keep_block(job, part, &(cache_entry){found.key, built, .unsaved = found.unsaved || relabeled},
               built);
    return true;
}

/* Requests that want the same block wait for each other, so that only the first does the work. */
static bool fill_if_missing(void *closure, size_t number, failure *why) {
    const lookup *job = closure;
    if (job->blocks[number]) return true;
    uintptr_t address = (uintptr_t)job->view->state.graphs->segments[number];
    pthread_mutex_t *lock =
        &job->owner->fill_locks[hash_text(job->set.key.text, address) % FILL_LOCKS];
    for (struct timespec until;
         until = clock_deadline(0.05), pthread_mutex_timedlock(lock, &until);)
        if (!context_continue(job->context, why)) return false;
    bool filled = context_continue(job->context, why) && fill(job, number, why);
    pthread_mutex_unlock(lock);
    return filled;
}

bool cache_features(service *owner, const corpus_view *view, const kernel_spec *spec,
                    const bool *wanted, graph_list *whole, work_context *context, failure *why) {
    const snapshot *graphs = view->state.graphs;
    size_t count = graphs->segment_count, missing = 0;
    feature_key key = spec_feature_key(spec), default_key = corpus_default_key(view->corpus);
    lookup job = {owner,   view,
                  spec,    {view->corpus->id, key},
                  context, feature_keys_equal(&key, &default_key),
                  wanted,  ALLOCATE_ZEROED(const feature_block *, count)};
    *whole = (graph_list){0};
    if (!job.blocks) return failure_no_memory(why);
    if (!job.is_default) eviction_touch(&owner->cached_sets, view->corpus, &key);
    for (size_t s = 0; s < count; s++) {
        cache_entry found = segment_cached(graphs->segments[s], &key);
        if (has_all_needed(&job, s, &found) && (found.block->index || !operations_of(spec)->index))
            job.blocks[s] = found.block;
        else
            block_release(found.block);
        missing += !job.blocks[s];
    }
    bool made = pool_run(context->pool, missing ? count : 0, fill_if_missing, &job, why) &&
                graph_list_of_blocks(job.blocks, count, whole, why);
    for (size_t s = 0; s < count; s++) block_release(job.blocks[s]);
    free(job.blocks);
    return made;
}

/* What keeps one entry's features alive until they are copied. */
typedef struct {
    const feature_block *block;
    loaded_features loaded;
} pinned_features;

static void find_one(const lookup *job, graph_entry *entry, pinned_features *source) {
    const snapshot *graphs = job->view->state.graphs;
    place at;
    if (!job->view->corpus || !snapshot_find(graphs, graph_id(entry->graph), &at) ||
        snapshot_graph(graphs, at) != entry->graph)
        return;
    segment *part = graphs->segments[at.segment];
    const feature_block *block = source->block = segment_cached(part, &job->set.key).block;
    /* In a stale block the graph may have moved, and is then read from the database. */
    if (block && at.offset < block->count &&
        graph_same_structure(block->graphs[at.offset], entry->graph))
        entry->features = block_entry(block, at.offset).features;
    if (!entry->features.data && (block || job->is_default))
        load_stored(job, (feature_rows){part->sequences + at.offset, entry, 1}, &source->loaded);
    job->owner->cache.relabeled += !entry->features.data;
}

bool cache_gather(service *owner, const corpus_view *view, const kernel_spec *spec,
                  const graph *const *graphs, size_t count, graph_list *gathered,
                  work_context *context, failure *why) {
    lookup job = {owner, view, spec, .context = context};
    if (view->corpus) {
        job.set = (feature_set){view->corpus->id, spec_feature_key(spec)};
        job.is_default = feature_keys_equal(&job.set.key, &view->state.default_key);
    }
    *gathered = (graph_list){0};
    size_t scratch = count * (sizeof(graph_entry) + sizeof(pinned_features));
    if (!context_reserve(context, scratch, why)) return false;
    graph_entry *entries = ALLOCATE_ZEROED(graph_entry, count);
    pinned_features *sources = ALLOCATE_ZEROED(pinned_features, count);
    bool made = (entries && sources) || failure_no_memory(why);
    for (size_t i = 0; made && i < count; i++) {
        entries[i].graph = graphs[i];
        find_one(&job, &entries[i], &sources[i]);
        made = context_continue(context, why);
    }
    made = made && graph_list_extract(spec, entries, NULL, count, gathered, context, why);
    for (size_t i = 0; sources && i < count; i++) {
        block_release(sources[i].block);
        free_loaded(&sources[i].loaded);
    }
    free(entries);
    free(sources);
    context_unreserve(context, scratch);
    return made;
}

void cache_adopt(const snapshot *graphs, const feature_key *key, const graph_list *relabeled) {
    for (size_t p = 0; p < relabeled->part_count; p++) {
        const feature_block *block = relabeled->parts[p].block;
        place at;
        if (!snapshot_find(graphs, graph_id(block->graphs[0]), &at)) continue;
        segment *part = graphs->segments[at.segment];
        if (part->count == block->count &&
            !memcmp(part->graphs, block->graphs, block->count * sizeof *block->graphs))
            segment_cache(part, &(cache_entry){*key, block});
    }
}
