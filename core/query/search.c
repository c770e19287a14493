/* Filter and verify, the multi-step search of Seidl and Kriegel (1998).
 *
 * One pass visits every block. If the kernel has no bounds, that pass scores each graph, and the
 * search is done. Otherwise it gives each graph a quantized bound. Then come rounds, each of which
 * takes the graphs whose bounds are next best, finds a closer best case for each, and verifies them
 * in the order of those best cases until none could rank. If the kernel has a third stage, each
 * batch goes through that first, and is put in order again.
 *
 * The first stage reads only synopses, so of a block that is paged out only candidates are read.
 *
 * deepening.c has the rounds for kernels that take exponential time.
 *
 * A best case is itself a hit, with a value that is too high and a distance that is too low. So one
 * comparison serves for both, and ties need no rule of their own. */
#include "core/query/search.h"

#include <math.h>

#include "core/query/deepening.h"

enum {
    FIRST_ROUND = 256, /* graphs, about */
    ROUND_GROWTH = 16, /* from each round to the next */
    BOUND_SAMPLE = 8192,
    LEAST_BATCH = 8,
    LEAST_SORTED = 64, /* candidates in a batch that is worth sorting by position */
};

static bool is_allowed(const search_state *self, size_t position) {
    return (!self->terms->mask || self->terms->mask[position]) &&
           (position < self->query->skip_from || position >= self->query->skip_to);
}

/* The offsets in a part from which, and up to which, the query skips graphs. */
static void find_gap(const search_state *self, const graph_list_part *part, size_t *from,
                     size_t *to) {
    size_t begin = part->start, end = begin + part->block->count;
    *from = MIN(MAX(self->query->skip_from, begin), end) - begin;
    *to = MIN(MAX(self->query->skip_to, begin + *from), end) - begin;
}

/* The mask's part, as bytes, since compilers do not vectorize loops over bools. */
static const uint8_t *mask_of(const search_state *self, const graph_list_part *part) {
    return self->terms->mask ? (const uint8_t *)self->terms->mask + part->start : NULL;
}

static size_t count_allowed(const search_state *self, const graph_list_part *part) {
    size_t count = part->block->count, gap_from, gap_to;
    find_gap(self, part, &gap_from, &gap_to);
    const uint8_t *mask = mask_of(self, part);
    if (!mask) return count - (gap_to - gap_from);
    uint16_t allowed = 0;
    for (size_t i = 0; i < gap_from; i++) allowed += mask[i];
    for (size_t i = gap_to; i < count; i++) allowed += mask[i];
    return allowed;
}

/* ---- The first pass ---- */

/* An index scores the whole block at once. Without one, only runs of allowed graphs are scored. */
static bool verify_block(const search_state *self, const graph_list_part *part, ranking *best,
                         failure *why) {
    const feature_block *block = part->block;
    const void *index = operations_of(self->terms->spec)->scores_by_index ? block->index : NULL;
    double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
    for (uint32_t first = 0, end; first < block->count; first = end + 1) {
        end = index ? block->count : first;
        while (end < block->count && is_allowed(self, part->start + end)) end++;
        if (end > first &&
            !search_score_columns(self, (block_slice){block, first, end - first}, index,
                                  &best->cutoff, &(tile_scores){values, distances}, why))
            return false;
        for (uint32_t c = 0; c < end - first; c++)
            if (values[c] >= best->cutoff.value && is_allowed(self, part->start + first + c))
                ranking_offer(best, &(hit){values[c], distances[c], part->start + first + c});
    }
    return !best->hits.failed || failure_no_memory(why);
}

/* Reads only the allowed graphs. */
static bool verify_paged_block(const search_state *self, const graph_list_part *part, ranking *best,
                               failure *why) {
    size_t positions[BLOCK_CAPACITY];
    uint32_t count = 0;
    for (size_t i = part->start; i < part->start + part->block->count; i++)
        if (is_allowed(self, i)) positions[count++] = i;
    double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
    const feature_block *read =
        graph_list_gather(self->terms->corpus, positions, count, self->context, why);
    bool scored = read && search_score_columns(self, block_whole(read), NULL, &best->cutoff,
                                               &(tile_scores){values, distances}, why);
    for (uint32_t c = 0; scored && c < read->count; c++)
        ranking_offer(best, &(hit){values[c], distances[c], positions[c]});
    block_discard(read, self->context);
    return scored && (!best->hits.failed || failure_no_memory(why));
}

static quantized_bound *bounds_of(const search_state *self, const graph_list_part *part) {
    return self->bounds + (part - self->terms->corpus->parts) * BLOCK_CAPACITY;
}

static void bound_part(const search_state *self, const graph_list_part *part, size_t allowed) {
    quantized_bound *bounds = bounds_of(self, part);
    size_t count = allowed ? part->block->count : 0;
    const graph_list *corpus = self->terms->corpus;
    bool has_next = part + 1 < corpus->parts + corpus->part_count && part[1].synopsis;
    if (count)
        self->filters->synopses->bound_all(self->prepared, part->synopsis, part[has_next].synopsis,
                                           bounds);
    const uint8_t *restrict mask = mask_of(self, part);
    for (size_t i = 0; mask && i < count; i++) /* LEFT_OUT has all bits set but the sign */
        bounds[i] = (quantized_bound)(bounds[i] | ((mask[i] - 1) & LEFT_OUT));
    size_t gap_from, gap_to;
    find_gap(self, part, &gap_from, &gap_to);
    for (size_t i = gap_from; i < gap_to; i++) bounds[i] = LEFT_OUT;
    for (size_t i = count; i < BLOCK_CAPACITY; i++) bounds[i] = LEFT_OUT;
}

static bool visit_block(const search_state *self, const graph_list_part *part, ranking *best,
                        failure *why) {
    size_t allowed = count_allowed(self, part);
    if (self->filters) return bound_part(self, part, allowed), true;
    return !allowed || (block_is_paged_out(part->block) ? verify_paged_block
                                                        : verify_block)(self, part, best, why);
}

static bool visit_partition(void *closure, size_t partition, failure *why) {
    const search_state *self = closure;
    const graph_list *corpus = self->terms->corpus;
    size_t end = corpus->part_count * (partition + 1) / self->partition_count;
    for (size_t p = corpus->part_count * partition / self->partition_count; p < end; p++)
        if (!visit_block(self, &corpus->parts[p], &self->partition_best[partition], why))
            return false;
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

/* Gives each candidate its best case: from the second stage if there is one and its features are in
 * memory, and otherwise from the first. */
static bool bound_chunk(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    const kernel_bounds *filters = self->filters;
    const graph_list_part *part = self->terms->corpus->parts;
    block_slice graphs[MOST_IN_CHUNK];
    hit *waiting[MOST_IN_CHUNK];
    pair_score best_cases[MOST_IN_CHUNK];
    size_t count, waiting_count = 0;
    hit *candidates = candidates_in_chunk(self, chunk, &count);
    for (hit *each = candidates; each < candidates + count; each++) { /* in corpus order */
        while (each->position >= part->start + part->block->count) part++;
        uint32_t offset = each->position - part->start;
        if (filters->bound_each && !block_is_paged_out(part->block)) {
            graphs[waiting_count] = (block_slice){part->block, offset, 1};
            waiting[waiting_count++] = each;
            continue;
        }
        pair_score best =
            filters->synopses->best_case(self->prepared, bounds_of(self, part)[offset]);
        *each = (hit){best.value, best.distance, each->position};
    }
    if (waiting_count) filters->bound_each(self->prepared, graphs, waiting_count, best_cases);
    for (size_t i = 0; i < waiting_count; i++)
        *waiting[i] = (hit){best_cases[i].value, best_cases[i].distance, waiting[i]->position};
    return context_continue(self->context, why);
}

/* The third stage. Candidates that are paged out are read, and indexed, as a block of their own. */
static bool bound_chunk_closely(void *closure, size_t chunk, failure *why) {
    const search_state *self = closure;
    const graph_list *corpus = self->terms->corpus;
    block_slice graphs[MOST_IN_CHUNK];
    pair_score best_cases[MOST_IN_CHUNK];
    size_t count, paged_out[MOST_IN_CHUNK], paged_count = 0;
    hit *candidates = candidates_in_chunk(self, chunk, &count);
    for (size_t i = 0; i < count; i++) {
        graphs[i] = graph_list_slice(corpus, candidates[i].position, 1);
        if (block_is_paged_out(graphs[i].block)) paged_out[paged_count++] = candidates[i].position;
    }
    const feature_block *read =
        paged_count ? graph_list_gather(corpus, paged_out, paged_count, self->context, why) : NULL;
    for (uint32_t i = 0, next = 0; read && i < count; i++)
        if (block_is_paged_out(graphs[i].block)) graphs[i] = (block_slice){read, next++, 1};
    bool bounded = (!paged_count ||
                    (read && kernel_index_block(self->terms->spec, read, self->context, why))) &&
                   self->filters->bound_closely(self->prepared, graphs, count, self->batch_cutoff,
                                                best_cases, self->context, why);
    for (size_t i = 0; bounded && i < count; i++)
        candidates[i] = (hit){best_cases[i].value, best_cases[i].distance, candidates[i].position};
    block_discard(read, self->context);
    return bounded;
}

static double query_vertices(const search_state *self) {
    block_slice query = self->query->graph;
    return 1 + (double)kernel_vertex_count(self->terms->spec, query.block->graphs[query.first]);
}

static double pair_nanoseconds(const search_state *self) {
    return kernel_pair_cost(self->terms->spec, query_vertices(self), query_vertices(self));
}

typedef bool batch_step(search_state *self, hit *batch, size_t size, failure *why);

/* Hands the candidates that may rank to `step`, best case first. Batches start at `most` and double
 * in size, so that the cutoff tightens early and the threads seldom have to meet. */
static bool take_best_first(search_state *self, hit *all, size_t listed, size_t most,
                            batch_step *step, failure *why) {
    const ranking *best = &self->best;
    size_t count = 0;
    for (size_t i = 0; i < listed; i++)
        if (ranking_admits(best, &all[i])) all[count++] = all[i];
    hits_sort(best->order, all, count);
    for (size_t next = 0, size;; next += size, most = MAX(most, next)) {
        for (size = 0; size < most && next + size < count; size++)
            if (!ranking_admits(best, &all[next + size])) break;
        if (!size) return true;
        self->batch_cutoff = best->cutoff;
        if (!step(self, all + next, size, why)) return false;
    }
}

static int by_position(const void *a, const void *b) {
    return COMPARE(((const hit *)a)->position, ((const hit *)b)->position);
}

/* The database is quicker to read in corpus order. The first candidate stands for the rest in
 * whether they are paged out. */
static bool verify_batch(search_state *self, hit *batch, size_t size, failure *why) {
    if (size >= LEAST_SORTED &&
        block_is_paged_out(graph_list_slice(self->terms->corpus, batch->position, 1).block))
        qsort(batch, size, sizeof *batch, by_position);
    if (!candidates_run_batch(self, batch, size, candidates_verify_chunk, pair_nanoseconds(self),
                              why))
        return false;
    self->solved += size;
    for (size_t i = 0; i < size; i++) ranking_offer(&self->best, &batch[i]);
    return true;
}

static bool bound_and_verify_batch(search_state *self, hit *batch, size_t size, failure *why) {
    enum { PARTS_OF_A_SOLUTION = 4 }; /* the third stage takes about one */
    const ranking *best = &self->best;
    bool all_rank = best->cutoff.value <= 0 && best->cutoff.distance == INFINITY &&
                    size <= best->k - BUFFER_COUNT(&best->hits, hit);
    if (all_rank) return verify_batch(self, batch, size, why);
    return candidates_run_batch(self, batch, size, bound_chunk_closely,
                                pair_nanoseconds(self) / PARTS_OF_A_SOLUTION, why) &&
           take_best_first(self, batch, size, MAX(best->k, LEAST_BATCH), verify_batch, why);
}

static bool verify_candidates(search_state *self, failure *why) {
    const kernel_bounds *filters = self->filters;
    hit *all = BUFFER_ITEMS(&self->candidates, hit);
    size_t listed = BUFFER_COUNT(&self->candidates, hit);
    size_t first_batch = MAX(MIN(self->best.k, listed), LEAST_BATCH);
    double nanoseconds = 4 * query_vertices(self) * spec_levels(self->terms->spec);
    if (!candidates_run_batch(self, all, listed, bound_chunk, nanoseconds, why)) return false;
    if (!filters->has_third_stage || !filters->has_third_stage(self->prepared))
        return take_best_first(self, all, listed, first_batch, verify_batch, why);
    /* With more than k to choose from, the first that are solved set a better cutoff. */
    return take_best_first(self, all, listed, 4 * first_batch, bound_and_verify_batch, why);
}

static bool run_rounds(search_state *self, failure *why) {
    size_t wanted = FIRST_ROUND + 4 * MIN(self->best.k, self->bound_count);
    for (quantized_bound low = 0;; wanted *= ROUND_GROWTH) {
        quantized_bound limit = self->filters->quantize(self->prepared, self->best.cutoff);
        if (low > limit) return true;
        quantized_bound high = bound_of_rank(self, wanted);
        high = MIN(high, limit);
        if (high < low) continue;
        if (!candidates_list(self, low, high, why) ||
            (self->candidates.size && !verify_candidates(self, why)))
            return false;
        low = (quantized_bound)(high + 1);
    }
}

/* ---- The whole ---- */

static bool verify_suspects(search_state *self, failure *why) {
    const search_query *query = self->query;
    self->batch_cutoff = self->best.cutoff;
    for (size_t next = 0; next < query->suspect_count;) {
        hit batch[MOST_IN_CHUNK];
        size_t size = 0, lacking = self->best.k - BUFFER_COUNT(&self->best.hits, hit);
        for (; next < query->suspect_count && size < MIN(lacking, MOST_IN_CHUNK); next++)
            if (is_allowed(self, query->suspects[next]))
                batch[size++] = (hit){.position = query->suspects[next]};
        if (!size) break;
        if (!candidates_run_batch(self, batch, size, candidates_verify_chunk, GUESSED_NANOSECONDS,
                                  why))
            return false;
        for (size_t i = 0; i < size; i++) ranking_offer(&self->best, &batch[i]);
        self->solved += size;
    }
    return true;
}

/* The first stage bounds one measure. If only a greatest distance can rule graphs out, it has to be
 * that one, whatever the order of the hits. */
static rank_order order_of_bounds(const search_terms *terms) {
    bool by_distance_alone =
        terms->k == SIZE_MAX && terms->cutoff.value <= 0 && isfinite(terms->cutoff.distance);
    return by_distance_alone ? BY_DISTANCE : terms->order;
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
    if (!search_claim(self, self->bound_count * sizeof *self->bounds, why)) return false;
    if (!(self->bounds = ALLOCATE(quantized_bound, self->bound_count)))
        return failure_no_memory(why);
    self->prepared = self->filters->prepare(spec, slice_features(self->query->graph, 0),
                                            order_of_bounds(self->terms), self->context, why);
    return self->prepared && visit_blocks(self, why) &&
           (self->filters->dequantize ? deepening_run_rounds : run_rounds)(self, why);
}

bool search_one(const search_terms *terms, const search_query *query, search_result *result,
                pool *threads, work_context *context, failure *why) {
    search_state self = {
        terms, query, context, threads, {terms->order, terms->k, terms->cutoff}, .complete_to = -1};
    size_t considered = query->suspects ? query->considered : 0;
    buffer *hits = &self.best.hits;
    bool found = context_continue(context, why) &&
                 (query->suspects ? verify_suspects(&self, why)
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
    if (!terms->unsorted) hits_sort(terms->order, result->hits, result->hit_count);
    context_count_pairs(context, self.solved, considered - self.solved);
    return true;
}
