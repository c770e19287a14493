#include "core/base/pool.h"

#include <pthread.h>

struct pool {
    pthread_mutex_t lock; /* guards the list and each batch's `helpers` */
    pthread_cond_t batch_listed, helper_left;
    _Atomic(pool_batch *) newest;
    bool stopping;
    unsigned worker_count;
    pthread_t workers[];
};

/* False once the batch has nothing left to begin. */
static bool run_one_item(pool_batch *batch) {
    size_t index = atomic_fetch_add(&batch->next, 1);
    if (index >= batch->count) return false;
    failure why;
    if (batch->task(batch->closure, index, &why)) return true;
    atomic_store(&batch->next, batch->count);
    if (!atomic_exchange(&batch->failed, true)) batch->why = why;
    return false;
}

static pool_batch *newest_unfinished(const pool *self) {
    pool_batch *batch = self->newest;
    while (batch && atomic_load(&batch->next) >= batch->count) batch = batch->older;
    return batch;
}

static void *serve(void *argument) {
    pool *self = argument;
    pthread_mutex_lock(&self->lock);
    while (!self->stopping) {
        pool_batch *batch = newest_unfinished(self), *newest = self->newest;
        if (!batch) {
            pthread_cond_wait(&self->batch_listed, &self->lock);
            continue;
        }
        batch->helpers++;
        pthread_mutex_unlock(&self->lock);
        while (run_one_item(batch) && self->newest == newest) continue;
        pthread_mutex_lock(&self->lock);
        if (--batch->helpers == 0) pthread_cond_broadcast(&self->helper_left);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

pool *pool_new(unsigned threads) {
    pool *self = calloc(1, sizeof *self + threads * sizeof *self->workers);
    if (!self) return NULL;
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->batch_listed, NULL);
    pthread_cond_init(&self->helper_left, NULL);
    for (; self->worker_count + 1 < threads; self->worker_count++) {
        if (pthread_create(&self->workers[self->worker_count], NULL, serve, self)) {
            pool_free(self);
            return NULL;
        }
    }
    return self;
}

void pool_free(pool *self) {
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->batch_listed);
    pthread_mutex_unlock(&self->lock);
    for (unsigned i = 0; i < self->worker_count; i++) pthread_join(self->workers[i], NULL);
    pthread_cond_destroy(&self->helper_left);
    pthread_cond_destroy(&self->batch_listed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

unsigned pool_threads(const pool *self) { return self ? self->worker_count + 1 : 1; }

void pool_start(pool *self, pool_batch *batch, size_t count, pool_task *task, void *closure) {
    *batch = (pool_batch){.task = task, .closure = closure, .count = count};
    batch->listed = pool_threads(self) > 1 && count > 1;
    if (!batch->listed) return;
    pthread_mutex_lock(&self->lock);
    batch->older = self->newest;
    self->newest = batch;
    pthread_cond_broadcast(&self->batch_listed);
    pthread_mutex_unlock(&self->lock);
}

static void unlist_and_wait(pool *self, pool_batch *batch) {
    if (!self || !batch->listed) return;
    pthread_mutex_lock(&self->lock);
    if (self->newest == batch) self->newest = batch->older;
    for (pool_batch *newer = self->newest; newer; newer = newer->older)
        if (newer->older == batch) newer->older = batch->older;
    while (batch->helpers) pthread_cond_wait(&self->helper_left, &self->lock);
    pthread_mutex_unlock(&self->lock);
    batch->listed = false;
}

bool pool_finish(pool *self, pool_batch *batch, failure *why) {
    while (run_one_item(batch)) continue;
    unlist_and_wait(self, batch);
    if (batch->failed) *why = batch->why;
    return !batch->failed;
}

void pool_abandon(pool *self, pool_batch *batch) {
    atomic_store(&batch->next, batch->count);
    unlist_and_wait(self, batch);
}

bool pool_run(pool *self, size_t count, pool_task *task, void *closure, failure *why) {
    pool_batch batch;
    pool_start(self, &batch, count, task, closure);
    return pool_finish(self, &batch, why);
}

bool pool_run_within_memory(pool *self, size_t count, pool_task *task, void *closure,
                            failure *why) {
    failure first = {0};
    if (pool_run(self, count, task, closure, &first)) return true;
    if (first.kind == FAILURE_LIMIT) return pool_run(NULL, count, task, closure, why);
    *why = first;
    return false;
}
