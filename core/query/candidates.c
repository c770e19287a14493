#include "core/query/candidates.h"

enum {
    LEAST_CHUNK_NANOSECONDS = 40000, /* about what it takes to wake a thread */
};

bool search_claim(search_state *self, size_t held, failure *why) {
    if (held <= self->claimed) return true;
    if (!context_reserve(self->context, held - self->claimed, why)) return false;
    self->claimed = held;
    return true;
}

bool search_score_columns(const search_state *self, block_slice columns, const void *index,
                          const pair_score *cutoff, const tile_scores *out, failure *why) {
    const kernel_spec *spec = self->terms->spec;
    tile row = {self->query->graph, columns, index, .cutoff = cutoff};
    return context_continue(self->context, why) &&
           operations_of(spec)->score(spec, &row, out, self->context, why);
}

bool candidates_list(search_state *self, quantized_bound low, quantized_bound high, failure *why) {
    self->candidates.size = 0;
    for (size_t first = 0; first < self->bound_count; first += STRIP) {
        const quantized_bound *bounds = self->bounds + first;
        uint8_t listed[STRIP];
        uint16_t any = 0, count = 0;
        for (size_t i = 0; i < STRIP; i++) any += (bounds[i] >= low) & (bounds[i] <= high);
        if (!any) continue;
        for (size_t i = 0; i < STRIP; i++) {
            listed[count] = i;
            count += (bounds[i] >= low) & (bounds[i] <= high);
        }
        size_t start =
            self->terms->corpus->parts[first / BLOCK_CAPACITY].start + first % BLOCK_CAPACITY;
        for (size_t i = 0; i < count; i++)
            BUFFER_PUSH(&self->candidates, hit, {.position = start + listed[i]});
    }
    /* Sorting the candidates, and ranking them, may each take as much again. */
    return (!self->candidates.failed || failure_no_memory(why)) &&
           search_claim(
               self, self->bound_count * sizeof *self->bounds + 3 * self->candidates.capacity, why);
}

hit *candidates_in_chunk(const search_state *self, size_t chunk, size_t *count) {
    size_t first = chunk * self->chunk_size;
    *count = MIN(self->chunk_size, self->batch_size - first);
    return self->batch + first;
}

/* The candidates are gathered into a block of their own, so that one tile scores them all. */
bool candidates_verify_chunk(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    size_t positions[MOST_IN_CHUNK], count;
    double values[MOST_IN_CHUNK], distances[MOST_IN_CHUNK];
    hit *candidates = candidates_in_chunk(self, chunk, &count);
    for (size_t i = 0; i < count; i++) positions[i] = candidates[i].position;
    const feature_block *gathered =
        graph_list_gather(self->terms->corpus, positions, count, self->context, why);
    if (!gathered) return false;
    bool scored = search_score_columns(self, block_whole(gathered), NULL, &self->batch_cutoff,
                                       &(tile_scores){values, distances}, why);
    for (size_t i = 0; scored && i < count; i++)
        candidates[i] = (hit){values[i], distances[i], candidates[i].position};
    block_discard(gathered, self->context);
    return scored;
}

bool candidates_run_batch(search_state *self, hit *batch, size_t size, pool_task *task,
                          double nanoseconds, failure *why) {
    size_t even = howmany(size, 4 * (size_t)pool_threads(self->threads));
    size_t least = 1 + (size_t)(LEAST_CHUNK_NANOSECONDS / nanoseconds);
    self->batch = batch;
    self->batch_size = size;
    self->chunk_size = MIN(MAX(even, least), MOST_IN_CHUNK);
    return pool_run(self->threads, howmany(size, self->chunk_size), task, self, why);
}
