/* Keeps the cached features of kernels other than each corpus's default within --max-cache, in
 * memory and on disk, by evicting the sets that were least recently used. A set is one kind of
 * features of one corpus. No call costs more as other corpora are added, and every call is
 * thread-safe. */
#pragma once

#include <sys/queue.h>

#include "server/service/write_queue.h"
#include "store/features.h"

enum { MOST_SETS_A_CORPUS = 8 };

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

/* Charges a block that is not yet shared to the budget, evicting other sets than this one to make
 * room. False if there is none even then. */
bool eviction_admit(eviction_list *self, const corpus *owner, const feature_key *key,
                    feature_block *block);

/* Takes the sizes of a corpus's sets in the database, and evicts while the total is past the limit.
 */
void eviction_note_stored(eviction_list *self, corpus *owner, const buffer *rows);

/* Evicts one set or, if `key` is NULL, all of the corpus's. */
void eviction_forget(eviction_list *self, corpus *owner, const feature_key *key);

/* The default kernel's key, and then those of the corpus's listed sets. Returns how many. */
size_t eviction_keys(eviction_list *self, corpus *owner,
                     feature_key keys[static MOST_SETS_A_CORPUS + 1]);

/* Drops every block of the corpus whose key is not among those. */
void eviction_sweep(eviction_list *self, corpus *owner);
