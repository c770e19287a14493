#include "core/corpus/segment.h"

#include "core/base/hash.h"

static size_t entry_count(const segment *self) { return BUFFER_COUNT(&self->cache, cache_entry); }
static cache_entry *entry_at(const segment *self, size_t i) {
    return BUFFER_ITEMS(&self->cache, cache_entry) + i;
}

static cache_entry *find_entry(const segment *self, const feature_key *key) {
    for (size_t i = 0; i < entry_count(self); i++)
        if (feature_keys_equal(&entry_at(self, i)->key, key)) return entry_at(self, i);
    return NULL;
}

static void retain_entry(const cache_entry *self) {
    block_retain(self->block);
    synopsis_retain(self->synopsis);
}

void cache_entry_release(const cache_entry *self) {
    block_release(self->block);
    synopsis_release(self->synopsis);
}

/* The graphs of a segment that is being made, with a reference to each. */
typedef struct {
    uint32_t count;
    bool failed;
    uint64_t sequences[BLOCK_CAPACITY];
    const graph *stubs[BLOCK_CAPACITY];
} draft;

static void add_graph(draft *self, uint64_t sequence, const graph *added) {
    const graph *stub =
        added->is_stub ? graph_retain(added) : graph_stub_from_packed(graph_packed(added));
    self->failed |= !stub;
    self->sequences[self->count] = sequence;
    self->stubs[self->count++] = stub;
}

static segment *finish(draft *made) {
    segment *self = made->failed ? NULL : calloc(1, sizeof *self + made->count * sizeof(uint64_t));
    const feature_block *stubs = self ? block_of_graphs(made->stubs, made->count) : NULL;
    for (uint32_t i = 0; i < made->count; i++) graph_release(made->stubs[i]);
    if (!stubs) return free(self), NULL;
    *self = (segment){1, made->count, .stubs = stubs, .graphs = stubs->graphs,
                      .lock = PTHREAD_MUTEX_INITIALIZER};
    self->sequences = memcpy(self + 1, made->sequences, made->count * sizeof(uint64_t));
    for (uint32_t i = 0; i < self->count; i++) {
        graph_totals_add(&self->totals, self->graphs[i]);
        self->packed_size += self->graphs[i]->size;
        self->digest = hash_mix(self->digest + self->graphs[i]->structure_hash);
    }
    return self;
}

static void inherit_cache(segment *self, segment *old) {
    pthread_mutex_lock(&old->lock);
    for (size_t i = 0; i < entry_count(old); i++) {
        cache_entry inherited = *entry_at(old, i);
        inherited.stale = inherited.block;
        if (inherited.block || self->digest == old->digest) segment_cache(self, &inherited);
    }
    pthread_mutex_unlock(&old->lock);
}

segment *segment_apply(segment *old, const graph_change *changes, size_t count) {
    uint32_t offset = 0, old_count = old ? old->count : 0;
    draft made = {0};
    for (size_t i = 0; i <= count; i++) {
        uint64_t next = i < count ? changes[i].sequence : UINT64_MAX;
        for (; offset < old_count && old->sequences[offset] <= next; offset++)
            if (old->sequences[offset] < next)
                add_graph(&made, old->sequences[offset], old->graphs[offset]);
        if (i < count && changes[i].graph) add_graph(&made, next, changes[i].graph);
    }
    segment *self = finish(&made);
    if (self && old) inherit_cache(self, old);
    return self;
}

segment *segment_join(segment *const *parts, size_t count) {
    draft made = {0};
    for (size_t p = 0; p < count; p++)
        for (uint32_t i = 0; i < parts[p]->count; i++)
            add_graph(&made, parts[p]->sequences[i], parts[p]->graphs[i]);
    return finish(&made);
}

segment *segment_retain(segment *self) {
    refcount_retain(&self->references);
    return self;
}

void segment_release(segment *self) {
    if (!refcount_release(&self->references)) return;
    for (size_t i = 0; i < entry_count(self); i++) cache_entry_release(entry_at(self, i));
    block_release(self->stubs);
    buffer_free(&self->cache);
    buffer_free(&self->filters);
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
    retain_entry(&copy);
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
    cache_entry replaced = place ? *place : (cache_entry){0};
    if (!place && buffer_make_room(&self->cache, sizeof *place))
        place = buffer_extend(&self->cache, sizeof *place);
    if (place) {
        *place = *entry;
        retain_entry(entry);
    }
    pthread_mutex_unlock(&self->lock);
    cache_entry_release(&replaced);
}

void segment_mark_saved(segment *self, const cache_entry *saved) {
    pthread_mutex_lock(&self->lock);
    cache_entry *found = find_entry(self, &saved->key);
    if (found && found->block == saved->block && found->synopsis == saved->synopsis)
        found->unsaved = false;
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
            cache_entry_release(each);
    }
    self->cache.size = kept * sizeof(cache_entry);
    pthread_mutex_unlock(&self->lock);
}

enum { MOST_FILTERS = 3 };

typedef struct {
    char text[FILTER_TEXT_SIZE];
    bool passing[BLOCK_CAPACITY];
} filter_outcome;

bool segment_recall_filter(segment *self, const char *text, bool *passing) {
    pthread_mutex_lock(&self->lock);
    const filter_outcome *kept = BUFFER_ITEMS(&self->filters, filter_outcome);
    size_t count = BUFFER_COUNT(&self->filters, filter_outcome), at = 0;
    while (at < count && strcmp(kept[at].text, text) != 0) at++;
    if (at < count) memcpy(passing, kept[at].passing, self->count);
    pthread_mutex_unlock(&self->lock);
    return at < count;
}

/* The oldest gives way. */
void segment_keep_filter(segment *self, const char text[static FILTER_TEXT_SIZE],
                         const bool *passing) {
    pthread_mutex_lock(&self->lock);
    bool is_full = self->filters_kept >= MOST_FILTERS;
    if (is_full || buffer_make_room(&self->filters, sizeof(filter_outcome))) {
        self->filters.size += is_full ? 0 : sizeof(filter_outcome);
        filter_outcome *kept =
            BUFFER_ITEMS(&self->filters, filter_outcome) + self->filters_kept++ % MOST_FILTERS;
        memcpy(kept->text, text, sizeof kept->text);
        memcpy(kept->passing, passing, self->count);
    }
    pthread_mutex_unlock(&self->lock);
}
