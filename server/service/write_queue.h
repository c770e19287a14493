/* The corpora that have something for the write-back thread to do. Every call is thread-safe. */
#pragma once

#include "server/service/corpus.h"

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    corpus *first, **last; /* linked by `next_queued`, with a reference to each */
    bool wanted;
    _Atomic(double) deadline; /* by clock_seconds; infinite until the server stops */
} write_queue;

void write_queue_init(write_queue *self);

/* Lists the corpus unless it is listed already, and wakes the thread. NULL only wakes it. */
void write_queue_add(write_queue *self, corpus *changed);

/* The longest listed, with its reference, or NULL. */
corpus *write_queue_take(write_queue *self);

/* Waits until something is wanted, and then for a pause. False once the server is stopping. */
bool write_queue_wait(write_queue *self, double pause_seconds);

/* Ends that wait, and sets the deadline. */
void write_queue_stop(write_queue *self, double seconds_left);
