/* Filter and verify, the multi-step search of Seidl and Kriegel (1998).
 *
 * One pass visits every block. If the kernel has no bounds, that pass scores each graph, and the
 * search is done. Otherwise it gives each graph a quantized bound. Then come rounds, each of which
 * takes the graphs whose bounds are next best, finds a closer best case for each, and verifies them
 * in the order of those best cases until none could rank.
 *
 * Where verifying a distant graph may take exponential time, each round also limits the distance
 * that it looks to, as in iterative deepening. A graph that proves to lie further off gets a higher
 * bound, and comes up again in a later round.
 *
 * A best case is itself a hit, with a value that is too high and a distance that is too low. So one
 * comparison serves for both, and ties need no rule of their own. */
#include "core/query/search.h"

#include <math.h>

enum {
    LEFT_OUT = WORST_QUANTIZED_BOUND + 1,
    STRIP = 32,        /* bounds are read this many at a time, which compilers vectorize */
    FIRST_ROUND = 256, /* graphs, about */
    ROUND_GROWTH = 16, /* from each round to the next */
    BOUND_SAMPLE = 8192,
    MOST_IN_CHUNK = 256,
    LEAST_CHUNK_NANOSECONDS = 40000, /* about what it takes to wake a thread */
    GUESSED_NANOSECONDS = 2000,      /* for a pair under a tight cutoff */
};

typedef struct {
    const search_terms *terms;
    const search_query *query;
    work_context *context;
    pool *threads;
    ranking best;
    size_t solved, claimed;
    bool partial;
    double complete_to;

    /* The first pass. Each partition is a run of whole blocks, with a ranking of its own. */
    size_t partition_count;
    ranking *partition_best;

    /* For a kernel with bounds. */
    const kernel_bounds *filters;
    void *prepared;
    quantized_bound *bounds; /* BLOCK_CAPACITY for each block, padded with LEFT_OUT */
    size_t bound_count;
    buffer candidates; /* hit: a best case, until it is verified */

    /* The candidates that the threads are working on, a chunk each. */
    hit *batch;
    size_t batch_size, chunk_size;
    pair_score batch_cutoff;
} search_state;

static bool is_allowed(const search_state *self, size_t position) {
    return (!self->terms->mask || self->terms->mask[position]) &&
           (position < self->query->skip_from || position >= self->query->skip_to);
}

static size_t count_allowed(const search_state *self, const graph_list_part *part) {
    size_t begin = part->start, end = begin + part->block->count, allowed = 0;
    size_t gap_begin = MIN(MAX(self->query->skip_from, begin), end);
    size_t gap_end = MIN(MAX(self->query->skip_to, gap_begin), end);
    const bool *mask = self->terms->mask;
    if (!mask) return end - begin - (gap_end - gap_begin);
    for (size_t i = begin; i < gap_begin; i++) allowed += mask[i];
    for (size_t i = gap_end; i < end; i++) allowed += mask[i];
    return allowed;
}

/* Raises the search's claim to what it now holds. */
static bool claim(search_state *self, size_t held, failure *why) {
    if (held <= self->claimed) return true;
    if (!context_reserve(self->context, held - self->claimed, why)) return false;
    self->claimed = held;
    return true;
}

/* ---- The first pass ---- */

static bool score_columns(const search_state *self, block_slice columns, const void *index,
                          const pair_score *cutoff, const tile_scores *out, failure *why) {
    const kernel_spec *spec = self->terms->spec;
    tile row = {self->query->graph, columns, index, .cutoff = cutoff};
    return context_continue(self->context, why) &&
           operations_of(spec)->score(spec, &row, out, self->context, why);
}

/* An index scores the whole block at once. Without one, only runs of allowed graphs are scored. */
static bool verify_block(const search_state *self, const graph_list_part *part, ranking *best,
                         failure *why) {
    const feature_block *block = part->block;
    const void *index = operations_of(self->terms->spec)->scores_by_index ? block->index : NULL;
    double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
    for (uint32_t first = 0, end; first < block->count; first = end + 1) {
        end = index ? block->count : first;
        while (end < block->count && is_allowed(self, part->start + end)) end++;
        if (end > first && !score_columns(self, (block_slice){block, first, end - first}, index,
                                          &best->cutoff, &(tile_scores){values, distances}, why))
            return false;
        for (uint32_t c = 0; c < end - first; c++)
            if (values[c] >= best->cutoff.value && is_allowed(self, part->start + first + c))
                ranking_offer(best, &(hit){values[c], distances[c], part->start + first + c});
    }
    return !best->hits.failed || failure_no_memory(why);
}

static void bound_block(const search_state *self, const graph_list_part *part, size_t allowed) {
    quantized_bound *bounds = self->bounds + (part - self->terms->corpus->parts) * BLOCK_CAPACITY;
    size_t count = allowed ? part->block->count : 0;
    if (count) self->filters->bound_block(self->prepared, part->block, bounds);
    for (size_t i = 0; allowed < count && i < count; i++)
        bounds[i] = is_allowed(self, part->start + i) ? bounds[i] : LEFT_OUT;
    for (size_t i = count; i < BLOCK_CAPACITY; i++) bounds[i] = LEFT_OUT;
}

static bool visit_partition(void *closure, size_t partition, failure *why) {
    const search_state *self = closure;
    const graph_list *corpus = self->terms->corpus;
    size_t end = corpus->part_count * (partition + 1) / self->partition_count;
    for (size_t p = corpus->part_count * partition / self->partition_count; p < end; p++) {
        size_t allowed = count_allowed(self, &corpus->parts[p]);
        if (self->filters)
            bound_block(self, &corpus->parts[p], allowed);
        else if (allowed &&
                 !verify_block(self, &corpus->parts[p], &self->partition_best[partition], why))
            return false;
    }
    return context_continue(self->context, why);
}

static bool visit_blocks(search_state *self, failure *why) {
    enum { LEAST_BLOCKS = 4, PARTITIONS_A_THREAD = 8 };
    size_t threads = pool_threads(self->threads);
    size_t most = threads > 1 ? threads * PARTITIONS_A_THREAD : 1;
    self->partition_count = MAX(MIN(self->terms->corpus->part_count / LEAST_BLOCKS, most), 1);
    self->partition_best = ALLOCATE(ranking, self->partition_count);
    if (!self->partition_best) return failure_no_memory(why);
    for (size_t i = 0; i < self->partition_count; i++) self->partition_best[i] = self->best;
    bool visited = pool_run(self->threads, self->partition_count, visit_partition, self, why);
    self->best = self->partition_best[0];
    for (size_t i = 1; i < self->partition_count; i++) {
        buffer *hits = &self->partition_best[i].hits;
        for (size_t j = 0; j < BUFFER_COUNT(hits, hit); j++)
            ranking_offer(&self->best, BUFFER_ITEMS(hits, hit) + j);
        buffer_free(hits);
    }
    free(self->partition_best);
    return visited;
}

/* ---- The rounds ---- */

/* The bound that about `wanted` graphs are at or below, by bisection on a sample. */
static quantized_bound bound_of_rank(const search_state *self, size_t wanted) {
    size_t strips = self->bound_count / STRIP, stride = howmany(self->bound_count, BOUND_SAMPLE);
    quantized_bound low = 0, high = WORST_QUANTIZED_BOUND;
    while (low < high) {
        quantized_bound middle = (quantized_bound)((low + high) / 2);
        size_t reached = 0;
        for (size_t strip = 0; strip < strips; strip += stride) {
            const quantized_bound *bounds = self->bounds + strip * STRIP;
            uint16_t here = 0;
            for (size_t i = 0; i < STRIP; i++) here += bounds[i] <= middle;
            reached += here;
        }
        if (reached >= MAX(wanted / stride, 1))
            high = middle;
        else
            low = (quantized_bound)(middle + 1);
    }
    return low;
}

/* Lists the graphs whose bounds lie from `low` to `high`. */
static bool list_candidates(search_state *self, quantized_bound low, quantized_bound high,
                            failure *why) {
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
           claim(self, self->bound_count * sizeof *self->bounds + 3 * self->candidates.capacity,
                 why);
}

static hit *chunk_of(const search_state *self, size_t chunk, size_t *count) {
    size_t first = chunk * self->chunk_size;
    *count = MIN(self->chunk_size, self->batch_size - first);
    return self->batch + first;
}

static bool bound_chunk(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    const graph_list_part *part = self->terms->corpus->parts;
    block_slice graphs[MOST_IN_CHUNK];
    pair_score best_cases[MOST_IN_CHUNK];
    size_t count;
    hit *candidates = chunk_of(self, chunk, &count);
    if (!count) return true;
    for (size_t i = 0; i < count; i++) { /* they are in corpus order */
        while (candidates[i].position >= part->start + part->block->count) part++;
        graphs[i] = (block_slice){part->block, candidates[i].position - part->start, 1};
    }
    self->filters->bound_each(self->prepared, graphs, count, best_cases);
    for (size_t i = 0; i < count; i++)
        candidates[i] = (hit){best_cases[i].value, best_cases[i].distance, candidates[i].position};
    return context_continue(self->context, why);
}

/* The candidates are gathered into a block of their own, so that one tile scores them all. */
static bool verify_chunk(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    graph_entry entries[MOST_IN_CHUNK];
    double values[MOST_IN_CHUNK], distances[MOST_IN_CHUNK];
    size_t count;
    hit *candidates = chunk_of(self, chunk, &count);
    for (size_t i = 0; i < count; i++) {
        entries[i] = graph_list_at(self->terms->corpus, candidates[i].position);
        __builtin_prefetch(entries[i].graph, 1); /* the block will count a reference to it */
    }
    const feature_block *gathered = block_new(entries, count, (span){0}, self->context, why);
    if (!gathered) return false;
    bool scored = score_columns(self, block_whole(gathered), NULL, &self->batch_cutoff,
                                &(tile_scores){values, distances}, why);
    for (size_t i = 0; scored && i < count; i++)
        candidates[i] = (hit){values[i], distances[i], candidates[i].position};
    context_unreserve(self->context, gathered->size);
    block_release(gathered);
    return scored;
}

/* `nanoseconds` is a guess at what the task takes for one candidate. */
static bool run_batch(search_state *self, hit *batch, size_t size, pool_task *task,
                      double nanoseconds, failure *why) {
    size_t even = howmany(size, 4 * (size_t)pool_threads(self->threads));
    size_t least = 1 + (size_t)(LEAST_CHUNK_NANOSECONDS / nanoseconds);
    self->batch = batch;
    self->batch_size = size;
    self->chunk_size = MIN(MAX(even, least), MOST_IN_CHUNK);
    return pool_run(self->threads, howmany(size, self->chunk_size), task, self, why);
}

/* Batches double in size, so that the cutoff tightens early and the threads seldom have to meet. */
static bool verify_candidates(search_state *self, failure *why) {
    const kernel_spec *spec = self->terms->spec;
    block_slice query = self->query->graph;
    double vertices = 1 + (double)kernel_vertex_count(spec, query.block->graphs[query.first]);
    ranking *best = &self->best;
    hit *all = BUFFER_ITEMS(&self->candidates, hit);
    size_t listed = BUFFER_COUNT(&self->candidates, hit), count = 0;
    if (!run_batch(self, all, listed, bound_chunk, 4 * vertices * spec_levels(spec), why))
        return false;
    for (size_t i = 0; i < listed; i++)
        if (ranking_admits(best, &all[i])) all[count++] = all[i];
    hits_sort(best->order, all, count);

    double pair_cost = kernel_pair_cost(spec, vertices, vertices);
    for (size_t next = 0, most = MAX(best->k, 8);; most = MAX(most, next)) {
        size_t size = 0;
        while (size < most && next + size < count && ranking_admits(best, &all[next + size]))
            size++;
        if (!size) return true;
        self->batch_cutoff = best->cutoff;
        if (!run_batch(self, all + next, size, verify_chunk, pair_cost, why)) return false;
        self->solved += size;
        for (; size--; next++) ranking_offer(best, &all[next]);
    }
}

static bool run_rounds(search_state *self, failure *why) {
    size_t wanted = FIRST_ROUND + 4 * MIN(self->best.k, self->bound_count);
    for (quantized_bound low = 0;; wanted *= ROUND_GROWTH) {
        quantized_bound limit = self->filters->quantize(self->prepared, self->best.cutoff);
        if (low > limit) return true;
        quantized_bound high = bound_of_rank(self, wanted);
        high = MIN(high, limit);
        if (high < low) continue;
        if (!list_candidates(self, low, high, why) ||
            (self->candidates.size && !verify_candidates(self, why)))
            return false;
        low = (quantized_bound)(high + 1);
    }
}

/* ---- Rounds that limit the distance ---- */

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
    if (!verify_chunk(closure, chunk, why)) return false;
    const graph_list_part *parts = self->terms->corpus->parts, *part = parts;
    size_t count;
    const hit *verified = chunk_of(self, chunk, &count);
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
        bool verified =
            run_batch(self, next, size, verify_or_postpone_chunk, GUESSED_NANOSECONDS, why);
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
static bool run_limited_rounds(search_state *self, failure *why) {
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
        if (!list_candidates(self, low, high, why)) return false;
        if (!verify_within(self, range, why))
            return self->partial = self->terms->partial_results && !strcmp(why->code, OUT_OF_TIME);
    }
}

/* ---- The whole ---- */

/* All hits tie at distance 0, and the suspects are in corpus order, so the first k hits are the
 * best. */
static bool verify_duplicates(search_state *self, failure *why) {
    const search_query *query = self->query;
    self->batch_cutoff = self->best.cutoff;
    for (size_t next = 0; next < query->suspect_count;) {
        hit batch[MOST_IN_CHUNK];
        size_t size = 0, lacking = self->best.k - BUFFER_COUNT(&self->best.hits, hit);
        for (; next < query->suspect_count && size < MIN(lacking, MOST_IN_CHUNK); next++)
            if (is_allowed(self, query->suspects[next]))
                batch[size++] = (hit){.position = query->suspects[next]};
        if (!size) break;
        if (!run_batch(self, batch, size, verify_chunk, GUESSED_NANOSECONDS, why)) return false;
        for (size_t i = 0; i < size; i++) ranking_offer(&self->best, &batch[i]);
        self->solved += size;
    }
    return true;
}

static bool filter_and_verify(search_state *self, size_t *considered, failure *why) {
    const kernel_spec *spec = self->terms->spec;
    for (size_t p = 0; p < self->terms->corpus->part_count; p++)
        *considered += count_allowed(self, &self->terms->corpus->parts[p]);
    if (!*considered) return true;
    self->filters = operations_of(spec)->bounds;
    if (!self->filters) {
        self->solved = *considered;
        return visit_blocks(self, why);
    }
    self->bound_count = self->terms->corpus->part_count * BLOCK_CAPACITY;
    if (!claim(self, self->bound_count * sizeof *self->bounds, why)) return false;
    if (!(self->bounds = ALLOCATE(quantized_bound, self->bound_count)))
        return failure_no_memory(why);
    self->prepared = self->filters->prepare(spec, slice_features(self->query->graph, 0),
                                            self->terms->order, self->context, why);
    return self->prepared && visit_blocks(self, why) &&
           (self->filters->dequantize ? run_limited_rounds : run_rounds)(self, why);
}

bool search_one(const search_terms *terms, const search_query *query, search_result *result,
                pool *threads, work_context *context, failure *why) {
    search_state self = {
        terms, query, context, threads, {terms->order, terms->k, terms->cutoff}, .complete_to = -1};
    size_t considered = query->suspects ? query->considered : 0;
    buffer *hits = &self.best.hits;
    bool found = context_continue(context, why) &&
                 (query->suspects ? verify_duplicates(&self, why)
                                  : filter_and_verify(&self, &considered, why)) &&
                 (!hits->failed || failure_no_memory(why)) &&
                 context_reserve(context, hits->size, why);
    if (self.prepared) self.filters->release(self.prepared, context);
    free(self.bounds);
    buffer_free(&self.candidates);
    context_unreserve(context, self.claimed);
    if (!found) {
        buffer_free(hits);
        return false;
    }
    *result = (search_result){
        BUFFER_ITEMS(hits, hit), BUFFER_COUNT(hits, hit), considered, self.solved, self.partial,
        self.complete_to};
    hits_sort(terms->order, result->hits, result->hit_count);
    context_count_pairs(context, self.solved, considered - self.solved);
    return true;
}
