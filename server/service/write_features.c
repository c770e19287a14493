#include "server/service/write_features.h"

/* A window has a block for so much of --max-memory. */
static const size_t MEMORY_A_BLOCK = 64 * MEBIBYTE;

static bool relabel_block(void *closure, size_t number, failure *why) {
    (void)why;
    feature_window *window = closure;
    write_features *self = window->whole;
    if (self->gave_up) return true;
    graph_entry entries[BLOCK_CAPACITY];
    bool accepted[BLOCK_CAPACITY];
    size_t first = window->starts[number], count = window->starts[number + 1] - first,
           relabeled = 0;
    failure cause;
    for (size_t i = 0; i < count; i++) {
        entries[i] = (graph_entry){self->graphs[first + i]};
        relabeled += accepted[i] =
            kernel_accepts(&self->spec, entries[i].graph, &self->owner->kernel_limits, &cause);
    }
    window->blocks[number] =
        kernel_extract_block(&self->spec, entries, accepted, count, &self->context, &cause);
    if (window->blocks[number])
        self->owner->cache.relabeled += relabeled;
    else if (cause.kind != FAILURE_LIMIT)
        self->gave_up = true; /* or each block would wait for memory in its turn */
    return true;
}

static size_t end_of(const feature_window *window) { return window->starts[window->block_count]; }

static void start_window(write_features *self, feature_window *window, size_t first) {
    size_t most = MIN(self->owner->budget.limit / MEMORY_A_BLOCK + 1, MOST_WINDOW_BLOCKS);
    *window = (feature_window){self, .starts = {first}};
    while (window->block_count < most && first < self->count) {
        first += block_room_for(self->graphs + first, self->count - first);
        window->starts[++window->block_count] = first;
    }
    pool_start(self->context.pool, &window->batch, window->block_count, relabel_block, window);
}

static void finish_window(write_features *self, feature_window *window) {
    pool_finish(self->context.pool, &window->batch, &(failure){0});
}

static void empty_window(write_features *self, feature_window *window) {
    while (window->block_count)
        block_discard(window->blocks[--window->block_count], &self->context);
}

void write_features_begin(write_features *self) {
    start_window(self, &self->windows[0], 0);
    finish_window(self, &self->windows[0]);
}

static bool store_window(write_features *self, const feature_window *window, const feature_set *set,
                         const uint64_t *sequences, failure *why) {
    for (size_t b = 0; b < window->block_count; b++) {
        const feature_block *block = window->blocks[b];
        feature_row rows[BLOCK_CAPACITY];
        for (uint32_t i = 0; block && i < block->count; i++)
            rows[i] = feature_row_of(block_entry(block, i));
        if (!context_continue(&self->context, why) ||
            (block && !store_put_features(
                          self->owner->store, set,
                          (feature_rows){sequences + window->starts[b], rows, block->count}, why)))
            return false;
    }
    return true;
}

bool write_features_store(write_features *self, int64_t corpus_id, const uint64_t *sequences,
                          failure *why) {
    feature_set set = {corpus_id, spec_feature_key(&self->spec)};
    bool stored = true;
    for (size_t turn = 0; stored && self->windows[turn].block_count; turn = !turn) {
        feature_window *ready = &self->windows[turn], *next = &self->windows[!turn];
        start_window(self, next, end_of(ready));
        if (!(stored = store_window(self, ready, &set, sequences, why))) self->gave_up = true;
        empty_window(self, ready);
        finish_window(self, next);
    }
    return stored;
}

void write_features_end(write_features *self) {
    empty_window(self, &self->windows[0]);
    empty_window(self, &self->windows[1]);
    context_end(&self->context);
    spec_release(&self->spec);
}
