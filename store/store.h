/* The database file. This folder is the only code that knows SQLite.
 *
 * One connection does every write, inside store_begin and store_end, which also make it the one
 * lock that orders all writers. Reads take a connection of their own and never wait for it. */
#pragma once

#include "core/base/common.h"
#include "core/base/failure.h"

typedef struct store store;

typedef bool text_visitor(void *closure, span text, failure *why);

/* Creates or upgrades the file. A file that is not ours, is newer than this program or is being
 * served already is refused and left as it was. */
store *store_open(const char *path, failure *why);
void store_close(store *self);

/* Waits for the writer's turn, and starts a transaction. If it succeeds, store_end must follow. */
bool store_begin(store *self, failure *why);

/* The same for a small write that will not wait long for its turn. */
bool store_begin_within(store *self, double seconds, failure *why);

/* Once this returns true the writes survive a power cut. The turn is still the caller's, so that
 * it can publish them in memory before the next writer looks. */
bool store_commit(store *self, failure *why);

/* Rolls back unless committed, and gives up the turn. */
void store_end(store *self);

/* Empties a log that a large write has left, unless another is under way. */
void store_tidy(store *self);

/* Writes a consistent copy to an empty file, while reads and writes go on. It stops early if
 * `interrupted` returns nonzero. */
bool store_backup(store *self, const char *path, int (*interrupted)(void *), void *closure,
                  failure *why);
