/* Lazy greedy selection (Minoux, 1978). Each graph keeps its score with the nearest of the picks
 * that it has been scored against. Later picks can only raise that. So the graphs wait in a heap,
 * least alike first, and only those that reach the top are brought up to date. One that is at the
 * top and up to date is the next pick. Most graphs are visited a few times in all. */
#include "core/query/diverse.h"

#include <math.h>

#include "core/query/picked.h"

enum {
    MOST_IN_BATCH = 1024,
    HEAP_PARTS = 64,            /* a large batch takes one */
    INDEXED_VISITS_A_TASK = 32, /* about what it takes to wake a thread */
};

typedef struct {
    pair_score nearest; /* among the first `seen` picks */
    uint32_t position, seen;
} candidate;

typedef struct {
    const graph_list *graphs;
    work_context *context;
    picked_set picked;
    candidate *heap;
    size_t heap_size;

    /* Those that are being visited. They lie after the heap, in the room that they left. */
    size_t batch_size, task_size;
} picker;

/* ---- The heap ---- */

static inline bool precedes(const candidate *a, const candidate *b) {
    if (a->nearest.value != b->nearest.value) return a->nearest.value < b->nearest.value;
    if (a->nearest.distance != b->nearest.distance)
        return a->nearest.distance > b->nearest.distance;
    return a->position < b->position;
}

static void sift_up(candidate *heap, size_t hole, candidate moving) {
    for (; hole && precedes(&moving, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = moving;
}

/* Moves the top to just after the heap. */
static const candidate *pop(picker *self) {
    candidate *heap = self->heap, top = heap[0];
    size_t size = --self->heap_size, hole = 0;
    for (size_t child; (child = 2 * hole + 1) < size; hole = child) {
        child += child + 1 < size && precedes(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
    }
    sift_up(heap, hole, heap[size]);
    heap[size] = top;
    return &heap[size];
}

/* ---- Visits ---- */

static bool visit(const picker *self, candidate *each, failure *why) {
    block_slice subject = graph_list_slice(self->graphs, each->position, 1);
    const feature_block *loaded;
    bool visited =
        graph_list_fetch(self->graphs, &subject, &loaded, self->context, why) &&
        picked_set_raise_nearest(&self->picked, subject, each->seen, &each->nearest, why);
    block_discard(loaded, self->context);
    each->seen = self->picked.graphs.count;
    return visited;
}

/* Visits jump about the list, so each would begin by waiting for memory. */
static void prefetch(const picker *self, const candidate *each) {
    enum { CACHE_LINE = 64, MOST_BYTES = 4096 };
    span features = graph_list_at(self->graphs, each->position).features;
    for (size_t at = 0; at < MIN(features.size, MOST_BYTES); at += CACHE_LINE)
        __builtin_prefetch(features.data + at);
}

static bool visit_some(void *closure, size_t task, failure *why) {
    const picker *self = closure;
    size_t end = MIN((task + 1) * self->task_size, self->batch_size);
    candidate *batch = self->heap + self->heap_size;
    for (size_t i = task * self->task_size; i < end; i++) {
        if (i + 1 < end) prefetch(self, &batch[i + 1]);
        if (!visit(self, &batch[i], why)) return false;
    }
    return context_continue(self->context, why);
}

static bool top_is_stale(const picker *self) {
    return self->heap_size && self->heap[0].seen < self->picked.graphs.count;
}

/* A graph that has missed many picks is likely to sink far, and so are those behind it, whose turn
 * is near anyway. They make a large batch, which the threads can share. Otherwise the top may well
 * stay, so batches start small and double. */
static bool settle_top(picker *self, failure *why) {
    pool *threads = self->context->pool;
    for (size_t least = pool_threads(threads); top_is_stale(self);
         least = MIN(2 * least, MOST_IN_BATCH)) {
        bool far_behind = 4 * (size_t)self->heap[0].seen < 3 * self->picked.graphs.count;
        size_t most =
            far_behind ? MAX(least, MIN(self->heap_size / HEAP_PARTS, MOST_IN_BATCH)) : least;
        for (self->batch_size = 0; self->batch_size < most && top_is_stale(self); pop(self))
            self->batch_size++;
        if (!pool_run(threads, howmany(self->batch_size, self->task_size), visit_some, self, why))
            return false;
        for (; self->batch_size; self->batch_size--, self->heap_size++)
            sift_up(self->heap, self->heap_size, self->heap[self->heap_size]);
    }
    return true;
}

/* ---- Picking ---- */

static int compare_addresses(const void *a, const void *b) {
    return COMPARE(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

/* In the order of their positions, graphs without scores are a heap. */
static bool start(picker *self, const graph_list *unlike, failure *why) {
    uintptr_t *taken = ALLOCATE(uintptr_t, unlike->count);
    if (!taken) return failure_no_memory(why);
    for (size_t i = 0; i < unlike->count; i++) taken[i] = (uintptr_t)graph_list_at(unlike, i).graph;
    qsort(taken, unlike->count, sizeof *taken, compare_addresses);
    for (size_t i = 0; i < self->graphs->count; i++) {
        uintptr_t own = (uintptr_t)graph_list_at(self->graphs, i).graph;
        if (!bsearch(&own, taken, unlike->count, sizeof own, compare_addresses))
            self->heap[self->heap_size++] = (candidate){{-INFINITY, INFINITY}, i};
    }
    free(taken);
    for (size_t i = 0; i < unlike->count; i++, self->context->steps_done++)
        if (!context_continue(self->context, why) || !picked_set_add(&self->picked, unlike, i, why))
            return false;
    return true;
}

static bool pick(picker *self, size_t k, buffer *picks, failure *why) {
    for (; k && self->heap_size; k--, self->context->steps_done++) {
        if (!settle_top(self, why)) return false;
        const candidate *next = pop(self);
        BUFFER_PUSH(picks, diverse_pick, {next->position, next->nearest});
        if (k > 1 && !picked_set_add(&self->picked, self->graphs, next->position, why))
            return false;
    }
    return !picks->failed || failure_no_memory(why);
}

bool diverse_picks(const kernel_spec *spec, const graph_list *graphs, const graph_list *unlike,
                   size_t k, buffer *picks, work_context *context, failure *why) {
    k = MIN(k, graphs->count);
    size_t scratch = graphs->count * sizeof(candidate) + 2 * unlike->count * sizeof(uintptr_t) +
                     (unlike->count + k) * sizeof(graph_list_part);
    if (!context_reserve(context, scratch + 2 * k * sizeof(diverse_pick), why)) return false;
    context->steps_planned += unlike->count + k;
    picker self = {graphs, context, .heap = ALLOCATE(candidate, graphs->count)};
    bool made = (self.heap || failure_no_memory(why)) &&
                picked_set_open(&self.picked, spec, unlike->count + k, context, why);
    self.task_size = self.picked.index ? INDEXED_VISITS_A_TASK : 1;
    made = made && start(&self, unlike, why) && pick(&self, k, picks, why);
    picked_set_close(&self.picked);
    free(self.heap);
    context_unreserve(context, scratch);
    return made;
}
