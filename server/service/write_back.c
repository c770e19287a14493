#include "server/service/write_back.h"

#include <unistd.h>

#include "core/base/clock.h"
#include "server/log.h"
#include "server/service/calibrations.h"

/* Other writers wait for no more than this. */
enum { TRANSACTION_BYTES = 16 << 20, TRANSACTION_BLOCKS = 32 };

/* The first lets the request that woke the thread finish. */
static const double QUIET_SECONDS = 0.2, RETRY_SECONDS = 2, STOPPING_SECONDS = 3;

struct write_back {
    service *owner;
    pthread_t thread;
};

static bool is_out_of_time(const service *owner) {
    return clock_seconds() > owner->write_queue.deadline;
}

/* Deletes the rows of the sets that are no longer listed, and reports the sizes of the others. */
static bool reconcile_sets(service *owner, corpus *subject, failure *why) {
    buffer rows = {0};
    if (!store_begin_unsynced(owner->store, why)) return false;
    /* A write that overlapped an eviction has carried the evicted blocks over. */
    eviction_sweep(&owner->cached_sets, subject);
    kept_sets kept = eviction_kept_sets(&owner->cached_sets, subject);
    feature_set spared = {subject->id, kept.keys[DEFAULT_FEATURES]};
    bool done =
        subject->deleted || (store_count_other_feature_sets(owner->store, &spared, why) &&
                             store_list_feature_sets(owner->store, subject->id, &rows, why));
    for (size_t i = 0; done && i < BUFFER_COUNT(&rows, feature_set_row); i++) {
        feature_set stored = {subject->id, BUFFER_ITEMS(&rows, feature_set_row)[i].key};
        size_t at = 0;
        while (at < kept.count && !feature_keys_equal(&kept.keys[at], &stored.key)) at++;
        done = at < kept.count || store_delete_feature_set(owner->store, &stored, why);
    }
    done = done && store_commit(owner->store, why);
    store_end(owner->store);
    if (done) eviction_note_stored(&owner->cached_sets, subject, &rows);
    buffer_free(&rows);
    return done;
}

static bool save_entry(store *target, int64_t corpus_id, const segment *part,
                       const cache_entry *entry, failure *why) {
    feature_set set = {corpus_id, entry->key};
    if (entry->synopsis)
        return store_save_synopsis(
            target, &set, part->sequences[0], part->sequences[part->count - 1],
            (feature_row){part->digest, {entry->synopsis->bytes, entry->synopsis->size}}, why);
    graph_entry entries[BLOCK_CAPACITY];
    feature_row rows[BLOCK_CAPACITY];
    segment_entries(part, entry->block, entries);
    for (uint32_t i = 0; i < part->count; i++) rows[i] = feature_row_of(entries[i]);
    return store_save_features(target, &set, (feature_rows){part->sequences, rows, part->count},
                               why);
}

/* One transaction's worth, from the segment numbered `next`, which ends as 0 after the last. It
 * holds the write lock, so the graphs are the ones in the file. */
static bool save_some(service *owner, corpus *subject, const feature_key *key, size_t *next,
                      failure *why) {
    if (!store_begin_unsynced(owner->store, why)) return false;
    corpus_view view = corpus_look(subject);
    size_t end = subject->deleted ? 0 : view.state.graphs->segment_count, count = 0, bytes = 0;
    segment *parts[TRANSACTION_BLOCKS];
    cache_entry entries[TRANSACTION_BLOCKS];
    bool saved = true;
    for (; saved && *next < end && count < TRANSACTION_BLOCKS && bytes < TRANSACTION_BYTES;
         ++*next) {
        parts[count] = view.state.graphs->segments[*next];
        cache_entry found = entries[count] = segment_cached(parts[count], key);
        if (!found.unsaved) {
            cache_entry_release(&found);
            continue;
        }
        saved = save_entry(owner->store, subject->id, parts[count++], &found, why);
        bytes += found.block ? found.block->size : found.synopsis->size;
    }
    if (*next >= end) *next = 0;
    saved = saved && store_commit(owner->store, why);
    for (size_t i = 0; i < count; i++) {
        if (saved) segment_mark_saved(parts[i], &entries[i]);
        cache_entry_release(&entries[i]);
    }
    store_end(owner->store);
    corpus_view_release(&view);
    return saved;
}

/* The graphs stay the same, and so does the revision. Only the write lock is needed, and not the
 * transaction that comes with it. */
static bool merge_segments(service *owner, corpus *subject, failure *why) {
    if (!store_begin_unsynced(owner->store, why)) return false;
    bool merged = true;
    if (snapshot_is_fragmented(subject->state.graphs)) {
        corpus_state next = corpus_state_copy(&subject->state);
        snapshot_release(next.graphs);
        merged = (next.graphs = snapshot_merge(subject->state.graphs)) || failure_no_memory(why);
        if (merged) corpus_publish(subject, &next);
        corpus_state_release(&next);
    }
    store_end(owner->store);
    return merged;
}

static bool save_corpus(service *owner, corpus *subject, failure *why) {
    kept_sets kept = eviction_kept_sets(&owner->cached_sets, subject);
    /* Deleting comes first, since on a full disk it makes the room for the rest. */
    bool saved = reconcile_sets(owner, subject, why) && calibrations_save(owner, subject, why);
    for (size_t i = DEFAULT_SYNOPSES, next = 0; saved && i < kept.count && !is_out_of_time(owner);
         i += !next) {
        saved = save_some(owner, subject, &kept.keys[i], &next, why);
        if (next) usleep(1000); /* lets a waiting writer in, as a mutex alone would not */
    }
    return saved && reconcile_sets(owner, subject, why) && merge_segments(owner, subject, why);
}

bool write_back_run(service *owner, failure *why) {
    bool saved = true;
    for (corpus *next;
         saved && !is_out_of_time(owner) && (next = write_queue_take(&owner->write_queue));
         corpus_release(next))
        if (!(saved = save_corpus(owner, next, why))) write_queue_add(&owner->write_queue, next);
    if (!store_tidy(owner->store)) write_queue_add(&owner->write_queue, NULL);
    return saved;
}

static void *serve(void *closure) {
    service *owner = closure;
    bool failing = false;
    while (write_queue_wait(&owner->write_queue, failing ? RETRY_SECONDS : QUIET_SECONDS)) {
        failure why;
        bool saved = write_back_run(owner, &why);
        if (!saved && !failing)
            log_message(LOG_WARNING, "cannot store the cache for now: %s", why.detail);
        failing = !saved;
    }
    write_back_run(owner, &(failure){0});
    return NULL;
}

write_back *write_back_start(service *owner, failure *why) {
    write_back *self = malloc(sizeof *self);
    if (self) {
        self->owner = owner;
        if (pthread_create(&self->thread, NULL, serve, owner) == 0) return self;
    }
    free(self);
    failure_no_memory(why);
    return NULL;
}

void write_back_stop(write_back *self) {
    if (!self) return;
    write_queue_stop(&self->owner->write_queue, STOPPING_SECONDS);
    pthread_join(self->thread, NULL);
    free(self);
}
