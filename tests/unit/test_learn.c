#include <math.h>
#include <string.h>

#include "core/base/hash.h"
#include "core/learn/folds.h"
#include "tests/unit/support.h"

enum { ROWS = 67, CLASSES = 3 };

static targets uneven_classes(double *values) {
    for (size_t row = 0; row < ROWS; row++) values[row] = row % 7 % CLASSES;
    return (targets){ROWS, CLASSES, values};
}

static void check_splits(const protocol *rules, const fold_assignment *folds) {
    size_t validations[ROWS] = {0}, splits_of_group[64] = {0};
    for (size_t number = 0; number < protocol_splits(rules); number++) {
        data_split split = protocol_split(rules, number);
        bool serves[GROUPS_A_SPLIT] = {0};
        for (size_t row = 0; row < ROWS; row++) {
            graph_role role = data_split_role(&split, folds, row);
            if (role <= ROLE_VALIDATES_SECOND) validations[row] += serves[role] = true;
        }
        for (graph_role side = ROLE_VALIDATES_FIRST; side <= ROLE_VALIDATES_SECOND; side++) {
            if (!serves[side]) continue;
            splits_of_group[split.groups[side]]++;
            for (size_t row = 0; row < ROWS; row++) {
                size_t fold = fold_of(folds, split.repeat, row);
                graph_role role = data_split_role(&split, folds, row);
                if (protocol_selection_group_of(rules, split.repeat, fold) == split.groups[side])
                    assert_true(role != ROLE_TRAINS && role != side);
            }
        }
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(validations[row], protocol_validations_a_graph(rules));
    for (size_t group = 0; group < protocol_selection_groups(rules); group++)
        assert_int_equal(splits_of_group[group], rules->inner_folds);
}

static void no_selection_group_sees_its_own_graphs(void **state) {
    (void)state;
    double values[ROWS];
    targets truth = uneven_classes(values);
    for (uint32_t outer = 2; outer <= 12; outer++) {
        for (uint32_t inner = 2; inner <= 12; inner++) {
            protocol rules = {outer, inner, .repeats = 2, .seed = inner, .nested = true};
            fold_assignment folds;
            assert_true(fold_assignment_init(&folds, &rules, &truth));
            check_splits(&rules, &folds);
            free(folds.positions);
        }
    }
}

/* Of seeded points on a line. */
static gram *laplacian_gram(size_t rows) {
    gram *matrix = gram_new(rows);
    for (size_t a = 0; a < rows; a++)
        for (size_t b = 0; b < rows; b++)
            *gram_cell(matrix, a, b) =
                exp(-fabs((double)(hash_mix(a) % 9973) - hash_mix(b) % 9973) / 200);
    return matrix;
}

static double decide(const svm *machine, const gram *matrix, size_t row, double *scores) {
    double values[ROWS];
    for (size_t i = 0; i < machine->row_count; i++)
        values[i] = *gram_cell(matrix, row, machine->rows[i]);
    return svm_decide(machine, values, scores);
}

static void shared_and_pruned_fits_decide_as_lone_ones_do(void **state) {
    (void)state;
    static const double PENALTIES[] = {0.1, 10, 1e4, 1e6};
    double values[ROWS];
    targets truth = uneven_classes(values);
    bool chosen[ROWS];
    for (size_t row = 0; row < ROWS; row++) chosen[row] = row % 5;
    gram *matrix = laplacian_gram(ROWS);
    svm shared[COUNT_OF(PENALTIES)], lone;
    assert_ok(svm_fit(matrix, &truth, chosen, PENALTIES, COUNT_OF(PENALTIES), shared,
                      &(work_context){0}, &why));
    for (size_t p = 0; p < COUNT_OF(PENALTIES); p++) {
        assert_ok(
            svm_fit(matrix, &truth, chosen, &PENALTIES[p], 1, &lone, &(work_context){0}, &why));
        svm_prune(&shared[p]);
        for (size_t row = 0; row < ROWS; row++) {
            double ours[2 * CLASSES], theirs[2 * CLASSES];
            double predicted = decide(&shared[p], matrix, row, ours);
            assert_true(predicted == decide(&lone, matrix, row, theirs));
            for (size_t c = 0; c < CLASSES; c++) assert_float_equal(ours[c], theirs[c], 1e-3);
            if (chosen[row] && PENALTIES[p] >= 1e4) assert_true(predicted == values[row]);
        }
        svm_free(&lone);
        svm_free(&shared[p]);
    }
    gram_free(matrix);
}

static void a_fit_that_is_not_finite_fails(void **state) {
    (void)state;
    double values[ROWS];
    targets truth = uneven_classes(values);
    bool chosen[ROWS];
    memset(chosen, true, sizeof chosen);
    gram *matrix = laplacian_gram(ROWS);
    for (size_t row = 0; row < ROWS; row++)
        for (size_t column = 0; column < ROWS; column++) *gram_cell(matrix, row, column) = NAN;
    svm fitted;
    assert_fails(
        svm_fit(matrix, &truth, chosen, &(double){1}, 1, &fitted, &(work_context){0}, &why),
        "fit_diverged");
    assert_fails(svm_fit(matrix, &truth, chosen, &(double){1}, 1, &fitted,
                         &(work_context){.cancelled = true}, &why),
                 "cancelled");
    gram_free(matrix);
}

/* A fit fails if LIBSVM passes libsvm_bytes. With targets that the kernel cannot explain, every
 * row is a support vector and the whole cache fills. */
static void libsvm_stays_within_its_memory(void **state) {
    (void)state;
    enum { MOST_ROWS = 700 };
    double values[MOST_ROWS];
    bool chosen[MOST_ROWS];
    memset(chosen, true, sizeof chosen);
    for (size_t row = 0; row < MOST_ROWS; row++) values[row] = row % 2;
    for (size_t rows = 1; rows <= MOST_ROWS; rows += 1 + rows / 2) {
        gram *matrix = laplacian_gram(rows);
        for (uint32_t classes = 0; classes <= 2; classes += 2) {
            svm fitted;
            assert_ok(svm_fit(matrix, &(targets){rows, classes, values}, chosen, &(double){10}, 1,
                              &fitted, &(work_context){0}, &why));
            assert_false(fitted.unconverged);
            svm_free(&fitted);
        }
        gram_free(matrix);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_selection_group_sees_its_own_graphs),
        cmocka_unit_test(shared_and_pruned_fits_decide_as_lone_ones_do),
        cmocka_unit_test(a_fit_that_is_not_finite_fails),
        cmocka_unit_test(libsvm_stays_within_its_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
