/* The solver, on every instruction set that runs here. */
#include <math.h>

#include "core/assign/refine.h"
#include "core/assign/solver.h"
#include "core/base/hash.h"
#include "tests/unit/plain.h"
#include "tests/unit/support.h"

/* A problem spelled out as a square, with each row as often as its demand. */
typedef struct {
    uint32_t size, row_count;
    uint32_t demands[256], first_copy[256];
    double costs[256 * 256];
} square;

typedef enum { TIES, UNIFORM, EXTREMES, LINE, KIND_COUNT } cost_kind;

static void make_square(square *self, uint64_t *seed, uint32_t size, cost_kind kind) {
    self->size = size;
    self->row_count = 0;
    uint64_t places = random_next(seed), repeats = 2 + random_below(seed, 8);
    for (uint32_t i = 0; i < size; i++) {
        double *row = self->costs + (size_t)i * size;
        if (i > 0 && random_below(seed, repeats) == 0) {
            memcpy(row, row - size, size * sizeof *row);
            self->demands[self->row_count - 1]++;
            continue;
        }
        self->first_copy[self->row_count] = i;
        self->demands[self->row_count++] = 1;
        double place = (double)random_below(seed, ASSIGN_MAX_UNITS);
        for (uint32_t j = 0; j < size; j++) {
            uint64_t by_kind[KIND_COUNT] = {
                [TIES] = random_below(seed, 4),
                [UNIFORM] = random_below(seed, ASSIGN_MAX_UNITS + 1),
                [EXTREMES] = random_below(seed, size) < 2 ? 0 : ASSIGN_MAX_UNITS,
                [LINE] = (uint64_t)fabs(place - (double)(hash_mix(places + j) % ASSIGN_MAX_UNITS)),
            };
            row[j] = (double)by_kind[kind];
        }
    }
}

static double brute_force(const square *self, uint32_t row, uint32_t used) {
    double least = row == self->size ? 0 : INFINITY;
    for (uint32_t j = 0; row < self->size && j < self->size; j++)
        if (!(used >> j & 1))
            least = fmin(least, self->costs[row * self->size + j] +
                                    brute_force(self, row + 1, used | 1U << j));
    return least;
}

static bool lay_out(assignment *problem, arena *memory, failure *why) {
    ARENA_LAY_OUT(memory, assign_lay_out(problem, memory), why);
    return true;
}

/* Scatters the absent columns among the others, and guesses wild duals. */
static void pose(const square *source, uint32_t columns, uint64_t *seed, assignment *problem,
                 arena *memory) {
    *problem = (assignment){source->row_count, columns, .smooth = random_below(seed, 2)};
    assert_ok(lay_out(problem, memory, &why));
    memcpy(problem->demands, source->demands, source->row_count * sizeof *source->demands);
    for (uint32_t j = 0, next = 0; j < columns; j++) {
        bool present = random_below(seed, columns - j) < source->size - next;
        problem->duals[j] = present ? random_below(seed, 3) * ASSIGN_MAX_COST : ASSIGN_ABSENT;
        for (size_t row = 0; row < source->row_count; row++) {
            double cost = present ? source->costs[source->first_copy[row] * source->size + next]
                                  : (double)(random_below(seed, 2) * ASSIGN_MAX_UNITS);
            problem->costs[row * columns + j] = (uint32_t)cost * ASSIGN_UNIT;
        }
        next += present;
    }
}

/* Each row has as many columns as it asked for, they add up to the total, and the duals prove it.
 */
static void check_answer(const assignment *problem, const square *source) {
    uint64_t total = 0;
    for (uint32_t row = 0; row < problem->row_count; row++) {
        const uint32_t *costs = problem->costs + (size_t)row * problem->column_count;
        uint32_t least = UINT32_MAX, owned = 0;
        for (uint32_t j = 0; j < problem->column_count; j++)
            least = MIN(least, costs[j] + problem->duals[j]);
        for (uint32_t j = 0; j < problem->column_count; j++) {
            if (problem->owners[j] != (int32_t)row) continue;
            assert_int_equal(costs[j] + problem->duals[j], least);
            total += costs[j] / ASSIGN_UNIT;
            owned++;
        }
        assert_int_equal(owned, source->demands[row]);
    }
    assert_int_equal(problem->total, total);
}

/* Solves a batch with one problem of each kind, and one more to wait its turn. */
static void check_size(uint64_t *seed, uint32_t size, double (*solve_plainly)(const square *)) {
    enum { COUNT = KIND_COUNT + 1 };
    static square squares[COUNT];
    double expected[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        make_square(&squares[i], seed, size, i % KIND_COUNT);
        expected[i] = solve_plainly(&squares[i]);
    }
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        assert_ok(simd_choose(simd_name(set), &why));
        uint32_t lanes = strcmp(simd_name(set), "avx512") ? 8 : 16;
        work_context context = {0};
        assignment problems[COUNT];
        arena memory[COUNT];
        for (uint32_t i = 0; i < COUNT; i++) {
            memory[i] = (arena){.context = &context};
            pose(&squares[i], assign_padded(size, lanes), seed, &problems[i], &memory[i]);
        }
        assert_ok(SIMD_CHOSEN(assign_solve)(problems, COUNT, &context, &why));
        for (uint32_t i = 0; i < COUNT; i++) {
            assert_int_equal(problems[i].total, (uint64_t)expected[i]);
            check_answer(&problems[i], &squares[i]);
            arena_free(&memory[i]);
        }
    }
}

static double by_brute_force(const square *self) { return brute_force(self, 0, 0); }
static double by_plain_c(const square *self) { return plain_assignment(self->costs, self->size); }

static void solver_equals_brute_force(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (uint32_t trial = 0; trial < 70; trial++) check_size(&seed, 1 + trial % 7, by_brute_force);
}

static void solver_equals_plain_c_at_every_size(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (uint32_t size = 1; size <= 66; size++) check_size(&seed, size, by_plain_c);
    for (uint32_t size = 96; size <= 160; size += 33) check_size(&seed, size, by_plain_c);
}

static void copy_row(const void *closure, uint32_t row, double *costs, double *spare) {
    (void)spare;
    const square *source = closure;
    memcpy(costs, source->costs + (size_t)source->first_copy[row] * source->size,
           source->size * sizeof *costs);
}

static double refined(const square *source, double ceiling) {
    work_context context = {0};
    arena memory = {.context = &context};
    real_assignment problem = {source->row_count, source->size,      source->demands,
                               .smooth = true,    .costs = copy_row, .closure = source,
                               .ceiling = ceiling};
    double total = -1;
    uint32_t owners[256];
    assert_ok(assign_refine(&problem, &memory, &total, owners, &why));
    arena_free(&memory);
    return total;
}

/* A third of the cells get a cost so large that the others vanish beside it. */
static void refining_finds_a_small_optimum_among_huge_costs(void **state) {
    (void)state;
    static square source;
    uint64_t seed = 3;
    for (int exponent = 0; exponent <= 240; exponent += 12) {
        make_square(&source, &seed, 70, UNIFORM);
        for (uint32_t i = 0; i < 70 * 70; i++) {
            bool barred = i % 70 % 3 == (uint64_t)source.costs[i - i % 70 + 69] % 3 && i % 70 < 69;
            source.costs[i] = barred ? ldexp(1, exponent) : source.costs[i] / 3e8;
        }
        double total = refined(&source, ldexp(1, exponent));
        for (uint32_t i = 0; i < 70 * 70; i++) source.costs[i] = fmin(source.costs[i], 1);
        double expected = by_plain_c(&source);
        assert_true(expected > 0 && expected < 1);
        assert_true(fabs(total - expected) <= 1e-6 * expected);
    }
}

static void refining_is_exact_on_integers_and_ends_at_zero(void **state) {
    (void)state;
    static square source;
    uint64_t seed = 4;
    make_square(&source, &seed, 40, UNIFORM);
    assert_true(refined(&source, ASSIGN_MAX_UNITS) == by_plain_c(&source));

    make_square(&source, &seed, 60, TIES);
    for (uint32_t i = 0; i < 60 * 60; i++) source.costs[i] = source.costs[i] < 3 ? 0 : M_PI;
    assert_true(by_plain_c(&source) == 0);
    assert_true(refined(&source, M_PI) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solver_equals_brute_force),
        cmocka_unit_test(solver_equals_plain_c_at_every_size),
        cmocka_unit_test(refining_finds_a_small_optimum_among_huge_costs),
        cmocka_unit_test(refining_is_exact_on_integers_and_ends_at_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
