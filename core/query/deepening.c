#include "core/query/deepening.h"

#include <math.h>

/* Usually that is the very next one, and the first block has it. */
static quantized_bound least_bound_above(const search_state *self, quantized_bound passed) {
    quantized_bound least = LEFT_OUT;
    for (size_t first = 0; first < self->bound_count && least > passed + 1; first += BLOCK_CAPACITY)
        for (size_t i = 0; i < BLOCK_CAPACITY; i++) {
            quantized_bound bound = self->bounds[first + i];
            /* LEFT_OUT has all bits set but the sign, and compilers vectorize a mask. */
            bound = (quantized_bound)(bound | (-(bound <= passed) & LEFT_OUT));
            least = (quantized_bound)MIN(least, bound);
        }
    return least;
}

static bool is_within_batch_cutoff(const search_state *self, const hit *verified) {
    return verified->value >= self->batch_cutoff.value &&
           verified->distance <= self->batch_cutoff.distance;
}

static bool verify_or_postpone_chunk(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    if (!candidates_verify_chunk(closure, chunk, why)) return false;
    const graph_list_part *parts = self->terms->corpus->parts, *part = parts;
    size_t count;
    const hit *verified = candidates_in_chunk(self, chunk, &count);
    for (const hit *each = verified; each < verified + count; each++) { /* in corpus order */
        while (each->position >= part->start + part->block->count) part++;
        quantized_bound *bound =
            self->bounds + (part - parts) * BLOCK_CAPACITY + (each->position - part->start);
        if (is_within_batch_cutoff(self, each))
            *bound = LEFT_OUT;
        else
            *bound = self->filters->quantize(self->prepared, (pair_score){0, each->distance});
    }
    return true;
}

/* Finds the candidates whose scores lie in the range, given that none is better. They go in corpus
 * order, so once k hits tie at its best end, the rest need no look. */
static bool verify_within(search_state *self, score_range range, failure *why) {
    enum { LEAST_BATCH = 1024 };
    ranking *best = &self->best;
    hit *next = BUFFER_ITEMS(&self->candidates, hit);
    for (size_t left = BUFFER_COUNT(&self->candidates, hit), size; left;
         left -= size, next += size) {
        if (!ranking_admits(best, &(hit){range.best.value, range.best.distance, next->position}))
            break;
        size = MIN(left, MAX(best->k, LEAST_BATCH));
        self->batch_cutoff =
            (pair_score){best->cutoff.value, MIN(best->cutoff.distance, range.worst.distance)};
        for (size_t i = 0; i < size; i++) next[i].distance = INFINITY; /* until it is verified */
        bool verified = candidates_run_batch(self, next, size, verify_or_postpone_chunk,
                                             GUESSED_NANOSECONDS, why);
        for (size_t i = 0; i < size; i++) {
            if (!is_within_batch_cutoff(self, &next[i])) continue;
            ranking_offer(best, &next[i]);
            self->solved++;
        }
        if (!verified) return false;
    }
    return true;
}

/* A round takes about three times as long as the one before. While k hits are far off, rounds take
 * long strides that end on the caller's own cutoff, and so add little to the time of the last. */
bool deepening_run_rounds(search_state *self, failure *why) {
    enum { LONG_STRIDE = 3, FAR_OFF = 16 };
    const kernel_bounds *filters = self->filters;
    for (quantized_bound high = -1;;) {
        quantized_bound low = least_bound_above(self, high);
        quantized_bound limit = filters->quantize(self->prepared, self->best.cutoff);
        if (low > limit) return true;
        score_range range = filters->dequantize(self->prepared, low);
        if (low > 0)
            self->complete_to =
                filters->dequantize(self->prepared, (quantized_bound)(low - 1)).worst.distance;
        bool strides = limit < WORST_QUANTIZED_BOUND && self->solved < self->best.k / FAR_OFF;
        high = (quantized_bound)(strides ? low + (limit - low) % LONG_STRIDE : low);
        range.worst = filters->dequantize(self->prepared, high).worst;
        if (!candidates_list(self, low, high, why)) return false;
        if (!verify_within(self, range, why))
            return self->partial = self->terms->partial_results && !strcmp(why->code, OUT_OF_TIME);
    }
}
