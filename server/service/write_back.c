#include "server/service/write_back.h"

#include <malloc.h>
#include <unistd.h>

#include "core/base/clock.h"
#include "server/log.h"
#include "server/service/cache.h"
#include "server/service/calibrations.h"
#include "server/service/catalog.h"
#include "store/features.h"

enum {
    KEPT_SETS = 8, /* a corpus, beside its default kernel's */

    /* Other writers wait for no more than this. */
    TRANSACTION_BYTES = 16 << 20,
    TRANSACTION_SHELVES = 32,
};

/* The first lets the request that woke the keeper finish. */
static const double QUIET_SECONDS = 0.2, RETRY_SECONDS = 2;

struct write_back {
    service *owner;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    bool wanted, stopping;
};

/* A copy of a corpus's list, and the key that is never evicted. */
typedef struct {
    cached_set sets[MOST_CACHED_SETS];
    size_t count;
    feature_key usual;
} listing;

static listing list_sets(corpus *subject) {
    listing found;
    pthread_mutex_lock(&subject->lock);
    found.count = subject->set_count;
    memcpy(found.sets, subject->sets, found.count * sizeof *found.sets);
    found.usual = kernel_feature_key(&subject->state.kernel);
    pthread_mutex_unlock(&subject->lock);
    return found;
}

/* A set may be only partly in memory, so its recorded size never shrinks. */
static void measure(corpus *subject, const feature_key *key) {
    corpus_view view = corpus_look(subject);
    uint64_t bytes = 0;
    for (size_t s = 0; s < view.state.graphs->segment_count; s++) {
        shelf found = segment_shelf(view.state.graphs->segments[s], key);
        if (found.block) bytes += found.bytes + malloc_usable_size(found.block->index);
        block_release(found.block);
    }
    pthread_mutex_lock(&subject->lock);
    cached_set *set = corpus_find_set(subject, key);
    if (set) set->bytes = MAX(set->bytes, bytes);
    pthread_mutex_unlock(&subject->lock);
    corpus_view_release(&view);
}

typedef struct {
    corpus *corpus;
    cached_set set;
    bool crowded; /* its corpus has too many */
} victim;

/* The set to evict first: the oldest of a crowded corpus, else the oldest of all. */
static victim survey(service *owner) {
    victim worst = {0};
    uint64_t bytes = 0;
    for (corpus *each = NULL; (each = catalog_next(owner->catalog, each));) {
        listing list = list_sets(each);
        const cached_set *oldest = NULL;
        size_t others = 0;
        for (const cached_set *set = list.sets; set < list.sets + list.count; set++) {
            if (feature_keys_equal(&set->key, &list.usual)) continue;
            if (!others++ || set->last_used < oldest->last_used) oldest = set;
            bytes += set->bytes;
        }
        if (!oldest || worst.crowded) continue;
        if (!worst.corpus || others > KEPT_SETS || oldest->last_used < worst.set.last_used) {
            corpus_release(worst.corpus);
            worst = (victim){corpus_retain(each), *oldest, others > KEPT_SETS};
        }
    }
    owner->cache.bytes = bytes;
    return worst;
}

/* From memory, which must not depend on the disk. drop_stray_sets follows. */
static void evict_to_limits(service *owner) {
    for (bool over = true; over;) {
        victim chosen = survey(owner);
        over = chosen.corpus && (chosen.crowded || owner->cache.bytes > owner->config->max_cache);
        if (over) {
            cache_forget(chosen.corpus, &chosen.set.key);
            chosen.corpus->has_stray_sets = true;
            owner->cache.evictions++;
        }
        corpus_release(chosen.corpus);
    }
}

static bool is_listed(const listing *list, const feature_key *key) {
    for (size_t i = 0; i < list->count; i++)
        if (feature_keys_equal(&list->sets[i].key, key)) return true;
    return feature_keys_equal(&list->usual, key);
}

static bool drop_stray_sets(service *owner, corpus *subject, failure *why) {
    if (!subject->has_stray_sets) return true;
    if (!store_begin(owner->store, why)) return false;
    cache_sweep(subject); /* a write that overlapped the eviction has carried its shelves over */
    listing list = list_sets(subject);
    buffer rows = {0};
    bool dropped =
        subject->deleted || store_list_feature_sets(owner->store, subject->id, &rows, why);
    for (size_t i = 0; dropped && i < BUFFER_COUNT(&rows, feature_set_row); i++) {
        const feature_key *key = &BUFFER_ITEMS(&rows, feature_set_row)[i].key;
        dropped =
            is_listed(&list, key) || store_delete_feature_set(owner->store, subject->id, key, why);
    }
    dropped = dropped && store_commit(owner->store, why);
    subject->has_stray_sets = !dropped;
    store_end(owner->store);
    buffer_free(&rows);
    return dropped;
}

static bool save_shelf(store *target, int64_t set, const segment *part, const shelf *found,
                       failure *why) {
    graph_change entries[BLOCK_CAPACITY];
    for (uint32_t i = 0; i < part->count; i++) {
        const blob *features = found->block->features[i];
        entries[i] = (graph_change){part->sequences[i], part->graphs[i],
                                    features == found->block->placeholder ? NULL : features};
    }
    return store_put_features(target, set, &found->key, entries, part->count, why);
}

/* One transaction's worth, from the segment numbered `next`, which ends as 0 after the last. It
 * holds the store's turn, so the graphs are the ones in the file. */
static bool save_some(service *owner, corpus *subject, const cached_set *listed, size_t *next,
                      failure *why) {
    if (!store_begin(owner->store, why)) return false;
    corpus_view view = corpus_look(subject);
    size_t end = subject->deleted ? 0 : view.state.graphs->segment_count, count = 0, bytes = 0;
    segment *parts[TRANSACTION_SHELVES];
    shelf shelves[TRANSACTION_SHELVES];
    for (; *next < end && count < TRANSACTION_SHELVES && bytes < TRANSACTION_BYTES; ++*next) {
        parts[count] = view.state.graphs->segments[*next];
        shelves[count] = segment_shelf(parts[count], &listed->key);
        if (shelves[count].unsaved)
            bytes += shelves[count++].bytes;
        else
            block_release(shelves[count].block);
    }
    if (*next >= end) *next = 0;

    int64_t set = 0;
    bool saved =
        !count || store_put_feature_set(owner->store, subject->id,
                                        &(feature_set_row){listed->key, listed->bytes}, &set, why);
    for (size_t i = 0; saved && i < count; i++)
        saved = save_shelf(owner->store, set, parts[i], &shelves[i], why);
    saved = saved && store_commit(owner->store, why);
    for (size_t i = 0; i < count; i++) {
        if (saved) segment_mark_saved(parts[i], &shelves[i]);
        block_release(shelves[i].block);
    }
    store_end(owner->store);
    corpus_view_release(&view);
    return saved;
}

/* Sets the mark of change, and gives what it was. */
static bool mark_changed(corpus *subject, const feature_key *key, bool changed) {
    pthread_mutex_lock(&subject->lock);
    cached_set *set = corpus_find_set(subject, key);
    bool was = set && set->changed;
    if (set) set->changed = changed;
    pthread_mutex_unlock(&subject->lock);
    return was;
}

static bool save_set(service *owner, corpus *subject, const cached_set *listed, failure *why) {
    if (!mark_changed(subject, &listed->key, false)) return true;
    for (size_t next = 0; save_some(owner, subject, listed, &next, why);) {
        if (!next) return true;
        usleep(1000); /* hands the turn to any waiting writer, as a mutex alone would not */
    }
    mark_changed(subject, &listed->key, true);
    return false;
}

static bool save_corpus(service *owner, corpus *subject, failure *why) {
    bool saved = drop_stray_sets(owner, subject, why) && calibrations_save(owner, subject, why);
    listing list = list_sets(subject);
    for (size_t i = 0; saved && i < list.count; i++)
        saved = save_set(owner, subject, &list.sets[i], why);
    return saved;
}

bool write_back_tend(service *owner, failure *why) {
    for (corpus *each = NULL; (each = catalog_next(owner->catalog, each));) {
        listing list = list_sets(each);
        for (size_t i = 0; i < list.count; i++) measure(each, &list.sets[i].key);
    }
    evict_to_limits(owner);
    bool saved = true;
    for (corpus *each = NULL; (each = catalog_next(owner->catalog, each));)
        saved = save_corpus(owner, each, why) && saved;
    store_tidy(owner->store);
    return saved;
}

static void *run(void *argument) {
    write_back *self = argument;
    bool failing = false;
    pthread_mutex_lock(&self->lock);
    while (self->wanted || !self->stopping) {
        if (!self->wanted) {
            pthread_cond_wait(&self->woken, &self->lock);
            continue;
        }
        struct timespec until = clock_deadline(failing ? RETRY_SECONDS : QUIET_SECONDS);
        while (!self->stopping && !pthread_cond_timedwait(&self->woken, &self->lock, &until))
            continue;
        self->wanted = false;
        pthread_mutex_unlock(&self->lock);
        failure why;
        bool tended = write_back_tend(self->owner, &why);
        if (!tended && !failing)
            log_message(LOG_WARNING, "cannot store the cache for now: %s", why.detail);
        failing = !tended;
        pthread_mutex_lock(&self->lock);
        self->wanted = self->wanted || (failing && !self->stopping);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

write_back *write_back_start(service *owner, failure *why) {
    write_back *self = malloc(sizeof *self);
    if (self) {
        *self = (write_back){owner, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .woken = PTHREAD_COND_INITIALIZER, .wanted = true};
        if (pthread_create(&self->thread, NULL, run, self) == 0) return self;
    }
    free(self);
    failure_no_memory(why);
    return NULL;
}

static void raise_flag(write_back *self, bool *flag) {
    pthread_mutex_lock(&self->lock);
    if (!*flag) pthread_cond_signal(&self->woken);
    *flag = true;
    pthread_mutex_unlock(&self->lock);
}

void write_back_wake(write_back *self) { raise_flag(self, &self->wanted); }

void write_back_stop(write_back *self) {
    if (!self) return;
    raise_flag(self, &self->stopping);
    pthread_join(self->thread, NULL);
    free(self);
}
