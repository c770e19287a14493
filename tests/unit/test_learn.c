#include <math.h>
#include <string.h>

#include "core/base/hash.h"
#include "core/learn/folds.h"
#include "core/learn/sigmoid.h"
#include "core/learn/smo.h"
#include "tests/unit/support.h"

enum { ROWS = 67, CLASSES = 3 };

static double uniform(uint64_t *seed) { return (double)random_below(seed, 1 << 30) / (1 << 30); }

static void check_splits(const protocol *rules, const fold_assignment *folds,
                         const grouping *groups) {
    size_t validations[ROWS] = {0}, splits_of_group[64] = {0};
    for (size_t number = 0; number < protocol_splits(rules); number++) {
        data_split split = protocol_split(rules, number);
        bool serves[GROUPS_A_SPLIT] = {0};
        for (size_t row = 0; row < ROWS; row++) {
            graph_role role = data_split_role(&split, folds, row);
            assert_int_equal(role, data_split_role(&split, folds, groups->first_of[row]));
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
        assert_int_equal(validations[row], protocol_selection_groups(rules) - rules->repeats);
    for (size_t group = 0; group < protocol_selection_groups(rules); group++)
        assert_int_equal(splits_of_group[group], rules->inner_folds);
}

static void no_selection_group_sees_its_own_graphs_or_divides_a_group(void **state) {
    (void)state;
    double values[ROWS];
    uint32_t first_of[ROWS];
    for (size_t row = 0; row < ROWS; row++) {
        values[row] = row % 7 % CLASSES;
        first_of[row] = row % 50;
    }
    targets truth = {ROWS, CLASSES, values};
    grouping groups = {.count = 50, .first_of = first_of};
    assert_true(targets_count_classes(&truth));
    for (uint32_t outer = 2; outer <= 12; outer++) {
        for (uint32_t inner = 2; inner <= 12; inner++) {
            protocol rules = {outer, inner, .repeats = 2, .seed = inner, .nested = true};
            fold_assignment folds;
            assert_ok(fold_assignment_init(&folds, &rules, &truth, &groups, NULL,
                                           &(work_context){0}, &why));
            check_splits(&rules, &folds, &groups);
            fold_assignment_free(&folds);
        }
    }
    free(truth.shares);
}

/* Of seeded points on a line, some of which coincide. */
static gram laplacian_gram(void) {
    gram made;
    assert_true(gram_init(&made, ROWS));
    for (size_t a = 0; a < ROWS; a++)
        for (size_t b = 0; b < ROWS; b++)
            gram_row(&made, a)[b] = expf(-fabsf((float)(hash_mix(a) % 97) - hash_mix(b) % 97) / 9);
    return made;
}

/* The conditions of Karush, Kuhn and Tucker, which only the optimum meets. */
static void check_optimal(const gram *values, const svm_problem *problem, double penalty,
                          const svm_solution *found) {
    double total = 0, slack = 2e-3;
    for (size_t row = 0; row < ROWS; row++) {
        double output = found->offset, weight = found->weights[row];
        for (size_t i = 0; i < ROWS; i++) output += found->weights[i] * gram_row(values, row)[i];
        assert_true(fabs(output - found->outputs[row]) < 1e-9);
        total += weight;
        double error = problem->targets[row] - output, bound = penalty * problem->costs[row];
        double sign = problem->is_regression ? copysign(1, error) : problem->targets[row];
        double excess = sign * error - problem_epsilon(problem);
        assert_true(sign * weight >= 0 && fabs(weight) <= bound);
        assert_true(weight == 0 || excess > -slack);
        assert_true(fabs(weight) == bound || excess < slack);
    }
    assert_true(fabs(total) < 1e-9 && found->converged);
}

static void smo_finds_the_optimum_from_a_warm_start_on_every_instruction_set(void **state) {
    (void)state;
    gram values = laplacian_gram();
    for (uint64_t trial = 0, seed = 0; trial < 20; trial++) {
        double wanted[ROWS], costs[ROWS], portable[ROWS];
        svm_problem problem = {ROWS, wanted, costs, .is_regression = trial % 2};
        for (size_t row = 0; row < ROWS; row++) {
            wanted[row] = problem.is_regression  ? 2 * uniform(&seed)
                          : uniform(&seed) < 0.3 ? 1
                                                 : -1;
            costs[row] = row % 5 == 0 ? 0 : wanted[row] == 1 ? 2.5 : 1;
        }
        for (unsigned set = 0; set < simd_supported_count(); set++) {
            assert_ok(simd_choose(simd_name(set), &why));
            double weights[ROWS] = {0}, outputs[ROWS] = {0};
            svm_solution found = {weights, outputs};
            for (int power = -2; power <= 2; power++) {
                assert_ok(
                    smo_solve(&values, &problem, pow(10, power), &found, &(work_context){0}, &why));
                check_optimal(&values, &problem, pow(10, power), &found);
            }
            if (set == 0) memcpy(portable, weights, sizeof weights);
            assert_memory_equal(portable, weights, sizeof weights);
        }
        assert_fails(smo_solve(&values, &problem, 1,
                               &(svm_solution){(double[ROWS]){0}, (double[ROWS]){0}},
                               &(work_context){.cancelled = true}, &why),
                     "cancelled");
    }
    free(values.cells);
}

static void a_sigmoid_recovers_the_odds_that_drew_the_classes(void **state) {
    (void)state;
    enum { COUNT = 20000 };
    static double values[COUNT];
    static class_score verdicts[COUNT][2];
    static outcome outcomes[COUNT];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        double margin = 4 * uniform(&seed) - 2;
        values[i] = uniform(&seed) < 1 / (1 + exp(2.5 - 1.5 * margin));
        verdicts[i][0].confidence = -(verdicts[i][1].confidence = margin);
        outcomes[i] = (outcome){values[i], .verdict = verdicts[i]};
    }
    targets truth = {COUNT, 2, values};
    assert_true(targets_count_classes(&truth));
    sigmoid found = sigmoid_fit(&truth, outcomes, COUNT);
    for (int margin = -2; margin <= 2; margin++) {
        class_score verdict[] = {{.confidence = -margin}, {.confidence = margin}};
        sigmoid_apply(found, &truth, verdict);
        assert_float_equal(verdict[1].confidence, 1 / (1 + exp(2.5 - 1.5 * margin)), 0.02);
    }
    free(truth.shares);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_selection_group_sees_its_own_graphs_or_divides_a_group),
        cmocka_unit_test(smo_finds_the_optimum_from_a_warm_start_on_every_instruction_set),
        cmocka_unit_test(a_sigmoid_recovers_the_odds_that_drew_the_classes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
