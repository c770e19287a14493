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

    bool is_listed; /* for cache_gather: the database may hold the set */

    /* For cache_features. */
    bool is_default;
    const bool *wanted;
    const feature_block **blocks; /* one a segment */
    atomic_bool overflowed;       /* the cache was too full for one of them */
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

/* A block that was cached while its kernel was the default has not been charged to --max-cache. */
static bool is_ready(const lookup *job, size_t number, const cache_entry *found) {
    return has_all_needed(job, number, found) && (job->is_default || found->block->budget) &&
           (found->block->index || !operations_of(job->spec)->index);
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
static void keep_block(lookup *job, segment *part, cache_entry *entry, feature_block *built) {
    eviction_list *sets = &job->owner->cached_sets;
    corpus *subject = job->view->corpus;
    if (!job->is_default && !eviction_admit(sets, subject, &entry->key, built)) {
        if (built->size <= sets->memory.limit) job->overflowed = true;
        return;
    }
    context_unreserve(job->context, built->size);
    segment_cache(part, entry);
    /* The set may have been evicted meanwhile, and no block may stay without being listed. */
    if (!job->is_default && !eviction_touch(sets, subject, &entry->key))
        eviction_sweep(sets, subject);
    if (entry->unsaved) write_queue_add(&job->owner->write_queue, subject);
}

/* An upload caches the default kernel's blocks without their indexes. */
static bool add_index(const lookup *job, const feature_block *block, failure *why) {
    size_t before = block->size;
    if (!kernel_index_block(job->spec, block, job->context, why)) return false;
    context_unreserve(job->context, block->size - before);
    return true;
}

/* Builds and indexes a block, and offers it to the cache. A failure leaves nothing claimed. */
static const feature_block *replace_block(lookup *job, size_t number, const cache_entry *old,
                                          failure *why) {
    size_t relabeled = 0;
    feature_block *built = build_block(job, number, old->block, &relabeled, why);
    if (!built) return NULL;
    if (!kernel_index_block(job->spec, built, job->context, why)) {
        context_unreserve(job->context, built->size);
        block_release(built);
        return NULL;
    }
    job->owner->cache.relabeled += relabeled;
    keep_block(job, job->view->state.graphs->segments[number],
               &(cache_entry){job->set.key, built, .unsaved = old->unsaved || relabeled}, built);
    return built;
}

static bool fill(lookup *job, size_t number, failure *why) {
    cache_entry found = segment_cached(job->view->state.graphs->segments[number], &job->set.key);
    const feature_block **block = &job->blocks[number];
    if (is_ready(job, number, &found))
        *block = block_retain(found.block);
    else if (job->is_default && has_all_needed(job, number, &found) && !found.block->budget)
        *block = add_index(job, found.block, why) ? block_retain(found.block) : NULL;
    else
        *block = replace_block(job, number, &found, why);
    block_release(found.block);
    return *block;
}

/* Requests that want the same block wait for each other, so that only the first does the work. */
static bool fill_if_missing(void *closure, size_t number, failure *why) {
    lookup *job = closure;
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

/* Whether part of --max-cache is taken by other blocks than this set's. Once the cache has
 * overflowed, every other set has been evicted, so those are blocks that requests have pinned. */
static bool cache_is_shared(const lookup *job) {
    const snapshot *graphs = job->view->state.graphs;
    size_t own = 0;
    for (size_t s = 0; s < graphs->segment_count; s++) {
        const feature_block *block = segment_cached(graphs->segments[s], &job->set.key).block;
        if (block && block->budget) own += block->size;
        block_release(block);
    }
    return job->owner->cached_sets.memory.used > own;
}

/* A refusal for size must be final, so it may not depend on how many blocks were being built at
 * once, nor on what other requests hold. */
static bool fill_all(lookup *job, failure *why) {
    size_t count = job->view->state.graphs->segment_count;
    failure first = {0};
    if (pool_run(job->context->pool, count, fill_if_missing, job, &first)) return true;
    if (first.kind != FAILURE_LIMIT) return *why = first, false;
    if (pool_run(NULL, count, fill_if_missing, job, why)) return true;
    if (why->kind != FAILURE_LIMIT || !job->overflowed || !cache_is_shared(job)) return false;
    return failure_set(why, FAILURE_BUSY, "memory_busy",
                       "Other requests are using the cache that this one needs (--max-cache is "
                       "%zu MiB). Try again shortly.",
                       job->owner->cached_sets.memory.limit / MEBIBYTE);
}

bool cache_features(service *owner, const corpus_view *view, const kernel_spec *spec,
                    const bool *wanted, graph_list *whole, work_context *context, failure *why) {
    const snapshot *graphs = view->state.graphs;
    size_t count = graphs->segment_count, missing = 0;
    feature_key key = spec_feature_key(spec), default_key = corpus_default_key(view->corpus);
    lookup job = {owner,
                  view,
                  spec,
                  {view->corpus->id, key},
                  context,
                  .is_default = feature_keys_equal(&key, &default_key),
                  .wanted = wanted,
                  .blocks = ALLOCATE_ZEROED(const feature_block *, count)};
    *whole = (graph_list){0};
    if (!job.blocks) return failure_no_memory(why);
    if (!job.is_default) eviction_touch(&owner->cached_sets, view->corpus, &key);
    for (size_t s = 0; s < count; s++) {
        cache_entry found = segment_cached(graphs->segments[s], &key);
        if (is_ready(&job, s, &found))
            job.blocks[s] = found.block;
        else
            block_release(found.block);
        missing += !job.blocks[s];
    }
    bool made =
        (!missing || fill_all(&job, why)) && graph_list_of_blocks(job.blocks, count, whole, why);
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
    if (!entry->features.data && job->is_listed)
        load_stored(job, (feature_rows){part->sequences + at.offset, entry, 1}, &source->loaded);
    job->owner->cache.relabeled += !entry->features.data;
}

bool cache_gather(service *owner, const corpus_view *view, const kernel_spec *spec,
                  const graph *const *graphs, size_t count, graph_list *gathered,
                  work_context *context, failure *why) {
    lookup job = {owner, view, spec, .context = context};
    if (view->corpus) {
        job.set = (feature_set){view->corpus->id, spec_feature_key(spec)};
        job.is_listed = feature_keys_equal(&job.set.key, &view->state.default_key) ||
                        eviction_lists(&owner->cached_sets, view->corpus, &job.set.key);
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
