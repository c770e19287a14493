#include "core/corpus/segment.h"

static size_t entry_count(const segment *self) { return BUFFER_COUNT(&self->cache, cache_entry); }
static cache_entry *entry_at(const segment *self, size_t i) {
    return BUFFER_ITEMS(&self->cache, cache_entry) + i;
}

static cache_entry *find_entry(const segment *self, const feature_key *key) {
    for (size_t i = 0; i < entry_count(self); i++)
        if (feature_keys_equal(&entry_at(self, i)->key, key)) return entry_at(self, i);
    return NULL;
}

static void add_graph(segment *self, uint64_t sequence, const graph *added) {
    self->sequences[self->count] = sequence;
    self->graphs[self->count++] = graph_retain(added);
    graph_totals_add(&self->totals, added);
    self->packed_size += added->size;
}

static void inherit_cache(segment *self, segment *old) {
    pthread_mutex_lock(&old->lock);
    for (size_t i = 0; i < entry_count(old); i++) {
        cache_entry inherited = *entry_at(old, i);
        inherited.stale = true;
        segment_cache(self, &inherited);
    }
    pthread_mutex_unlock(&old->lock);
}

segment *segment_apply(segment *old, const graph_change *changes, size_t count) {
    uint32_t offset = 0, old_count = old ? old->count : 0;
    size_t room = MIN(old_count + count, BLOCK_CAPACITY);
    segment *self = calloc(1, sizeof *self + room * (sizeof(uint64_t) + sizeof(graph *)));
    if (!self) return NULL;
    atomic_init(&self->references, 1);
    pthread_mutex_init(&self->lock, NULL);
    self->sequences = (uint64_t *)(self + 1);
    self->graphs = (const graph **)(self->sequences + room);
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? changes[i].sequence : UINT64_MAX;
        for (; offset < old_count && old->sequences[offset] <= next; offset++)
            if (old->sequences[offset] < next)
                add_graph(self, old->sequences[offset], old->graphs[offset]);
        if (i < count && changes[i].graph) add_graph(self, next, changes[i].graph);
    }
    if (old) inherit_cache(self, old);
    return self;
}

segment *segment_retain(segment *self) {
    refcount_retain(&self->references);
    return self;
}

void segment_release(segment *self) {
    if (!refcount_release(&self->references)) return;
    for (size_t i = 0; i < entry_count(self); i++) block_release(entry_at(self, i)->block);
    for (uint32_t i = 0; i < self->count; i++) graph_release(self->graphs[i]);
    buffer_free(&self->cache);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

uint32_t segment_seek(const segment *self, uint64_t sequence) {
    uint32_t low = 0, high = self->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (self->sequences[middle] < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

cache_entry segment_cached(segment *self, const feature_key *key) {
    pthread_mutex_lock(&self->lock);
    const cache_entry *found = find_entry(self, key);
    cache_entry copy = found ? *found : (cache_entry){*key};
    block_retain(copy.block);
    pthread_mutex_unlock(&self->lock);
    return copy;
}

static bool same_id(const graph *a, const graph *b) {
    return a == b || !strcmp(graph_id(a), graph_id(b));
}

/* The ids that both have are in the same order, so each search goes on from the last match. */
void segment_entries(const segment *self, const feature_block *block, graph_entry *entries) {
    uint32_t count = block ? block->count : 0;
    for (uint32_t i = 0, from = 0; i < self->count; i++) {
        uint32_t at = from;
        while (at < count && !same_id(block->graphs[at], self->graphs[i])) at++;
        entries[i] = (graph_entry){self->graphs[i]};
        if (at == count) continue;
        from = at + 1;
        if (graph_same_structure(block->graphs[at], self->graphs[i]))
            entries[i].features = block_entry(block, at).features;
    }
}

void segment_cache(segment *self, const cache_entry *entry) {
    pthread_mutex_lock(&self->lock);
    cache_entry *place = find_entry(self, &entry->key);
    const feature_block *replaced = place ? place->block : NULL;
    if (!place && buffer_make_room(&self->cache, sizeof *place))
        place = buffer_extend(&self->cache, sizeof *place);
    if (place) {
        *place = *entry;
        block_retain(entry->block);
    }
    pthread_mutex_unlock(&self->lock);
    block_release(replaced);
}

void segment_mark_saved(segment *self, const cache_entry *saved) {
    pthread_mutex_lock(&self->lock);
    cache_entry *found = find_entry(self, &saved->key);
    if (found && found->block == saved->block) found->unsaved = false;
    pthread_mutex_unlock(&self->lock);
}

void segment_keep_only(segment *self, const feature_key *keys, size_t count) {
    pthread_mutex_lock(&self->lock);
    size_t kept = 0;
    for (size_t s = 0; s < entry_count(self); s++) {
        const cache_entry *each = entry_at(self, s);
        size_t i = 0;
        while (i < count && !feature_keys_equal(&keys[i], &each->key)) i++;
        if (i < count)
            *entry_at(self, kept++) = *each;
        else
            block_release(each->block);
    }
    self->cache.size = kept * sizeof(cache_entry);
    pthread_mutex_unlock(&self->lock);
}
