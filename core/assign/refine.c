/* Cost scaling, after Gabow and Tarjan, "Faster scaling algorithms for network problems", 1989.
 * A round truncates the costs to whole quanta and finds the exact optimum of those, which is below
 * the true one by less than a quantum a column. The next round has smaller quanta.
 *
 * Each round works on the reduced costs under the row and column duals of the rounds before. Those
 * have the same optimal assignments, and an optimum so small that every large cost can be cut down
 * to the solver's greatest without becoming part of it. */
#include "core/assign/refine.h"

#include <math.h>
#include <string.h>

#include "core/assign/solver.h"

/* A total of this many quanta a column is accurate enough. */
static const int64_t ENOUGH_QUANTA = 1 << 20;

/* Costs are counted in at most 2^MAX_BITS quanta, so that their sums fit 64 bits. */
enum { MAX_BITS = 59, ROWS_A_TASK = 64 };

typedef struct {
    const real_assignment *real;
    assignment scaled;
    work_context *context;

    int exponent, bits; /* a quantum is 2^exponent, and costs are cut off at 2^bits quanta */
    int64_t *row_duals, *duals, total;
    atomic_bool truncated; /* whether some cost was not a whole number of quanta */
} refinement;

static void lay_out(refinement *self, arena *memory) {
    self->row_duals = ARENA_TAKE(memory, int64_t, self->real->row_count);
    self->duals = ARENA_TAKE(memory, int64_t, self->real->column_count);
    assign_lay_out(&self->scaled, memory);
}

/* Forgets the rounds so far. No cost above `ceiling` is part of an optimum. */
static void start(refinement *self, double ceiling) {
    self->bits = ASSIGN_BITS;
    self->exponent = (ceiling > 0 ? ilogb(ceiling) + 1 : 0) - self->bits;
    self->total = 0;
    memset(self->row_duals, 0, self->real->row_count * sizeof *self->row_duals);
    memset(self->duals, 0, self->real->column_count * sizeof *self->duals);
}

static void split_quanta(refinement *self, int bits) {
    int64_t factor = (int64_t)1 << bits;
    self->bits += bits;
    self->exponent -= bits;
    self->total *= factor;
    for (uint32_t row = 0; row < self->real->row_count; row++) self->row_duals[row] *= factor;
    for (uint32_t j = 0; j < self->real->column_count; j++) self->duals[j] *= factor;
}

static void scale_row(refinement *self, uint32_t row, const double *costs) {
    uint32_t columns = self->real->column_count, padded = self->scaled.column_count;
    uint32_t *scaled = self->scaled.costs + (size_t)row * padded;
    double factor = ldexp(1, -self->exponent), cutoff = ldexp(1, self->bits);
    bool truncated = false;
    for (uint32_t j = 0; j < columns; j++) {
        double quanta = MIN(costs[j] * factor, cutoff);
        int64_t whole = (int64_t)quanta, reduced = whole + self->duals[j] - self->row_duals[row];
        truncated |= (double)whole != quanta;
        scaled[j] = MIN(reduced, ASSIGN_MAX_UNITS) * ASSIGN_UNIT;
    }
    memset(scaled + columns, 0, (padded - columns) * sizeof *scaled);
    if (truncated) self->truncated = true;
}

static bool scale_rows(void *closure, size_t task, failure *why) {
    refinement *self = closure;
    const real_assignment *real = self->real;
    if (!context_continue(self->context, why)) return false;
    double *costs = ALLOCATE(double, real->column_count + real->spare_count);
    if (!costs) return failure_no_memory(why);
    for (size_t row = task * ROWS_A_TASK; row < MIN((task + 1) * ROWS_A_TASK, real->row_count);
         row++) {
        real->costs(real->closure, row, costs, costs + real->column_count);
        scale_row(self, row, costs);
    }
    free(costs);
    return true;
}

/* Solves the round's problem, and adds its optimum and its duals to those so far. */
static bool solve_round(refinement *self, failure *why) {
    const real_assignment *real = self->real;
    assignment *scaled = &self->scaled;
    self->truncated = false;
    if (!pool_run(self->context->pool, howmany(real->row_count, ROWS_A_TASK), scale_rows, self,
                  why))
        return false;
    memcpy(scaled->demands, real->demands, real->row_count * sizeof *real->demands);
    for (uint32_t j = 0; j < scaled->column_count; j++)
        scaled->duals[j] = j < real->column_count ? ASSIGN_MAX_COST : ASSIGN_ABSENT;
    if (!SIMD_CHOSEN(assign_solve)(scaled, 1, self->context, why)) return false;

    self->total += (int64_t)scaled->total;
    for (uint32_t j = 0; j < real->column_count; j++) {
        size_t row = scaled->owners[j];
        self->duals[j] += scaled->duals[j] / ASSIGN_UNIT;
        /* The solver left each demand at 0. Here it marks the rows that are done. */
        if (scaled->demands[row]++ > 0) continue;
        uint32_t reduced = scaled->costs[row * scaled->column_count + j] + scaled->duals[j];
        self->row_duals[row] += reduced / ASSIGN_UNIT;
    }
    return true;
}

bool assign_refine(const real_assignment *problem, arena *memory, double *total, uint32_t *owners,
                   failure *why) {
    int64_t columns = problem->column_count;

    /* Narrow and wide problems break ties differently. Where costs tie a lot, that decides which
     * edit path a user is shown, so such problems are always solved as wide ones. */
    uint32_t padded =
        assign_padded(problem->smooth ? columns : MAX(columns, ASSIGN_NARROW + 1), 16);
    refinement self = {
        .real = problem,
        .scaled = {problem->row_count, padded, .smooth = problem->smooth},
        .context = memory->context,
    };
    ARENA_LAY_OUT(memory, lay_out(&self, memory), why);

    /* Truncation hid under a quantum a column, so in quanta 2^gain times smaller the next optimum
     * is under columns · 2^gain. That must not pass ASSIGN_MAX_UNITS, where costs are cut. */
    int gain = ASSIGN_BITS - 1 - ilogb((double)columns);
    for (start(&self, problem->ceiling);;) {
        if (!solve_round(&self, why)) return false;
        if (!self.truncated || self.total >= columns * ENOUGH_QUANTA) break;
        if (self.bits + gain <= MAX_BITS)
            split_quanta(&self, gain);
        else
            start(&self, ldexp((double)(self.total + columns), self.exponent));
    }
    *total = ldexp((double)self.total, self.exponent);
    memcpy(owners, self.scaled.owners, columns * sizeof *owners);
    return true;
}
