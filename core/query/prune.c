/* Search under a mapping kernel.
 *
 * Every graph gets a coarse, quantized bound. Then, in rounds of ever worse bounds, graphs get a
 * best case from the finer bound, and are solved in that order until no best case would rank. A
 * best case is a hit with a ceiling for its value and a lower bound for its distance, so ties need
 * no rule of their own. */
#include "core/engines/mapping/bounds/query.h"
#include "core/kernels/mapping.h"
#include "core/kernels/mapping_rule.h"
#include "core/query/hunt.h"

enum {
    LEFT_OUT = QUANTIZED_BOUND_MAX + 1,
    FIRST_ROUND = 256, /* graphs, about */
    ROUND_GROWTH = 16,
    BOUND_SAMPLE = 8192,
    LOOK_AHEAD = 8,
    MAX_CHUNK = 256,
};

typedef struct {
    hit outcome; /* the best case until it is solved */
    const graph_list_part *part;
} candidate;

typedef struct {
    hunt *hunt;
    prepared_query query;
    quantized_bound *bounds; /* BLOCK_CAPACITY for each part */
    size_t bound_count;
    buffer candidates;
    size_t reserved;

    /* What the pool is working on. */
    candidate *wave;
    size_t wave_size, chunk_size;
} pruner;

static bool bound_stretch(void *closure, size_t stretch, failure *why) {
    const pruner *self = closure;
    const hunt *search = self->hunt;
    const graph_list_part *end = hunt_stretch(search, stretch + 1);
    for (const graph_list_part *part = hunt_stretch(search, stretch); part < end; part++) {
        quantized_bound *bounds =
            self->bounds + (part - search->terms->corpus->parts) * BLOCK_CAPACITY;
        size_t allowed = hunt_allowed_in(search, part), count = allowed ? part->block->count : 0;
        if (count) prepared_query_bound_all(&self->query, part->block->index, bounds);
        for (size_t i = 0; allowed < count && i < count; i++)
            bounds[i] = hunt_allows(search, part->start + i) ? bounds[i] : LEFT_OUT;
        for (size_t i = count; i < BLOCK_CAPACITY; i++) bounds[i] = LEFT_OUT;
    }
    return context_continue(search->context, why);
}

/* A bound that about `wanted` graphs reach, judged from a sample. */
static quantized_bound bound_of_rank(const pruner *self, size_t wanted) {
    size_t strips = self->bound_count / STRIP_WIDTH;
    size_t stride = howmany(self->bound_count, BOUND_SAMPLE);
    quantized_bound low = 0, high = QUANTIZED_BOUND_MAX;
    while (low < high) {
        quantized_bound middle = (quantized_bound)((low + high) / 2);
        size_t reached = 0;
        for (size_t strip = 0; strip < strips; strip += stride) {
            const quantized_bound *bounds = self->bounds + strip * STRIP_WIDTH;
            uint16_t here = 0;
            for (size_t i = 0; i < STRIP_WIDTH; i++) here += bounds[i] <= middle;
            reached += here;
        }
        if (reached >= MAX(wanted / stride, 1))
            high = middle;
        else
            low = (quantized_bound)(middle + 1);
    }
    return low;
}

/* Lists the graphs with a bound from `best` to `worst`. */
static void gather(pruner *self, quantized_bound best, quantized_bound worst) {
    const graph_list *corpus = self->hunt->terms->corpus;
    self->candidates.size = 0;
    for (size_t first = 0; first < self->bound_count; first += STRIP_WIDTH) {
        const quantized_bound *bounds = self->bounds + first;
        uint8_t listed[STRIP_WIDTH];
        uint16_t any = 0, count = 0;
        for (size_t i = 0; i < STRIP_WIDTH; i++) any += (bounds[i] >= best) & (bounds[i] <= worst);
        if (!any) continue;
        for (size_t i = 0; i < STRIP_WIDTH; i++) {
            listed[count] = i;
            count += (bounds[i] >= best) & (bounds[i] <= worst);
        }
        const graph_list_part *part = &corpus->parts[first / BLOCK_CAPACITY];
        for (size_t i = 0; i < count; i++)
            BUFFER_PUSH(&self->candidates, candidate,
                        {{.position = part->start + first % BLOCK_CAPACITY + listed[i]}, part});
    }
}

static size_t column_of(const candidate *self) {
    return self->outcome.position - self->part->start;
}

static candidate *chunk_of(const pruner *self, size_t chunk, size_t *count) {
    size_t first = chunk * self->chunk_size;
    *count = MIN(self->chunk_size, self->wave_size - first);
    return self->wave + first;
}

static bool bound_chunk(void *closure, size_t chunk, failure *why) {
    const pruner *self = closure;
    const kernel_spec *spec = self->hunt->terms->spec;

    size_t count;
    candidate *bounded = chunk_of(self, chunk, &count);

    /* Nearly every load here misses the cache, so many are set going at once. */
    const blob *features[MAX_CHUNK];
    const char *marginals[MAX_CHUNK];
    for (size_t i = 0; i < count; i++) {
        const bound_index *index = bounded[i].part->block->index;
        features[i] = bounded[i].part->block->features[column_of(&bounded[i])];
        marginals[i] = bound_index_marginals(index, column_of(&bounded[i]));
    }
    for (size_t i = 0, ahead = 0; i < count; i++) {
        for (; ahead < MIN(i + LOOK_AHEAD, count); ahead++) {
            __builtin_prefetch(features[ahead]);
            __builtin_prefetch((const char *)features[ahead] + 64);
            for (size_t line = 0; line < 2 * (size_t)mapping_table_count(&self->query.model);
                 line++)
                __builtin_prefetch(marginals[ahead] + 64 * line);
        }
        double level_bounds[MAX_LEVELS];
        prepared_query_bound_one(&self->query, blob_span(features[i]), marginals[i], level_bounds);
        bounded[i].outcome.value = mapping_value(spec, level_bounds);
        for (uint32_t level = 0; level < kernel_levels(spec); level++)
            bounded[i].outcome.distance += level_bounds[level];
    }
    return context_continue(self->hunt->context, why);
}

static bool solve_chunk(void *closure, size_t chunk, failure *why) {
    const pruner *self = closure;
    const kernel_spec *spec = self->hunt->terms->spec;
    const blob *columns[MAX_CHUNK];
    double values[MAX_CHUNK], distances[MAX_CHUNK];
    size_t count;
    candidate *solved = chunk_of(self, chunk, &count);
    for (size_t i = 0; i < count; i++)
        columns[i] = solved[i].part->block->features[column_of(&solved[i])];
    tile row = {&self->hunt->query->features, columns, 1, count};
    if (!spec->kernel->score(spec, &row, &(tile_scores){values, distances}, self->hunt->context,
                             why))
        return false;
    for (size_t i = 0; i < count; i++)
        solved[i].outcome = (hit){values[i], distances[i], solved[i].outcome.position};
    return true;
}

/* Cuts the wave into chunks that outweigh waking a thread, given a guess at one graph's cost. */
static bool run_wave(pruner *self, candidate *wave, size_t size, pool_task *task,
                     size_t nanoseconds, failure *why) {
    size_t even = howmany(size, 4 * (size_t)pool_threads(self->hunt->pool));
    self->wave = wave;
    self->wave_size = size;
    self->chunk_size = MIN(MAX(even, 1 + 40000 / nanoseconds), MAX_CHUNK);
    return pool_run(self->hunt->pool, howmany(size, self->chunk_size), task, self, why);
}

/* Ranks the gathered graphs. Waves double, so that the bar rises early and threads seldom meet. */
static bool rank_candidates(pruner *self, failure *why) {
    ranking *best = &self->hunt->best;
    candidate *all = BUFFER_ITEMS(&self->candidates, candidate);
    size_t gathered = BUFFER_COUNT(&self->candidates, candidate), count = 0;
    size_t vertices = self->query.histogram.vertex_count + 1;
    size_t levels = kernel_levels(self->hunt->terms->spec);
    if (!run_wave(self, all, gathered, bound_chunk, 4 * levels * vertices, why)) return false;
    for (size_t i = 0; i < gathered; i++)
        if (ranking_admits(best, &all[i].outcome)) all[count++] = all[i];
    if (count) qsort(all, count, sizeof *all, hit_order);

    for (size_t next = 0, most = MAX(best->k, 8);; most = MAX(most, next)) {
        size_t size = 0;
        while (size < most && next + size < count &&
               ranking_admits(best, &all[next + size].outcome))
            size++;
        if (!size) return true;
        if (!run_wave(self, all + next, size, solve_chunk, 2 * levels * vertices * vertices, why))
            return false;
        self->hunt->solved += size;
        for (; size--; next++) ranking_offer(best, &all[next].outcome);
    }
}

/* Claims the candidates' memory, and as much again for sorting them and for their hits. */
static bool claim_candidates(pruner *self, failure *why) {
    if (self->candidates.failed) return failure_no_memory(why);
    size_t held = 2 * self->candidates.capacity;
    if (!context_reserve(self->hunt->context, held - self->reserved, why)) return false;
    self->reserved = held;
    return true;
}

static bool run_rounds(pruner *self, failure *why) {
    const kernel_spec *spec = self->hunt->terms->spec;
    const ranking *best = &self->hunt->best;
    double top_value = spec->normalize ? 1 : kernel_levels(spec);
    size_t wanted = FIRST_ROUND + 4 * MIN(best->k, self->bound_count);
    for (quantized_bound from = 0;; wanted *= ROUND_GROWTH) {
        quantized_bound limit = quantized_bound_of_value(best->bar.value / top_value);
        if (from > limit) return true;
        quantized_bound to = bound_of_rank(self, wanted);
        to = MIN(to, limit);
        if (to < from) continue;
        gather(self, from, to);
        if (!claim_candidates(self, why)) return false;
        if (self->candidates.size && !rank_candidates(self, why)) return false;
        from = (quantized_bound)(to + 1);
    }
}

bool hunt_by_bounds(hunt *search, failure *why) {
    mapping_model model = mapping_model_of(search->terms->spec);
    pruner self = {search, .bound_count = search->terms->corpus->part_count * BLOCK_CAPACITY};
    self.bounds = ALLOCATE(quantized_bound, self.bound_count);
    bool found = prepared_query_open(&self.query, &model, mapping_order_of(search->terms->spec),
                                     blob_span(search->query->features), search->context, why) &&
                 (self.bounds || failure_no_memory(why)) &&
                 pool_run(search->pool, hunt_stretches(search), bound_stretch, &self, why) &&
                 run_rounds(&self, why);
    prepared_query_close(&self.query);
    buffer_free(&self.candidates);
    context_unreserve(search->context, self.reserved);
    free(self.bounds);
    return found;
}
