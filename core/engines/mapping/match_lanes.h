/* Matches dense pairs in floats: turns them into integer problems, a batch at a time, and falls
 * back on doubles for a pair whose error may be too large. Every step that a cost depends on rounds
 * the same way on every instruction set. Quickest when the pairs are in order of their columns'
 * size.
 *
 * A cost's *_lanes.c includes this last, so that the loops are compiled for that cost. It defines:
 *
 *   COST_MATCH_DENSE      the name to give the dense_matcher
 *   cost_state            what its functions share about one pair
 *   cost_wants_smoothing  whether a problem of that size gains from Sinkhorn's algorithm
 *   cost_scale            the factor from costs to the solver's units
 *   cost_prepare          fills the state, and guesses the duals
 *   cost_row              the costs between one vertex of the rows and all columns
 *   cost_is_accurate      whether the solver's total must be within 1e-5 of the distance */
#pragma once

#include "core/engines/mapping/pairing_lanes.h"

/* A batch's costs should stay in cache. Above the second size, threads share a matrix's rows. */
enum { BATCH_CELLS = 1 << 14, SHARED_CELLS = 1 << 18, ROWS_A_TASK = 64 };

/* The cost is a metric, so some optimum pairs equal vertices with each other. This lists the rows
 * that remain. In a narrow problem it returns a bit for each column that was paired. In a wide one
 * it marks those absent, and returns their number.
 *
 * A row's equal is looked up in the columns' hash table, which keeps one point a slot. One that a
 * collision pushed out is not found, and stays in the problem: that costs time but no accuracy. */
LANES_INLINE uint64_t pair_off_points(const set_pair *pair, assignment *problem,
                                      uint32_t *restrict vertices, bool narrow) {
    const point_set *rows = pair->rows, *columns = pair->columns;
    uint32_t *restrict demands = problem->demands;
    size_t count =
        (demands[0] = columns->histogram.vertex_count - rows->histogram.vertex_count) > 0;
    const distinct_point *twins = columns->points;
    const uint16_t *slots = columns->slots;
    uint64_t gone = 0, shift = columns->slot_shift;
    for (const distinct_point *own = rows->points, *end = own + rows->table.count; own < end;
         own++) {
        const distinct_point *twin = &twins[slots[own->key >> shift]];
        uint32_t copies = own->copies;
        uint32_t paired = MIN(copies, twin->copies) & -(uint32_t)(twin->key == own->key);
        if (narrow)
            gone |= first_bits(paired) << twin->first;
        else
            for (uint32_t i = 0; i < paired; i++, gone++)
                problem->duals[twin->first + i] = ASSIGN_ABSENT;
        vertices[count] = own->first;
        demands[count] = copies - paired;
        count += copies > paired;
    }
    problem->row_count = count;
    return gone;
}

/* Inlined among all the shapes, this loop runs out of registers. */
static __attribute__((noinline)) uint64_t pair_off_narrow(const set_pair *pair, assignment *problem,
                                                          uint32_t *vertices) {
    return pair_off_points(pair, problem, vertices, true);
}

/* Returns how many vertices are left to match. */
LANES_INLINE uint32_t pair_off(shape size, const set_pair *pair, assignment *problem,
                               uint32_t *vertices) {
    uint32_t column_count = pair->columns->histogram.vertex_count;
    lanes *duals = row_of(size, problem, ASSIGN_DUALS);
    if (!is_narrow(size)) {
        EACH_VECTOR(v, size) duals[v] = ASSIGN_ABSENT & (lanes)(lanes_positions(v) >= column_count);
        return column_count - pair_off_points(pair, problem, vertices, false);
    }
    uint64_t left = first_bits(column_count) & ~pair_off_narrow(pair, problem, vertices);
    EACH_VECTOR(v, size)
    duals[v] = lanes_select_bits(left, v, lanes_of(0), lanes_of(ASSIGN_ABSENT));
    return __builtin_popcountll(left);
}

typedef struct {
    pairing pair;
    cost_state state;
    const uint32_t *row_vertices; /* a vertex at each row's point */
    work_context *context;
} cost_matrix;

LANES_INLINE void fill_rows(shape size, const cost_matrix *self, size_t row, size_t end) {
    const pairing *pair = &self->pair;
    const uint32_t *vertices = self->row_vertices;
    lanes *costs = row_of(size, pair->problem, 0);
    if (row == 0 && pair->dummies > 0) {
        const float_lanes *dummy_costs = (const float_lanes *)point_set_dummy_lanes(pair->columns);
        EACH_VECTOR(v, size) costs[v] = rounded_cost(dummy_costs[v], pair->scale);
        row++;
    }
    /* Copies, which the stores of costs cannot be taken to change. */
    const point_set rows = *pair->rows, columns = *pair->columns;
    const pairing held_pair = {&rows, &columns, .scale = pair->scale};
    for (; row < end; row++)
        cost_row(size, &held_pair, &self->state, vertices[row], costs + row * size.width);
}

static bool fill_some_rows(void *closure, size_t task, failure *why) {
    const cost_matrix *self = closure;
    const assignment *problem = self->pair.problem;
    size_t row = task * ROWS_A_TASK, end = MIN(row + ROWS_A_TASK, problem->row_count);
    fill_rows((shape){problem->column_count / LANES, ASSIGN_WIDE_CHUNK / LANES}, self, row, end);
    return context_continue(self->context, why);
}

typedef struct {
    uint32_t count;
    assignment problems[ASSIGN_MAX_BATCH];
    uint32_t *row_vertices[ASSIGN_MAX_BATCH];
    uint32_t vertices[ASSIGN_MAX_BATCH]; /* how many were left to the solver */
    float scales[ASSIGN_MAX_BATCH];
    float *scratch;
} problem_batch;

LANES_INLINE bool pose_problems(shape size, const set_pair *pairs, problem_batch *out,
                                work_context *context, failure *why) {
    for (uint32_t i = 0; i < out->count; i++) {
        assignment *problem = &out->problems[i];
        out->vertices[i] = pair_off(size, &pairs[i], problem, out->row_vertices[i]);
        problem->smooth = cost_wants_smoothing(problem);
        out->scales[i] = cost_scale(&pairs[i], problem);
    }
    cost_matrix self;
    self.context = context;
    self.pair.scratch = (float_lanes *)out->scratch;
    for (uint32_t i = 0; i < out->count; i++) {
        self.pair.rows = pairs[i].rows;
        self.pair.columns = pairs[i].columns;
        self.pair.problem = &out->problems[i];
        self.pair.dummies =
            pairs[i].columns->histogram.vertex_count - pairs[i].rows->histogram.vertex_count;
        self.pair.scale = out->scales[i];
        self.row_vertices = out->row_vertices[i];
        cost_prepare(size, &self.pair, &self.state);
        size_t rows = out->problems[i].row_count;
        if (is_narrow(size) || rows * size.width * LANES < SHARED_CELLS)
            fill_rows(size, &self, 0, rows);
        else if (!pool_run(context->pool, howmany(rows, ROWS_A_TASK), fill_some_rows, &self, why))
            return false;
    }
    return true;
}

static bool pose_batch(const set_pair *pairs, problem_batch *out, work_context *context,
                       failure *why) {
    RETURN_WITH_SHAPE(out->problems->column_count, pose_problems, pairs, out, context, why);
}

static uint32_t padded_columns(const set_pair *pair) {
    return assign_padded(pair->columns->histogram.vertex_count, LANES);
}

/* Takes as many of the pairs as can be solved together. */
static void lay_out(problem_batch *self, const set_pair *pairs, size_t count, arena *memory) {
    uint32_t columns = padded_columns(pairs), taken = 0;
    for (size_t cells = 0; taken < MIN(count, ASSIGN_MAX_BATCH) && cells < BATCH_CELLS; taken++) {
        if (padded_columns(&pairs[taken]) != columns) break;
        assignment *problem = &self->problems[taken];
        problem->row_count = pairs[taken].rows->table.count + 1;
        problem->column_count = columns;
        problem->smooth = cost_wants_smoothing(problem);
        assign_lay_out(problem, memory);
        self->row_vertices[taken] = ARENA_TAKE(memory, uint32_t, problem->row_count);
        cells += (size_t)problem->row_count * columns;
    }
    self->scratch = ARENA_TAKE(memory, float, PAIRING_SCRATCH_ROWS *(size_t)columns);
    self->count = taken;
}

bool LANES_NAME(COST_MATCH_DENSE)(const point_space *space, const set_pair *pairs, size_t count,
                                  arena *memory, failure *why) {
    problem_batch self;
    for (const set_pair *end = pairs + count; pairs < end; pairs += self.count) {
        ARENA_LAY_OUT(memory, lay_out(&self, pairs, end - pairs, memory), why);
        if (!pose_batch(pairs, &self, memory->context, why) ||
            !LANES_NAME(assign_solve)(self.problems, self.count, memory->context, why))
            return false;
        for (uint32_t i = 0; i < self.count; i++) {
            const set_pair *pair = &pairs[i];
            uint64_t total = self.problems[i].total;
            if (cost_is_accurate(pair, self.vertices[i], total))
                *pair->distance = (double)total * pair->columns->unit / self.scales[i];
            else if (!set_pair_match_precisely(space, pair, NULL, NULL, memory, why))
                return false;
        }
    }
    return true;
}
