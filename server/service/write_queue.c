#include "server/service/write_queue.h"

#include <math.h>

#include "core/base/clock.h"

void write_queue_init(write_queue *self) {
    *self = (write_queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, &self->first,
                          .deadline = INFINITY};
}

void write_queue_add(write_queue *self, corpus *changed) {
    pthread_mutex_lock(&self->lock);
    if (changed && !changed->queued) {
        changed->queued = true;
        changed->next_queued = NULL;
        *self->last = corpus_retain(changed);
        self->last = &changed->next_queued;
    }
    if (!self->wanted) pthread_cond_signal(&self->changed);
    self->wanted = true;
    pthread_mutex_unlock(&self->lock);
}

corpus *write_queue_take(write_queue *self) {
    pthread_mutex_lock(&self->lock);
    corpus *taken = self->first;
    if (taken) {
        taken->queued = false;
        if (!(self->first = taken->next_queued)) self->last = &self->first;
    }
    pthread_mutex_unlock(&self->lock);
    return taken;
}

bool write_queue_wait(write_queue *self, double pause_seconds) {
    pthread_mutex_lock(&self->lock);
    while (!self->wanted && isinf(self->deadline)) pthread_cond_wait(&self->changed, &self->lock);
    struct timespec until = clock_deadline(pause_seconds);
    while (isinf(self->deadline) && !pthread_cond_timedwait(&self->changed, &self->lock, &until))
        continue;
    self->wanted = false;
    pthread_mutex_unlock(&self->lock);
    return isinf(self->deadline);
}

void write_queue_stop(write_queue *self, double seconds_left) {
    pthread_mutex_lock(&self->lock);
    self->deadline = clock_seconds() + seconds_left;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}
