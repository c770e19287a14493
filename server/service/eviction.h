/* Keeps the cache within --max-cache, in memory and on disk, by evicting the sets that were least
 * recently used. A set is one kind of features, or of synopses, of one corpus. The default kernel's
 * features count only in memory, and its synopses not at all. No call costs more as other corpora
 * are added, and every call is thread-safe. */
#pragma once

#include <sys/queue.h>

#include "server/service/write_queue.h"
#include "store/features.h"

enum { MOST_SETS_A_CORPUS = 16 };

/* The sets that a corpus keeps on disk. */
enum { DEFAULT_FEATURES, DEFAULT_SYNOPSES, FIRST_LISTED };
typedef struct {
    size_t count;
    feature_key keys[FIRST_LISTED + MOST_SETS_A_CORPUS];
} kept_sets;

typedef struct {
    pthread_mutex_t lock;                    /* guards the lists, here and in each corpus */
    TAILQ_HEAD(set_list, cached_set) by_use; /* the least recently used first */
    write_queue *queue;

    /* A block counts against this from when it is cached until it is freed, which a request that
     * has it pinned may delay. */
    memory_budget memory;
    atomic_uint_fast64_t stored_bytes, evictions;
} eviction_list;

void eviction_init(eviction_list *self, size_t limit, write_queue *queue);
void eviction_free(eviction_list *self);

/* Notes a use, and lists the set if it is new. False if it cannot be listed, and so not cached. */
bool eviction_touch(eviction_list *self, corpus *owner, const feature_key *key);

bool eviction_lists(eviction_list *self, corpus *owner, const feature_key *key);

/* Charges so many bytes to `memory`, evicting other sets than this one to make room. False if there
 * is none even then. */
bool eviction_admit(eviction_list *self, const corpus *owner, const feature_key *key, size_t size);

/* Caches an entry that was admitted, lists its set, and has it saved if it is not. */
void eviction_cache(eviction_list *self, corpus *owner, segment *part, const cache_entry *entry);

/* Takes the sizes of a corpus's sets in the database, and evicts while the total is past the limit.
 */
void eviction_note_stored(eviction_list *self, corpus *owner, const buffer *rows);

/* Unlists all of a corpus's sets. */
void eviction_forget(eviction_list *self, corpus *owner);

kept_sets eviction_kept_sets(eviction_list *self, corpus *owner);

/* Drops from memory all that is neither listed nor the default kernel's synopses. */
void eviction_sweep(eviction_list *self, corpus *owner);
