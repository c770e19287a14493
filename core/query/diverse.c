/* A graph's likeness to its nearest pick can only rise as it is compared with more picks. So once
 * that is above the likeness of some graph that is up to date, it cannot be the next pick, and its
 * other comparisons can wait. Most never have to be made. The picks do not depend on which are put
 * off, and so not on the number of threads. */
#include "core/query/diverse.h"

#include <float.h>
#include <math.h>

/* Without an index, a block is work enough for several threads. */
enum { TASKS_A_BLOCK = 8 };

/* By position, for each graph: its score with the nearest of the first `compared` picks. A graph
 * that has been picked has an infinite value. */
typedef struct {
    const kernel_spec *spec;
    const graph_list *graphs;
    work_context *context;
    double *values, *distances;
    uint32_t *compared;

    block_slice *picked;
    size_t picked_count;

    /* The search for the next pick. */
    size_t tasks_a_block;
    diverse_pick *task_best;
    _Atomic(double) least_value; /* of some graph that is up to date: the next pick's is no more */
} picker;

static bool is_less_alike(pair_score a, pair_score b) {
    return a.value != b.value ? a.value < b.value : a.distance > b.distance;
}

static pair_score score_at(const picker *self, size_t position) {
    return (pair_score){self->values[position], self->distances[position]};
}

/* Compares the graphs from `position` on, which have all seen the same picks, with the next. */
static bool compare_with_next(picker *self, block_slice columns, const void *index, size_t position,
                              failure *why) {
    double values[BLOCK_CAPACITY], distances[BLOCK_CAPACITY];
    tile row = {self->picked[self->compared[position]++], columns, index};
    if (!context_continue(self->context, why) ||
        !operations_of(self->spec)
             ->score(self->spec, &row, &(tile_scores){values, distances}, self->context, why))
        return false;
    double *restrict nearest_values = self->values + position;
    double *restrict nearest_distances = self->distances + position;
    for (uint32_t c = 0; c < columns.count; c++) {
        double value = nearest_values[c], distance = nearest_distances[c];
        bool nearer = (values[c] > value) | ((values[c] == value) & (distances[c] < distance));
        nearest_values[c] = nearer ? values[c] : value;
        nearest_distances[c] = nearer ? distances[c] : distance;
    }
    context_count_pairs(self->context, columns.count, 0);
    return true;
}

/* An index scores a whole block for the cost of a few pairs, so there nothing is put off. Only the
 * first graph's `compared` is then kept. */
static bool best_by_index(picker *self, const graph_list_part *part, diverse_pick *best,
                          failure *why) {
    while (self->compared[part->start] < self->picked_count)
        if (!compare_with_next(self, block_whole(part->block), part->block->index, part->start,
                               why))
            return false;
    diverse_pick found = *best;
    for (size_t i = part->start; i < part->start + part->block->count; i++)
        if (self->values[i] <= found.score.value && is_less_alike(score_at(self, i), found.score))
            found = (diverse_pick){i, score_at(self, i)};
    *best = found;
    return true;
}

static bool best_by_pairs(picker *self, const graph_list_part *part, size_t share,
                          diverse_pick *best, failure *why) {
    uint32_t end = part->block->count * (share + 1) / TASKS_A_BLOCK;
    for (uint32_t offset = part->block->count * share / TASKS_A_BLOCK; offset < end; offset++) {
        size_t i = part->start + offset;
        while (self->values[i] <= self->least_value && self->compared[i] < self->picked_count)
            if (!compare_with_next(self, (block_slice){part->block, offset, 1}, NULL, i, why))
                return false;
        if (self->compared[i] < self->picked_count ||
            !is_less_alike(score_at(self, i), best->score))
            continue;
        *best = (diverse_pick){i, score_at(self, i)};
        /* A race may lose a lower value, which costs only time. */
        if (self->values[i] < self->least_value) self->least_value = self->values[i];
    }
    return true;
}

static const diverse_pick NO_PICK = {SIZE_MAX, {DBL_MAX, 0}};

static bool find_best(void *closure, size_t task, failure *why) {
    picker *self = closure;
    const graph_list_part *part = &self->graphs->parts[task / self->tasks_a_block];
    diverse_pick *best = &self->task_best[task];
    *best = NO_PICK;
    return self->tasks_a_block == 1 ? best_by_index(self, part, best, why)
                                    : best_by_pairs(self, part, task % TASKS_A_BLOCK, best, why);
}

static bool pick(picker *self, size_t k, buffer *picks, failure *why) {
    size_t tasks = self->graphs->part_count * self->tasks_a_block;
    self->context->steps_planned += k;
    for (; k; k--, self->context->steps_done++) {
        self->least_value = NO_PICK.score.value;
        if (!pool_run(self->context->pool, tasks, find_best, self, why)) return false;
        diverse_pick best = NO_PICK;
        for (size_t t = 0; t < tasks; t++)
            if (is_less_alike(self->task_best[t].score, best.score)) best = self->task_best[t];
        if (best.position == NO_PICK.position) break;
        self->values[best.position] = INFINITY;
        self->picked[self->picked_count++] = graph_list_slice(self->graphs, best.position, 1);
        buffer_append(picks, &best, sizeof best);
    }
    return !picks->failed || failure_no_memory(why);
}

static int by_graph(const void *a, const void *b) {
    const block_slice *x = a, *y = b;
    return COMPARE((uintptr_t)x->block->graphs[x->first], (uintptr_t)y->block->graphs[y->first]);
}

/* The order of the graphs that count as picked makes no difference, so they can be sorted. */
static void start(picker *self, const graph_list *unlike) {
    for (size_t i = 0; i < unlike->count; i++)
        self->picked[self->picked_count++] = graph_list_slice(unlike, i, 1);
    qsort(self->picked, self->picked_count, sizeof *self->picked, by_graph);
    for (size_t i = 0; i < self->graphs->count; i++) {
        block_slice own = graph_list_slice(self->graphs, i, 1);
        bool is_picked = bsearch(&own, self->picked, self->picked_count, sizeof own, by_graph);
        self->values[i] = is_picked ? INFINITY : -INFINITY;
        self->distances[i] = INFINITY;
    }
}

bool diverse_picks(const kernel_spec *spec, const graph_list *graphs, const graph_list *unlike,
                   size_t k, buffer *picks, work_context *context, failure *why) {
    size_t count = graphs->count;
    k = MIN(k, count);
    bool indexed = operations_of(spec)->scores_by_index;
    size_t scratch = count * (2 * sizeof(double) + sizeof(uint32_t)) +
                     (k + 2 * unlike->count) * sizeof(block_slice);
    if ((indexed && !graph_list_index(graphs, spec, context, why)) ||
        !context_reserve(context, scratch + 2 * k * sizeof(diverse_pick), why))
        return false;
    picker self = {spec,
                   graphs,
                   context,
                   ALLOCATE(double, count),
                   ALLOCATE(double, count),
                   ALLOCATE_ZEROED(uint32_t, count),
                   ALLOCATE(block_slice, unlike->count + k),
                   .tasks_a_block = indexed ? 1 : TASKS_A_BLOCK,
                   ALLOCATE(diverse_pick, TASKS_A_BLOCK * graphs->part_count)};
    bool made = (self.values && self.distances && self.compared && self.picked && self.task_best) ||
                failure_no_memory(why);
    if (made) start(&self, unlike);
    made = made && pick(&self, k, picks, why);
    free(self.values);
    free(self.distances);
    free(self.compared);
    free(self.picked);
    free(self.task_best);
    context_unreserve(context, scratch);
    return made;
}
