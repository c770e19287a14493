#include "server/service/features.h"

#include "core/base/clock.h"
#include "core/base/hash.h"
#include "server/service/paging.h"

feature_lookup feature_lookup_of(service *owner, const corpus_view *view, const kernel_spec *spec) {
    return (feature_lookup){owner, view, spec, {view->corpus->id, spec_feature_key(spec)}};
}

void features_load(service *owner, const feature_set *set, feature_rows rows,
                   loaded_features *loaded) {
    store_load_features(owner->store, set, rows, loaded, &(failure){0});
    owner->cache.damaged += loaded->damaged;
}

/* What keeps the entries' features alive until a block has copied them. */
typedef struct {
    const feature_block *pinned[BLOCK_CAPACITY];
    size_t pinned_count;
    loaded_features loaded;
} feature_holders;

/* Fills in those that are cached, and gives the sequences of the other stored graphs. Returns how
 * many of those there are. */
static size_t find_cached(const feature_lookup *self, graph_entry *entries, uint32_t count,
                          uint64_t *sequences, feature_holders *held) {
    const snapshot *graphs = self->view->state.graphs;
    const feature_block *block = NULL;
    size_t uncached = 0, last_segment = SIZE_MAX;
    place at = {0};
    for (uint32_t i = 0; i < count; i++) {
        sequences[i] = NO_SEQUENCE;
        if (entries[i].features.data || !snapshot_locate(graphs, entries[i].graph, &at)) continue;
        if (at.segment != last_segment)
            block = held->pinned[held->pinned_count++] =
                segment_cached(graphs->segments[at.segment], &self->set.key).block;
        last_segment = at.segment;
        /* In a stale block the graph may have moved, and is then read from the database. */
        if (block && at.offset < block->count &&
            graph_same_structure(block->graphs[at.offset], entries[i].graph))
            entries[i].features = block_entry(block, at.offset).features;
        if (entries[i].features.data) continue;
        sequences[i] = snapshot_sequence(graphs, at);
        uncached++;
    }
    return uncached;
}

static bool may_be_stored(const feature_lookup *self) {
    return feature_keys_equal(&self->set.key, &self->view->state.default_key) ||
           eviction_lists(&self->owner->cached_sets, self->view->corpus, &self->set.key);
}

static void find_known(const feature_lookup *self, graph_entry *entries, uint32_t count,
                       uint64_t *sequences, feature_holders *held) {
    feature_row rows[BLOCK_CAPACITY];
    if (!find_cached(self, entries, count, sequences, held) || !may_be_stored(self)) return;
    for (uint32_t i = 0; i < count; i++) rows[i] = feature_row_of(entries[i]);
    features_load(self->owner, &self->set, (feature_rows){sequences, rows, count}, &held->loaded);
    for (uint32_t i = 0; i < count; i++) entries[i].features = rows[i].body;
    self->owner->cache.loaded += held->loaded.loaded;
}

/* Relabeling needs whole graphs, but the block keeps the stubs. */
static feature_block *extract(const feature_lookup *self, graph_entry *entries, const bool *needed,
                              uint32_t count, work_context *context, failure *why) {
    const graph *stubs[BLOCK_CAPACITY], *whole[BLOCK_CAPACITY];
    uint32_t offsets[BLOCK_CAPACITY], stub_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!needed[i] || !entries[i].graph->is_stub) continue;
        stubs[stub_count] = whole[stub_count] = entries[i].graph;
        offsets[stub_count++] = i;
    }
    if (stub_count && !paging_read_graphs(self->owner, self->view, whole, stub_count, context, why))
        return NULL;
    for (uint32_t s = 0; s < stub_count; s++) entries[offsets[s]].graph = whole[s];
    feature_block *block = kernel_extract_block(self->spec, entries, needed, count, context, why);
    for (uint32_t s = 0; s < stub_count; s++) {
        entries[offsets[s]].graph = stubs[s];
        if (block) graph_release(block->graphs[offsets[s]]);
        if (block) block->graphs[offsets[s]] = graph_retain(stubs[s]);
        paging_discard(whole[s], context);
    }
    return block;
}

feature_block *features_read(const feature_lookup *self, graph_entry *entries, const bool *wanted,
                             uint32_t count, size_t *relabeled, work_context *context,
                             failure *why) {
    feature_holders held;
    held.pinned_count = 0;
    held.loaded = (loaded_features){.claim = {context}};
    uint64_t sequences[BLOCK_CAPACITY];
    find_known(self, entries, count, sequences, &held);
    bool needed[BLOCK_CAPACITY];
    size_t stored = 0;
    for (uint32_t i = 0; i < count; i++) {
        needed[i] = !entries[i].features.data && (!wanted || wanted[i]) &&
                    kernel_accepts(self->spec, entries[i].graph, &self->owner->kernel_limits,
                                   &(failure){0});
        stored += needed[i] && sequences[i] != NO_SEQUENCE;
    }
    feature_block *block = extract(self, entries, needed, count, context, why);
    if (block) self->owner->cache.relabeled += stored;
    *relabeled += stored;
    while (held.pinned_count) block_release(held.pinned[--held.pinned_count]);
    loaded_features_free(&held.loaded);
    return block;
}

static bool put_block(const feature_lookup *self, const feature_block *block, failure *why) {
    const snapshot *graphs = self->view->corpus->state.graphs; /* steady under the write lock */
    uint64_t sequences[BLOCK_CAPACITY];
    feature_row rows[BLOCK_CAPACITY];
    size_t count = 0;
    place at = {0};
    for (uint32_t i = 0; i < block->count; i++) {
        if (!snapshot_locate(graphs, block->graphs[i], &at)) continue;
        sequences[count] = snapshot_sequence(graphs, at);
        rows[count++] = feature_row_of(block_entry(block, i));
    }
    return store_put_features(self->owner->store, &self->set,
                              (feature_rows){sequences, rows, count}, why);
}

void features_store_now(const feature_lookup *self, const feature_block *block) {
    const double patience_seconds = 0.01;
    const corpus *subject = self->view->corpus;
    failure why;
    if (!feature_keys_equal(&self->set.key, &self->view->state.default_key) ||
        !store_begin_unsynced_within(self->owner->store, patience_seconds, &why))
        return;
    if (!subject->deleted && feature_keys_equal(&self->set.key, &subject->state.default_key) &&
        put_block(self, block, &why))
        store_commit(self->owner->store, &why);
    store_end(self->owner->store);
    write_queue_add(&self->owner->write_queue, NULL); /* which empties the log */
}

bool features_cache(const feature_lookup *self, segment *part, feature_block *block, bool unsaved,
                    work_context *context) {
    eviction_list *sets = &self->owner->cached_sets;
    if (!eviction_admit(sets, self->view->corpus, &self->set.key, block->size)) {
        if (unsaved) features_store_now(self, block);
        return false;
    }
    block->budget = &sets->memory;
    context_unreserve(context, block->size);
    eviction_cache(sets, self->view->corpus, part,
                   &(cache_entry){self->set.key, block, .unsaved = unsaved});
    return true;
}

bool features_fill_alone(service *owner, const segment *part, const feature_key *key,
                         pool_task *fill, void *closure, size_t number, work_context *context,
                         failure *why) {
    pthread_mutex_t *lock = &owner->fill_locks[hash_text(key->text, (uintptr_t)part) % FILL_LOCKS];
    for (struct timespec until;
         until = clock_deadline(0.05), pthread_mutex_timedlock(lock, &until);)
        if (!context_continue(context, why)) return false;
    bool filled = context_continue(context, why) && fill(closure, number, why);
    pthread_mutex_unlock(lock);
    return filled;
}
