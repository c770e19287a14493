/* Each graph keeps its score with the nearest pick, and each new pick is scored against the graphs.
 * A pick soon comes to be the nearest for only a few of them. So where the kernel has bounds, this
 * filters and verifies as a search does, but with each graph's own score as the cutoff. */
#include "core/query/diverse.h"

#include <math.h>

/* A cutoff is quantized anew for each pick. Doing so for each graph would take longer than the
 * bounds, so values from 0 to 1 are rounded down to one of these grades. */
enum { GRADES = 256, MOST_IN_CHUNK = 256 };

/* Picking a graph gives it this score, so that nothing is nearer and it is not picked again. */
static const pair_score PICKED = {INFINITY, 0};

typedef struct {
    diverse_pick best; /* its graph that is least like the picks, when it was last looked for */
    size_t candidate_count; /* at the block's own place in the list */
} block_state;

typedef struct {
    const kernel_spec *spec;
    const graph_list *graphs;
    work_context *context;
    pair_score *nearest; /* by position */
    uint8_t *grades;     /* of those values */
    block_state *blocks;
    block_slice pick;

    /* For a kernel with bounds. */
    void *prepared;
    quantized_bound limits[GRADES];
    size_t *candidates; /* the positions of the graphs that the pick may be the nearest for */
    size_t candidate_count, chunk_size;
} picker;

static bool is_less_alike(pair_score a, pair_score b) {
    return a.value < b.value || (a.value == b.value && a.distance > b.distance);
}

static inline void offer(const picker *self, size_t position, pair_score score) {
    if (!is_less_alike(self->nearest[position], score)) return;
    self->nearest[position] = score;
    self->grades[position] = MAX(MIN(score.value, 1), 0) * (GRADES - 1);
}

static bool score_tile(const picker *self, const tile *row, const tile_scores *out, failure *why) {
    context_count_pairs(self->context, row->columns.count, 0);
    return context_continue(self->context, why) &&
           operations_of(self->spec)->score(self->spec, row, out, self->context, why);
}

static bool score_block(void *closure, size_t number, failure *why) {
    const picker *self = closure;
    const graph_list_part *part = &self->graphs->parts[number];
    const void *index = operations_of(self->spec)->scores_by_index ? part->block->index : NULL;
    double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
    if (!score_tile(self, &(tile){self->pick, block_whole(part->block), index},
                    &(tile_scores){values, distances}, why))
        return false;
    for (uint32_t c = 0; c < part->block->count; c++)
        offer(self, part->start + c, (pair_score){values[c], distances[c]});
    return true;
}

/* ---- With bounds ---- */

static bool filter_block(void *closure, size_t number, failure *why) {
    const picker *self = closure;
    const kernel_bounds *filters = operations_of(self->spec)->bounds;
    const graph_list_part *part = &self->graphs->parts[number];
    quantized_bound bounds[BLOCK_CAPACITY];
    block_slice listed[BLOCK_CAPACITY];
    pair_score best_cases[BLOCK_CAPACITY];
    size_t count = 0, kept = 0;
    filters->synopses->bound_all(self->prepared, part->synopsis, bounds);
    for (uint32_t c = 0; c < part->block->count; c++) {
        listed[count] = (block_slice){part->block, c, 1};
        count += bounds[c] <= self->limits[self->grades[part->start + c]];
    }
    if (count && filters->bound_each)
        filters->bound_each(self->prepared, listed, count, best_cases);
    for (size_t i = 0; i < count; i++) {
        size_t position = part->start + listed[i].first;
        if (is_less_alike(self->nearest[position], filters->bound_each ? best_cases[i] : PICKED))
            self->candidates[part->start + kept++] = position;
    }
    self->blocks[number].candidate_count = kept;
    return context_continue(self->context, why);
}

/* The candidates are gathered into a block of their own, so that one tile scores them all. */
static bool verify_chunk(void *closure, size_t chunk, failure *why) {
    const picker *self = closure;
    const size_t *positions = self->candidates + chunk * self->chunk_size;
    size_t count = MIN(self->chunk_size, self->candidate_count - chunk * self->chunk_size);
    double values[MOST_IN_CHUNK], distances[MOST_IN_CHUNK];
    pair_score cutoff = {INFINITY, INFINITY};
    for (size_t i = 0; i < count; i++)
        cutoff.value = MIN(cutoff.value, MAX(self->nearest[positions[i]].value, 0));
    const feature_block *gathered =
        graph_list_gather(self->graphs, positions, count, self->context, why);
    if (!gathered) return false;
    bool scored = score_tile(self, &(tile){self->pick, block_whole(gathered), .cutoff = &cutoff},
                             &(tile_scores){values, distances}, why);
    for (size_t i = 0; scored && i < count; i++)
        offer(self, positions[i], (pair_score){values[i], distances[i]});
    block_discard(gathered, self->context);
    return scored;
}

static bool verify_candidates(picker *self, failure *why) {
    size_t count = 0;
    for (size_t p = 0; p < self->graphs->part_count; count += self->blocks[p++].candidate_count)
        memmove(self->candidates + count, self->candidates + self->graphs->parts[p].start,
                self->blocks[p].candidate_count * sizeof *self->candidates);
    context_count_pairs(self->context, 0, self->graphs->count - count);
    self->candidate_count = count;
    self->chunk_size = MIN(count / pool_threads(self->context->pool) + 1, MOST_IN_CHUNK);
    return pool_run(self->context->pool, howmany(count, self->chunk_size), verify_chunk, self, why);
}

/* ---- Picking ---- */

static bool add_pick(picker *self, block_slice pick, failure *why) {
    const kernel_bounds *filters = operations_of(self->spec)->bounds;
    work_context *context = self->context;
    self->pick = pick;
    context->steps_done++;
    if (!filters) return pool_run(context->pool, self->graphs->part_count, score_block, self, why);
    self->prepared = filters->prepare(self->spec, slice_features(pick, 0), BY_VALUE, context, why);
    if (!self->prepared) return false;
    for (size_t grade = 0; grade < GRADES; grade++) {
        /* A little less, since finding a grade may have rounded upwards. */
        double least = nextafter((double)grade / (GRADES - 1), 0);
        self->limits[grade] = filters->quantize(self->prepared, (pair_score){least, INFINITY});
    }
    bool filtered = pool_run(context->pool, self->graphs->part_count, filter_block, self, why);
    filters->release(self->prepared, context);
    return filtered && verify_candidates(self, why);
}

/* Scores only rise, so a block's best stands for as long as its own score does. */
static diverse_pick least_alike(const picker *self) {
    diverse_pick best = {.score = PICKED};
    for (size_t p = 0; p < self->graphs->part_count; p++) {
        const graph_list_part *part = &self->graphs->parts[p];
        diverse_pick own = self->blocks[p].best;
        if (is_less_alike(own.score, self->nearest[own.position])) {
            own.score = PICKED;
            for (size_t i = part->start; i < part->start + part->block->count; i++)
                if (is_less_alike(self->nearest[i], own.score))
                    own = (diverse_pick){i, self->nearest[i]};
            self->blocks[p].best = own;
        }
        if (is_less_alike(own.score, best.score)) best = own;
    }
    return best;
}

static int compare_addresses(const void *a, const void *b) {
    return COMPARE(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

static bool start(picker *self, const graph_list *unlike, failure *why) {
    const pair_score unscored = {-INFINITY, INFINITY};
    uintptr_t *taken = ALLOCATE(uintptr_t, unlike->count);
    if (!taken) return failure_no_memory(why);
    for (size_t i = 0; i < unlike->count; i++) taken[i] = (uintptr_t)graph_list_at(unlike, i).graph;
    qsort(taken, unlike->count, sizeof *taken, compare_addresses);
    for (size_t i = 0; i < self->graphs->count; i++) {
        uintptr_t own = (uintptr_t)graph_list_at(self->graphs, i).graph;
        bool is_taken = bsearch(&own, taken, unlike->count, sizeof own, compare_addresses);
        self->nearest[i] = is_taken ? PICKED : unscored;
    }
    free(taken);
    for (size_t p = 0; p < self->graphs->part_count; p++)
        self->blocks[p].best = (diverse_pick){self->graphs->parts[p].start, unscored};
    for (size_t i = 0; i < unlike->count; i++)
        if (!add_pick(self, graph_list_slice(unlike, i, 1), why)) return false;
    return true;
}

static bool pick(picker *self, size_t k, buffer *picks, failure *why) {
    for (diverse_pick next; k-- && (next = least_alike(self)).score.value != PICKED.value;) {
        buffer_append(picks, &next, sizeof next);
        self->nearest[next.position] = PICKED;
        if (k && !add_pick(self, graph_list_slice(self->graphs, next.position, 1), why))
            return false;
    }
    return !picks->failed || failure_no_memory(why);
}

bool diverse_picks(const kernel_spec *spec, const graph_list *graphs, const graph_list *unlike,
                   size_t k, buffer *picks, work_context *context, failure *why) {
    size_t count = graphs->count;
    k = MIN(k, count);
    size_t scratch =
        count * (sizeof(pair_score) + 1 + sizeof(size_t)) + 2 * unlike->count * sizeof(uintptr_t);
    if (!graph_list_index(graphs, spec, NULL, context, why) ||
        !context_reserve(context, scratch + 2 * k * sizeof(diverse_pick), why))
        return false;
    context->steps_planned += unlike->count + k;
    picker self = {spec,
                   graphs,
                   context,
                   ALLOCATE(pair_score, count),
                   ALLOCATE_ZEROED(uint8_t, count),
                   ALLOCATE_ZEROED(block_state, graphs->part_count),
                   .candidates = ALLOCATE(size_t, count)};
    bool made = ((self.nearest && self.grades && self.blocks && self.candidates) ||
                 failure_no_memory(why)) &&
                start(&self, unlike, why) && pick(&self, k, picks, why);
    free(self.nearest);
    free(self.grades);
    free(self.blocks);
    free(self.candidates);
    context_unreserve(context, scratch);
    return made;
}
