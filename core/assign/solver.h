/* Minimum-cost assignment on integers, in which one row may stand for several equal ones, by the
 * shortest augmenting paths of Jonker and Volgenant (1987). O(rows · columns²) at worst. Allocates
 * nothing.
 *
 * Each column has a dual variable, and a cell's reduced cost is its cost plus its column's dual.
 * docs/solver.md explains the method. */
#pragma once

#include "core/assign/arena.h"
#include "core/simd/simd.h"

enum {
    /* Costs and duals are multiples of a unit: the solver keeps tags in the bits below. */
    ASSIGN_UNIT = 128,
    ASSIGN_BITS = 22,
    ASSIGN_MAX_UNITS = (1 << ASSIGN_BITS) - 1,
    ASSIGN_MAX_COST = ASSIGN_MAX_UNITS * ASSIGN_UNIT,

    ASSIGN_UNASSIGNED = -1,
    ASSIGN_MAX_BATCH = 16,
    ASSIGN_QUAD = 4,        /* the solver pads the rows to a multiple of this */
    ASSIGN_NARROW = 64,     /* up to this many columns are handled as one chunk */
    ASSIGN_WIDE_CHUNK = 32, /* and more than that, this many at a time */
};

/* The dual of a column that takes no part. */
#define ASSIGN_ABSENT 0xc0000000U

/* The number of columns to pad `count` to, with absent ones, for vectors of that many lanes. */
static inline uint32_t assign_padded(uint32_t count, uint32_t lane_count) {
    uint32_t grain = count > ASSIGN_NARROW ? ASSIGN_WIDE_CHUNK : MAX(lane_count, 8);
    return (count + grain - 1) & -grain;
}

/* Three arrays with an entry for each column lie before the costs, at these row numbers. */
enum { ASSIGN_DUALS = -3, ASSIGN_OWNERS, ASSIGN_SHORTEST };

/* In a wide problem: a search came to a row by way of a column that the row owns. */
typedef struct {
    const uint32_t *costs; /* the row's */
    uint32_t column;
    uint32_t offset; /* the cost of the path so far, once the row has let go of that column */
} assign_step;

typedef struct assignment {
    uint32_t row_count, column_count;

    /* Row by row, none above ASSIGN_MAX_COST, in absent columns too. */
    uint32_t *costs;

    /* How many columns each row takes: at least one, and together all that are not absent. The
     * solver counts them down. */
    uint32_t *demands;

    /* Before: a guess of up to 2 · ASSIGN_MAX_COST, on which only the time taken depends.
     * After: the proof of optimality, in that a row's own columns have its least reduced cost. */
    uint32_t *duals;

    /* The answer: each column's row, or ASSIGN_UNASSIGNED, and the sum of those costs in units. */
    int32_t *owners;
    uint64_t total;

    /* Whether to spend time on improving the guess, which pays unless costs tie a lot. */
    bool smooth;

    /* The solver's own. */
    uint32_t nearest;        /* the least distance of an open column */
    uint32_t *least_reduced; /* the least reduced cost in each row */
    uint64_t lacking;        /* in a narrow problem, a bit for each row that lacks a column */
    uint32_t root;           /* the first row that lacks one, which is searching */
    struct assignment *next; /* whose turn follows */
    uint8_t
        before[ASSIGN_NARROW]; /* by column of a narrow problem: the one before it on its path */
    assign_step *steps, *next_step;
    float *weights;
} assignment;

/* Takes the arrays from `memory`. `row_count` may be lowered afterwards. */
static inline void assign_lay_out(assignment *self, arena *memory) {
    size_t rows = self->row_count + ASSIGN_QUAD - 1, columns = self->column_count;
    self->duals = ARENA_TAKE(memory, uint32_t, (rows - ASSIGN_DUALS) * columns);
    self->owners = arena_offset(self->duals, (ASSIGN_OWNERS - ASSIGN_DUALS) * columns);
    self->costs = arena_offset(self->duals, -ASSIGN_DUALS * columns);
    self->demands = ARENA_TAKE(memory, uint32_t, rows);
    self->least_reduced = ARENA_TAKE(memory, uint32_t, rows);
    if (columns <= ASSIGN_NARROW) return;
    self->steps = ARENA_TAKE(memory, assign_step, rows);
    if (self->smooth) self->weights = ARENA_TAKE(memory, float, (rows + 2) * columns);
}

/* Solves up to ASSIGN_MAX_BATCH problems with the same number of columns, which is quicker than one
 * by one. Fails only when the work is cancelled. */
typedef bool assign_solver(assignment *problems, uint32_t count, work_context *context,
                           failure *why);
SIMD_DECLARE(assign_solver, assign_solve);

/* Improves the guess at the duals by Sinkhorn's algorithm. assign_solve calls it if `smooth` is
 * set. */
typedef bool assign_smoother(assignment *problem, work_context *context, failure *why);
SIMD_DECLARE(assign_smoother, assign_smooth);
