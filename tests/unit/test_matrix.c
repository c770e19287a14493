#include "core/base/hash.h"
#include "core/query/matrix.h"
#include "tests/unit/support.h"

static graph_list random_list(const kernel_spec *spec, size_t count, uint64_t seed) {
    const graph **graphs = ALLOCATE(const graph *, count);
    for (size_t i = 0; i < count; i++)
        graphs[i] = random_graph(&seed, "", random_below(&seed, 6), 2, 3);
    graph_list made = list_of(spec, graphs, count);
    for (size_t i = 0; i < count; i++) graph_release(graphs[i]);
    free(graphs);
    return made;
}

static kernel_spec spec_of(const char *name) {
    kernel_spec spec = spec_named(name, 1);
    set_parameter(&spec, "sigma", 3);
    return spec;
}

static double *filled(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                      matrix_output output, work_context *context) {
    double *cells = ALLOCATE_ZEROED(double, spec_levels(spec) * rows->count * columns->count);
    assert_ok(matrix_fill(spec, rows, columns, output, cells, context, &why));
    assert_int_equal(context->steps_done, context->steps_planned);
    return cells;
}

/* The twin holds equal graphs at other addresses, so nothing is mirrored against it. */
static void check_mirroring(const char *name, matrix_output output, size_t count, size_t memory) {
    kernel_spec spec = spec_of(name);
    graph_list graphs = random_list(&spec, count, 1), twin = random_list(&spec, count, 1);
    memory_budget budget = {.limit = memory};
    work_context mirroring = {.pool = pool_new(3), .budget = &budget}, solving = {0};
    double *mirrored = filled(&spec, &graphs, &graphs, output, &mirroring);
    double *solved = filled(&spec, &graphs, &twin, output, &solving);
    assert_true(!memcmp(mirrored, solved, spec_levels(&spec) * count * count * sizeof *solved));
    assert_int_equal(solving.steps_done, count * count);
    assert_in_range(mirroring.steps_done, count * (count + 1) / 2, count * count * 7 / 8);
    assert_int_equal(budget.used, 0);
    free(mirrored);
    free(solved);
    pool_free(mirroring.pool);
    graph_list_free(&graphs);
    graph_list_free(&twin);
}

static void a_mirrored_matrix_equals_a_solved_one(void **state) {
    (void)state;
    check_mirroring("mdks", MATRIX_VALUES, 37, SIZE_MAX);
    check_mirroring("mdkv", MATRIX_LEVEL_DISTANCES, 450, SIZE_MAX);
}

static void mirroring_stays_within_a_small_budget(void **state) {
    (void)state;
    check_mirroring("mdks", MATRIX_DISTANCES, 1100, 12 * MEBIBYTE);
}

static void a_cancelled_matrix_stops(void **state) {
    (void)state;
    kernel_spec spec = spec_of("wl");
    graph_list graphs = random_list(&spec, 1100, 2);
    work_context context = {.pool = pool_new(2)};
    matrix *running = NULL;
    matrix_stripe stripe;
    assert_ok(running = matrix_open(&spec, &graphs, &graphs, MATRIX_VALUES, &context, &why));
    context.cancelled = true;
    failure why = {0};
    while (matrix_next(running, &stripe, &why)) assert_true(stripe.row_count);
    assert_int_equal(why.kind, FAILURE_CANCELLED);
    assert_true(context.steps_done < context.steps_planned);
    matrix_close(running);
    pool_free(context.pool);
    graph_list_free(&graphs);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mirrored_matrix_equals_a_solved_one),
        cmocka_unit_test(mirroring_stays_within_a_small_budget),
        cmocka_unit_test(a_cancelled_matrix_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
