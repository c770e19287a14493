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

static void check_trials(const protocol *rules, const deal *dealt) {
    size_t tested[ROWS] = {0}, trials_heard[64] = {0};
    for (size_t number = 0; number < protocol_trials(rules); number++) {
        trial test = protocol_trial(rules, number);
        bool heard[2] = {0};
        for (size_t row = 0; row < ROWS; row++) {
            role part = trial_role(&test, dealt, row);
            if (part <= ROLE_SECOND_JURY) tested[row] += heard[part] = true;
        }
        for (role part = ROLE_FIRST_JURY; part <= ROLE_SECOND_JURY; part++) {
            if (!heard[part]) continue;
            trials_heard[test.juries[part]]++;
            for (size_t row = 0; row < ROWS; row++) {
                size_t jury =
                    protocol_jury_of(rules, test.repeat, deal_fold(dealt, test.repeat, row));
                role own = trial_role(&test, dealt, row);
                if (jury == test.juries[part]) assert_true(own != ROLE_TRAINED && own != part);
            }
        }
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(tested[row], protocol_tests_a_graph(rules));
    for (size_t jury = 0; jury < protocol_juries(rules); jury++)
        assert_int_equal(trials_heard[jury], rules->inner_folds);
}

static void no_jury_hears_of_its_own_folds(void **state) {
    (void)state;
    double values[ROWS];
    targets truth = uneven_classes(values);
    for (uint32_t folds = 2; folds <= 12; folds++) {
        for (uint32_t inner = 2; inner <= 12; inner++) {
            protocol rules = {folds, inner, .repeats = 2, .seed = inner, .nested = true};
            deal dealt;
            assert_true(deal_folds(&rules, &truth, &dealt));
            check_trials(&rules, &dealt);
            free(dealt.turn);
        }
    }
}

/* Of seeded points on a line. */
static gram *laplacian_gram(void) {
    gram *matrix = gram_new(ROWS);
    for (size_t a = 0; a < ROWS; a++)
        for (size_t b = 0; b < ROWS; b++)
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
    gram *matrix = laplacian_gram();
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
    gram_release(matrix);
}

static void a_fit_that_is_not_finite_fails(void **state) {
    (void)state;
    double values[ROWS];
    targets truth = uneven_classes(values);
    bool chosen[ROWS];
    memset(chosen, true, sizeof chosen);
    gram *matrix = laplacian_gram();
    gram_spoil(matrix);
    svm fitted;
    assert_fails(
        svm_fit(matrix, &truth, chosen, &(double){1}, 1, &fitted, &(work_context){0}, &why),
        "fit_diverged");
    assert_fails(svm_fit(matrix, &truth, chosen, &(double){1}, 1, &fitted,
                         &(work_context){.cancelled = true}, &why),
                 "cancelled");
    gram_release(matrix);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_jury_hears_of_its_own_folds),
        cmocka_unit_test(shared_and_pruned_fits_decide_as_lone_ones_do),
        cmocka_unit_test(a_fit_that_is_not_finite_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
