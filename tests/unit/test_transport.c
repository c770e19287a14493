/* The transport solver and GraphHopper's sum, on every instruction set that runs here. */
#include <math.h>

#include "core/assign/transport.h"
#include "core/base/hash.h"
#include "core/engines/hopper/pair_sum.h"
#include "tests/unit/plain.h"
#include "tests/unit/support.h"

typedef enum { TIES, UNIFORM, EXTREMES, BAND, KIND_COUNT } cost_kind;

/* A band of free cells among the dearest ones drives the potentials as far apart as they go. */
static void fill_costs(const transport *problem, cost_kind kind, uint64_t *seed) {
    uint32_t most = transport_max_cost(problem->row_count);
    size_t width = transport_padded(problem->column_count);
    for (size_t r = 0; r < problem->row_count; r++)
        for (size_t c = 0; c < width; c++) {
            uint64_t by_kind[KIND_COUNT] = {
                [TIES] = random_below(seed, 3),
                [UNIFORM] = random_below(seed, most + 1),
                [EXTREMES] = random_below(seed, width) < 2 ? 0 : most,
                [BAND] = c == r + 1 ? 0 : most,
            };
            problem->costs[r * width + c] = by_kind[kind];
        }
}

/* Repeating rows and columns until there are `size` of each makes it an assignment. */
static double by_assignment(const transport *problem, size_t size) {
    double *square = ALLOCATE(double, (size * size));
    assert_non_null(square);
    size_t width = transport_padded(problem->column_count);
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j < size; j++)
            square[i * size + j] =
                problem->costs[i % problem->row_count * width + j % problem->column_count];
    double total = plain_assignment(square, size);
    free(square);
    return total / (double)size;
}

static bool check(transport problem, cost_kind kind, uint64_t *seed, arena *memory, failure *why) {
    ARENA_LAY_OUT(memory, transport_lay_out(&problem, memory), why);
    fill_costs(&problem, kind, seed);
    size_t size = problem.column_count;
    while (size % problem.row_count) size += problem.column_count;
    double expected = by_assignment(&problem, size);
    for (unsigned set = 0; set < simd_supported_count(); set++) {
        if (!simd_choose(simd_name(set), why) ||
            !SIMD_CHOSEN(transport_solve)(&problem, memory->context, why))
            return false;
        assert_true(problem.mean_cost == expected);
    }
    return true;
}

static void transport_equals_an_assignment_of_copies(void **state) {
    (void)state;
    static const uint32_t SHAPES[][2] = {{1, 1},   {1, 40},  {2, 3},    {5, 7},    {8, 9},
                                         {11, 13}, {16, 17}, {24, 32},  {33, 33},  {48, 64},
                                         {26, 65}, {60, 90}, {75, 100}, {140, 140}};
    uint64_t seed = 1;
    arena memory = {&(work_context){0}};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        for (cost_kind kind = TIES; kind < KIND_COUNT; kind++)
            assert_ok(check((transport){SHAPES[i][0], SHAPES[i][1]}, kind, &seed, &memory, &why));
    arena_free(&memory);
}

static double plain_pair_sum(const point_run *a, const point_run *b, const column_scale *scales) {
    double sum = 0;
    for (size_t p = 0; p < a->count; p++)
        for (size_t q = 0; q < b->count; q++) {
            double product = 0, squares = 0;
            for (size_t e = 0; e < MIN(a->entry_count, b->entry_count); e++)
                product += a->tables[e * a->stride + p] * b->tables[e * b->stride + q];
            for (size_t m = 0; m < MAX(a->measurement_count, b->measurement_count); m++) {
                double mean = scales[m].mean;
                double x = m < a->measurement_count ? a->measurements[m * a->stride + p] : mean;
                double y = m < b->measurement_count ? b->measurements[m * b->stride + q] : mean;
                squares += pow((x - y) * scales[m].factor, 2);
            }
            sum += product * exp(-squares);
        }
    return sum;
}

static void pair_sums_equal_plain_c_and_each_other(void **state) {
    (void)state;
    enum { MOST = 20 };
    uint64_t seed = 2;
    double numbers[4][MOST * MOST + PAIR_SUM_LANES];
    for (size_t side = 0; side < 4; side++)
        for (size_t i = 0; i < COUNT_OF(numbers[0]); i++)
            numbers[side][i] = (double)random_below(&seed, 1000) / 999;
    for (int trial = 0; trial < 200; trial++) {
        point_run runs[2];
        for (size_t side = 0; side < 2; side++)
            runs[side] = (point_run){numbers[side],
                                     numbers[2 + side],
                                     1 + random_below(&seed, MOST),
                                     MOST,
                                     1 + random_below(&seed, MOST),
                                     random_below(&seed, 4)};
        column_scale scales[] = {{0.5, trial / 4.0}, {0.1, 2}, {0.9, 0.3}};
        double sums[SIMD_MAX_SETS] = {0}, expected = plain_pair_sum(runs, runs + 1, scales);
        for (unsigned set = 0; set < simd_supported_count(); set++) {
            assert_ok(simd_choose(simd_name(set), &why));
            assert_ok(SIMD_CHOSEN(pair_sum)(runs, runs + 1, scales, &sums[set], &(work_context){0},
                                            &why));
            assert_true(sums[set] == sums[0]);
        }
        assert_true(fabs(sums[0] - expected) <= 1e-12 * expected + 1e-300);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transport_equals_an_assignment_of_copies),
        cmocka_unit_test(pair_sums_equal_plain_c_and_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
