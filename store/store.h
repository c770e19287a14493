/* The database file. This folder is the only code that knows SQLite.
 *
 * One connection does every write, between store_begin and store_end, which also take and release
 * the write lock that orders all writers. Reads have connections of their own and never wait. */
#pragma once

#include "core/base/context.h"

typedef struct store store;

/* In a list of rows to read, for one that is not wanted. */
#define NO_SEQUENCE UINT64_MAX

typedef bool text_visitor(void *closure, span text, failure *why);

/* Creates or upgrades the file. A file that is not ours, is newer than this program or is being
 * served already is refused and left as it was. A temporary store never waits for the disk, so a
 * power cut may damage it. */
store *store_open(const char *path, bool is_temporary, failure *why);
void store_close(store *self);

/* Waits for the write lock, and starts a transaction. If it succeeds, store_end must follow. */
bool store_begin(store *self, failure *why);

/* The same for a small write that will not wait long for the lock. */
bool store_begin_within(store *self, double seconds, failure *why);

/* The same for a write that a power cut may undo, such as one to the cache. It waits for no sync.
 */
bool store_begin_unsynced(store *self, failure *why);

/* Both of those at once. */
bool store_begin_unsynced_within(store *self, double seconds, failure *why);

/* Rolls back, and starts another transaction without releasing the write lock. */
bool store_restart(store *self, failure *why);

/* Once this returns true the writes survive a power cut. The caller still has the lock, so that
 * it can publish them in memory before the next writer looks. */
bool store_commit(store *self, failure *why);

/* Rolls back unless committed, and releases the write lock. */
void store_end(store *self);

/* Lets a deleted corpus be purged: see store_delete_corpus. Any thread may call it. */
void store_release_corpus(store *self, int64_t corpus);

/* Purges deleted corpora and gives free pages back to the disk, in many small transactions. Call it
 * without the write lock. It stops at a failure or when cancelled, and a later call goes on. */
void store_reclaim(store *self, work_context *context);

/* The same for at most half a second. It also empties a log that a large write has left, and
 * frees the pages that the writer has cached. False if time ran out with work left. */
bool store_tidy(store *self);

/* Random bits, for tags that must not repeat. */
uint64_t store_random(void);

/* Writes a consistent copy to an empty file, while reads and writes go on. It stops early if
 * `interrupted` returns nonzero. */
bool store_backup(store *self, const char *path, int (*interrupted)(void *), void *closure,
                  failure *why);
