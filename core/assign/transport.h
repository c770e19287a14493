/* Exact optimal transport between two uniform distributions, on integer costs: each row has the
 * same supply, and each column the same demand. Allocates nothing. docs/walk-kernels.md explains
 * the method. */
#pragma once

#include "core/assign/solver.h"

enum {
    TRANSPORT_GRAIN = 16,        /* the most lanes that a vector has */
    TRANSPORT_MAX_SIZE = 1 << 14 /* the most rows, and the most columns */
};

typedef struct {
    uint32_t row_count, column_count; /* at least one row, and no more rows than columns */

    /* Row by row, transport_padded(column_count) apart. None is above transport_max_cost(), in the
     * padding either. */
    uint32_t *costs;

    /* The answer: the least mean cost of a unit of mass. It does not depend on how ties fall. */
    double mean_cost;

    /* The solver's own. */
    uint32_t *potentials, *paths, *flows, *row_of_slot, *row_is_child, *cycle, *falling;
    uint32_t *demands, *column_of_slot;
    assignment guess; /* the same costs, for assign_smooth() to guess the columns' duals from */
} transport;

static inline size_t transport_padded(size_t count) {
    return assign_padded(count, TRANSPORT_GRAIN);
}

/* A path of the tree has at most two edges at each row, whose costs have opposite signs. So this
 * keeps potentials and reduced costs within 2^30 of 0. */
static inline uint32_t transport_max_cost(uint32_t row_count) {
    return MIN((1U << 30) / (row_count + 1), 1U << 23);
}

/* Words of 32 bits, with a bit for each edge of a spanning tree. */
static inline size_t transport_words(const transport *self) {
    return howmany(self->row_count + self->column_count - 1, 32);
}

/* Takes the arrays from `memory`. `costs` has room for padding rows too. */
static inline void transport_lay_out(transport *self, arena *memory) {
    size_t rows = transport_padded(self->row_count), columns = transport_padded(self->column_count);
    size_t words = transport_words(self);
    self->guess = (assignment){rows, columns, .smooth = true};
    assign_lay_out(&self->guess, memory);
    self->guess.row_count = self->row_count;
    self->costs = self->guess.costs;
    self->potentials = ARENA_TAKE(memory, uint32_t, rows + columns);
    self->paths = ARENA_TAKE(memory, uint32_t, (rows + columns) * words);
    self->flows = ARENA_TAKE(memory, uint32_t, 32 * words);
    self->row_of_slot = ARENA_TAKE(memory, uint32_t, 32 * words);
    self->column_of_slot = ARENA_TAKE(memory, uint32_t, 32 * words);
    self->row_is_child = ARENA_TAKE(memory, uint32_t, words);
    self->cycle = ARENA_TAKE(memory, uint32_t, words);
    self->falling = ARENA_TAKE(memory, uint32_t, words);
    self->demands = ARENA_TAKE(memory, uint32_t, columns);
}

/* Fails only when the work is cancelled. */
typedef bool transport_solver(transport *problem, work_context *context, failure *why);
SIMD_DECLARE(transport_solver, transport_solve);
