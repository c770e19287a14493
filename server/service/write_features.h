/* The default kernel's features of the graphs that a write stores. They go to the database, and are
 * not kept in memory.
 *
 * They are made a window of a few blocks at a time, so the memory is bounded. The first window is
 * made before the write lock is taken, and holds the whole of most writes. Each later one is made
 * while the one before it is being stored. Features are only a cache, so the write goes on without
 * those that cannot be made. */
#pragma once

#include "server/service/service.h"

enum { MOST_WINDOW_BLOCKS = 8 };

typedef struct write_features write_features;

typedef struct {
    write_features *whole;
    size_t block_count, starts[MOST_WINDOW_BLOCKS + 1];
    const feature_block *blocks[MOST_WINDOW_BLOCKS]; /* NULL where it could not be made */
    pool_batch batch;
} feature_window;

/* Starts with the first five members. It owns the spec and the context, and borrows the graphs. */
struct write_features {
    service *owner;
    kernel_spec spec;
    const graph *const *graphs;
    size_t count;
    work_context context;

    feature_window windows[2];
    atomic_bool gave_up;
};

/* Makes the first window. It must not be moved afterwards. */
void write_features_begin(write_features *self);

/* Once, inside the write's transaction. `sequences` are those of the graphs, in their order. */
bool write_features_store(write_features *self, int64_t corpus_id, const uint64_t *sequences,
                          failure *why);

void write_features_end(write_features *self);
