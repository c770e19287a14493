/* The threads that heavy work runs on.
 *
 * Whoever starts a batch also works on it, so a pool of N threads keeps N - 1 of its own. That
 * caller never waits behind another's batch, a task may run a batch of its own, and small work
 * never changes thread. The pool's threads serve the newest batch first, which lets a search in
 * between the tiles of a matrix. Every call is thread-safe. */
#pragma once

#include "core/base/common.h"
#include "core/base/failure.h"

typedef struct pool pool;

/* Does item `index` of a batch. The first failure abandons the items not yet begun. */
typedef bool pool_task(void *closure, size_t index, failure *why);

typedef struct pool_batch {
    pool_task *task;
    void *closure;
    size_t count;

    /* The pool's own. */
    atomic_size_t next;
    atomic_bool failed;
    failure why;
    unsigned helpers;
    bool listed;
    struct pool_batch *older;
} pool_batch;

pool *pool_new(unsigned threads);
void pool_free(pool *self);

/* Everywhere below, a NULL pool stands for the calling thread alone. */
unsigned pool_threads(const pool *self);

/* Runs task(context, i) for every i below `count`, and returns when all have ended. */
bool pool_run(pool *self, size_t count, pool_task *task, void *closure, failure *why);

/* The same for tasks that do nothing when they are run again after succeeding. If one is refused as
 * past a limit, all are run again one at a time. Such a refusal is final, so it may not depend on
 * how many were under way at once. */
bool pool_run_within_memory(pool *self, size_t count, pool_task *task, void *closure, failure *why);

/* pool_run in two halves, for a caller that has something else to do first. */
void pool_start(pool *self, pool_batch *batch, size_t count, pool_task *task, void *closure);
bool pool_finish(pool *self, pool_batch *batch, failure *why);

/* Ends a started batch without beginning any more of its items. */
void pool_abandon(pool *self, pool_batch *batch);
