#include "server/service/eviction.h"

#include "server/service/calibrations.h"

typedef struct cached_set {
    TAILQ_ENTRY(cached_set) by_use;
    struct cached_set *next; /* of the same corpus, the most recently used first */
    corpus *owner;           /* a reference */
    feature_key key;
    uint64_t stored_bytes;
} cached_set;

void eviction_init(eviction_list *self, size_t limit, write_queue *queue) {
    *self = (eviction_list){PTHREAD_MUTEX_INITIALIZER, .queue = queue, .memory.limit = limit};
    TAILQ_INIT(&self->by_use);
}

/* The link that points to the set, or to NULL if it is not listed. Needs the lock. */
static cached_set **link_to(corpus *owner, const feature_key *key) {
    cached_set **link = &owner->sets;
    while (*link && !feature_keys_equal(&(*link)->key, key)) link = &(*link)->next;
    return link;
}

/* Needs the lock. Passes NULL through. */
static cached_set *unlist(eviction_list *self, cached_set *set) {
    if (!set) return NULL;
    *link_to(set->owner, &set->key) = set->next;
    TAILQ_REMOVE(&self->by_use, set, by_use);
    self->stored_bytes -= set->stored_bytes;
    return set;
}

static void free_set(cached_set *set) {
    corpus_release(set->owner);
    free(set);
}

void eviction_free(eviction_list *self) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): unlist has taken the freed set out of the list
    for (cached_set *set; (set = unlist(self, TAILQ_FIRST(&self->by_use)));) free_set(set);
}

/* For a set that has been unlisted. Its blocks go at once, and the write-back thread deletes its
 * rows. Returns whether there was one. */
static bool evict(eviction_list *self, cached_set *set) {
    if (!set) return false;
    eviction_sweep(self, set->owner);
    write_queue_add(self->queue, set->owner);
    self->evictions++;
    free_set(set);
    return true;
}

static cached_set *set_beyond_limit(const corpus *owner) {
    cached_set *set = owner->sets;
    for (size_t i = 0; set && i < MOST_SETS_A_CORPUS; i++) set = set->next;
    return set;
}

bool eviction_touch(eviction_list *self, corpus *owner, const feature_key *key) {
    pthread_mutex_lock(&self->lock);
    cached_set *set = unlist(self, *link_to(owner, key));
    if (!set && !owner->deleted && (set = malloc(sizeof *set)))
        *set = (cached_set){.owner = corpus_retain(owner), .key = *key};
    if (set) {
        set->next = owner->sets;
        owner->sets = set;
        TAILQ_INSERT_TAIL(&self->by_use, set, by_use);
        self->stored_bytes += set->stored_bytes;
    }
    cached_set *surplus = unlist(self, set_beyond_limit(owner));
    pthread_mutex_unlock(&self->lock);
    evict(self, surplus);
    return set;
}

bool eviction_lists(eviction_list *self, corpus *owner, const feature_key *key) {
    pthread_mutex_lock(&self->lock);
    bool listed = *link_to(owner, key);
    pthread_mutex_unlock(&self->lock);
    return listed;
}

bool eviction_admit(eviction_list *self, const corpus *owner, const feature_key *key, size_t size) {
    if (size > self->memory.limit) return false;
    while (!budget_try_claim(&self->memory, size)) {
        pthread_mutex_lock(&self->lock);
        cached_set *oldest = TAILQ_FIRST(&self->by_use);
        if (oldest && oldest->owner == owner && feature_keys_equal(&oldest->key, key))
            oldest = TAILQ_NEXT(oldest, by_use);
        unlist(self, oldest);
        pthread_mutex_unlock(&self->lock);
        if (!evict(self, oldest)) return false;
    }
    return true;
}

void eviction_cache(eviction_list *self, corpus *owner, segment *part, const cache_entry *entry) {
    segment_cache(part, entry);
    /* The set may have been evicted meanwhile, and no block may stay without being listed. */
    if (!eviction_touch(self, owner, &entry->key)) eviction_sweep(self, owner);
    if (entry->unsaved) write_queue_add(self->queue, owner);
}

void eviction_note_stored(eviction_list *self, corpus *owner, const buffer *rows) {
    feature_key features = corpus_default_key(owner),
                synopses = calibrations_default_synopses(owner);
    pthread_mutex_lock(&self->lock);
    for (size_t i = 0; i < BUFFER_COUNT(rows, feature_set_row); i++) {
        const feature_set_row *row = &BUFFER_ITEMS(rows, feature_set_row)[i];
        cached_set *set = *link_to(owner, &row->key);
        if (!set) continue;
        bool exempt =
            feature_keys_equal(&row->key, &features) || feature_keys_equal(&row->key, &synopses);
        uint64_t bytes = exempt ? 0 : row->bytes;
        self->stored_bytes += bytes - set->stored_bytes;
        set->stored_bytes = bytes;
    }
    while (self->stored_bytes > self->memory.limit) {
        cached_set *oldest = TAILQ_FIRST(&self->by_use);
        while (!oldest->stored_bytes) oldest = TAILQ_NEXT(oldest, by_use);
        unlist(self, oldest);
        pthread_mutex_unlock(&self->lock);
        evict(self, oldest);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
}

void eviction_forget(eviction_list *self, corpus *owner) {
    pthread_mutex_lock(&self->lock);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): unlist has taken the freed set out of owner->sets
    for (cached_set *set; (set = unlist(self, owner->sets));)
        free_set(set); /* the caller's reference keeps the corpus */
    pthread_mutex_unlock(&self->lock);
}

kept_sets eviction_kept_sets(eviction_list *self, corpus *owner) {
    kept_sets kept = {FIRST_LISTED,
                      {[DEFAULT_FEATURES] = corpus_default_key(owner),
                       [DEFAULT_SYNOPSES] = calibrations_default_synopses(owner)}};
    pthread_mutex_lock(&self->lock);
    for (const cached_set *set = owner->sets; set; set = set->next)
        kept.keys[kept.count++] = set->key;
    pthread_mutex_unlock(&self->lock);
    return kept;
}

void eviction_sweep(eviction_list *self, corpus *owner) {
    kept_sets kept = eviction_kept_sets(self, owner);
    corpus_view view = corpus_look(owner);
    for (size_t s = 0; s < view.state.graphs->segment_count; s++)
        segment_keep_only(view.state.graphs->segments[s], kept.keys + DEFAULT_SYNOPSES,
                          kept.count - DEFAULT_SYNOPSES);
    corpus_view_release(&view);
}
