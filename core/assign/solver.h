/* Minimum-cost assignment on integers, in which one row may stand for several equal ones.
 * O(rows · columns²) at worst. Allocates nothing. docs/solver.md explains the method. */
#pragma once

#include "core/assign/arena.h"
#include "core/simd/simd.h"

enum {
    /* Costs and prices are multiples of a unit: the solver keeps notes in the bits below. */
    ASSIGN_UNIT = 128,
    ASSIGN_BITS = 22,
    ASSIGN_MAX_UNITS = (1 << ASSIGN_BITS) - 1,
    ASSIGN_MAX_COST = ASSIGN_MAX_UNITS * ASSIGN_UNIT,

    ASSIGN_NOBODY = -1,
    ASSIGN_MAX_BATCH = 16,
    ASSIGN_NARROW = 64,     /* up to this many columns are handled as one chunk */
    ASSIGN_WIDE_CHUNK = 32, /* and more than that, this many at a time */
};

/* The price of a column that takes no part. */
#define ASSIGN_ABSENT 0xc0000000U

/* The number of columns to pad `count` to, with absent ones, for vectors of that many lanes. */
static inline uint32_t assign_padded(uint32_t count, uint32_t lanes) {
    uint32_t grain = count > ASSIGN_NARROW ? ASSIGN_WIDE_CHUNK : MAX(lanes, 8);
    return (count + grain - 1) & -grain;
}

/* What lies before the first row of costs, as rows of the same length. */
enum { ASSIGN_PRICES = -3, ASSIGN_OWNERS, ASSIGN_REACH };

/* A search came to a row by way of a column that the row owns. */
typedef struct {
    const uint32_t *costs; /* the row's */
    uint32_t column;
    uint32_t offset; /* the cost of the path so far, once the row has let go of that column */
} assign_step;

typedef struct {
    uint32_t row_count, column_count;

    /* Row by row, none above ASSIGN_MAX_COST, in absent columns too. */
    uint32_t *costs;

    /* How many columns each row takes: at least one, and together all that are not absent. The
     * solver counts them down. */
    uint32_t *demands;

    /* Before: a guess of up to 2 · ASSIGN_MAX_COST, on which only the time taken depends.
     * After: the proof, in that a row's own columns are its cheapest in cost plus price. */
    uint32_t *prices;

    /* The answer: each column's row, or ASSIGN_NOBODY, and the sum of those costs in units. */
    int32_t *owners;
    uint64_t total;

    /* Whether to spend time on improving the guess, which pays unless costs tie a lot. */
    bool smooth;

    /* The solver's own. */
    uint32_t nearest;                /* the least reach of an open column */
    uint32_t *outlays;               /* the least cost plus price in each row */
    uint32_t *waiting, *waiting_end; /* the rows that lack a column */
    uint32_t *root;                  /* the one of them that is searching */
    assign_step *steps, *next_step;
    float *weights;
} assignment;

/* Takes the arrays from `memory`. `row_count` may be lowered afterwards. */
static inline void assign_lay_out(assignment *self, arena *memory) {
    size_t rows = self->row_count, columns = self->column_count;
    self->prices = ARENA_TAKE(memory, uint32_t, (rows - ASSIGN_PRICES) * columns);
    self->owners = arena_offset(self->prices, (ASSIGN_OWNERS - ASSIGN_PRICES) * columns);
    self->costs = arena_offset(self->prices, -ASSIGN_PRICES * columns);
    self->demands = ARENA_TAKE(memory, uint32_t, rows);
    self->outlays = ARENA_TAKE(memory, uint32_t, rows);
    self->waiting = ARENA_TAKE(memory, uint32_t, rows);
    self->steps = ARENA_TAKE(memory, assign_step, rows);
    if (columns > ASSIGN_NARROW && self->smooth)
        self->weights = ARENA_TAKE(memory, float, (rows + 2) * columns);
}

/* Solves up to ASSIGN_MAX_BATCH problems with the same number of columns, which is quicker than one
 * by one. Fails only when the work is cancelled. */
typedef bool assign_solver(assignment *problems, uint32_t count, work_context *context,
                           failure *why);
SIMD_DECLARE(assign_solver, assign_solve);

/* The solver's first step, for a problem that asks for it. */
typedef bool assign_smoother(assignment *problem, work_context *context, failure *why);
SIMD_DECLARE(assign_smoother, assign_smooth);
