/* After the search, each fold is predicted by its selection group's choice, fitted on the other
 * folds. That goes recipe by recipe, so that each matrix is made once. */
#include "core/learn/evaluate.h"

#include <math.h>

#include "core/learn/fit.h"

/* One in this many training graphs would be found unlike the folds that it is not in. At most so
 * many graphs are tried to find the similarity at which that holds. */
enum { GRAPHS_FOR_ONE_UNLIKE = 20, MOST_PROBES = 1000 };

/* What the fits of one chosen recipe share. */
typedef struct {
    const evaluation_plan *plan;
    evaluation *result;
    const sample *all;
    size_t entrant;
    training_matrix matrix;
} chosen_recipe;

static bool fit_at(const chosen_recipe *self, size_t penalty, fit_order order, failure *why) {
    order.source = self->all;
    order.matrix = &self->matrix;
    order.penalties = (number_list){1, &space_penalties(&self->plan->space)->values[penalty]};
    if (!svm_fit(&order, why)) return false;
    self->all->context->steps_done += steps_of_fits(1, self->plan->truth.count);
    return true;
}

/* ---- Predicting the folds ---- */

typedef struct {
    const chosen_recipe *job;
    size_t repeat, fold;
} fold_fit;

static row_use use_in_fold(const void *closure, size_t row) {
    const fold_fit *self = closure;
    const evaluation *result = self->job->result;
    if (fold_of(&result->folds, self->repeat, row) != self->fold) return (row_use){true};
    return (row_use){false, evaluation_verdict(result, &self->job->plan->truth, self->repeat, row)};
}

/* Does nothing unless the fold's selection group chose this recipe. */
static bool predict_fold(void *closure, size_t number, failure *why) {
    const chosen_recipe *self = closure;
    const protocol *rules = &self->plan->rules;
    const search *contest = &self->result->contest;
    fold_fit left_out = {self, number / rules->folds, number % rules->folds};
    size_t group = protocol_selection_group_of(rules, left_out.repeat, left_out.fold);
    candidate choice = self->result->choices[group];
    if (choice.entrant != self->entrant) return true;
    fit_order order = {.use_of = use_in_fold,
                       .closure = &left_out,
                       .unconverged =
                           &contest->entrants[choice.entrant].unconverged[choice.penalty]};
    if (!fit_at(self, choice.penalty, order, why)) return false;
    for (size_t row = 0; row < self->plan->truth.count; row++) {
        class_score *verdict = use_in_fold(&left_out, row).verdict;
        if (verdict)
            sigmoid_apply(search_trial(contest, group, choice)->calibration, &self->plan->truth,
                          verdict);
    }
    return true;
}

/* ---- The final refit ---- */

static row_use use_in_refit(const void *closure, size_t row) {
    (void)closure, (void)row;
    return (row_use){true};
}

static bool count_supports(evaluation *result, size_t rows, failure *why) {
    const buffer *supports = &result->winner.machine.supports;
    bool *counted = ALLOCATE_ZEROED(bool, rows);
    if (!counted) return failure_no_memory(why);
    for (size_t i = 0; i < BUFFER_COUNT(supports, support); i++) {
        size_t row = BUFFER_ITEMS(supports, support)[i].row;
        result->support_graphs += !counted[row];
        counted[row] = true;
    }
    free(counted);
    return true;
}

static bool refit(const chosen_recipe *self, failure *why) {
    const targets *truth = &self->plan->truth;
    evaluation *result = self->result;
    candidate best = evaluation_best(result);
    model *winner = &result->winner;
    atomic_bool unconverged = false;
    winner->machine.class_count = truth->class_count;
    winner->calibration =
        search_trial(&result->contest, search_final_chooser(&result->contest), best)->calibration;
    fit_order order = {
        .use_of = use_in_refit, .unconverged = &unconverged, .kept = &winner->machine};
    if (!fit_at(self, best.penalty, order, why)) return false;
    if (unconverged)
        return failure_set(why, FAILURE_INVALID, "fit_not_converged",
                           "The SVM did not converge on all of the graphs at C = %g, so no model "
                           "was stored. Use a smaller C, or a kernel that tells more of the graphs "
                           "apart.",
                           space_penalties(&self->plan->space)->values[best.penalty]);
    return context_reserve(self->all->context, winner->machine.supports.capacity, why) &&
           count_supports(result, truth->count, why);
}

static double nearest_in_other_folds(const evaluation *self, size_t row, const double *values) {
    const model *winner = &self->winner;
    double nearest = 0;
    for (size_t other = 0; other < winner->truth.count; other++)
        if (fold_of(&self->folds, 0, other) != fold_of(&self->folds, 0, row))
            nearest = fmax(nearest,
                           model_similarity(winner, other, values[other], winner->diagonal[row]));
    return nearest;
}

static bool find_least_similarity(const evaluation_plan *plan, evaluation *result,
                                  work_context *context, failure *why) {
    model *winner = &result->winner;
    size_t all = plan->truth.count, count = MIN(all, MOST_PROBES);
    const graph *probes[MOST_PROBES];
    hit nearest[MOST_PROBES];
    for (size_t i = 0; i < count; i++) probes[i] = plan->graphs[i * all / count];
    work_context part = context_part(context);
    term_lists rows = {0};
    sum_rows values = {0};
    bool going =
        term_lists_gather(&rows, &winner->kernel, plan->features, probes, count, &part, why) &&
        sum_rows_open(&values, &winner->kernel, &rows, &winner->graphs, &part, why);
    for (size_t i = 0; going && i < count && (going = sum_rows_next(&values, why)); i++)
        nearest[i] = (hit){nearest_in_other_folds(result, i * all / count, values.values)};
    if (going) {
        hits_sort(BY_VALUE, nearest, count);
        winner->least_similarity = nearest[count - 1 - count / GRAPHS_FOR_ONE_UNLIKE].value;
    }
    sum_rows_close(&values);
    term_lists_free(&rows);
    context_end(&part);
    return going;
}

static bool complete_model(const evaluation_plan *plan, evaluation *result, work_context *context,
                           failure *why) {
    model *winner = &result->winner;
    size_t count = plan->truth.count;
    winner->truth = (targets){count, plan->truth.class_count, ALLOCATE(double, count)};
    if (!winner->truth.values) return failure_no_memory(why);
    memcpy(winner->truth.values, plan->truth.values, count * sizeof(double));
    return term_lists_gather(&winner->graphs, &winner->kernel, plan->features, plan->graphs, count,
                             context, why) &&
           model_prepare(winner, context, why) && find_least_similarity(plan, result, context, why);
}

/* ---- The whole ---- */

static bool keep_best(const chosen_recipe *self, failure *why) {
    const training_matrix *made = &self->matrix;
    self->result->winner.kernel = kernel_sum_copy(&made->kernel);
    self->result->solver = made->whole.cells          ? SOLVER_SMO
                           : made->features.landmarks ? SOLVER_NYSTROM
                                                      : SOLVER_EXPLICIT;
    return !self->plan->trains || refit(self, why);
}

static bool apply_recipe(evaluation *result, sample *all, size_t number, failure *why) {
    const protocol *rules = &all->plan->rules;
    const recipe *chosen = &result->contest.entrants[number].kernel;
    if (!sample_prepare(all, chosen, why)) return false;
    chosen_recipe job = {all->plan, result, all, number};
    bool done = training_matrix_make(&job.matrix, all, chosen, why) &&
                pool_run(all->context->pool, (size_t)rules->repeats * rules->folds, predict_fold,
                         &job, why) &&
                (number != evaluation_best(result).entrant || keep_best(&job, why));
    training_matrix_free(&job.matrix);
    return done;
}

static bool apply_choices(evaluation *result, sample *all, failure *why) {
    const search *contest = &result->contest;
    candidate *choices = result->choices = ALLOCATE(candidate, contest->choosers);
    if (!choices) return failure_no_memory(why);
    for (size_t chooser = 0; chooser < contest->choosers; chooser++)
        choices[chooser] = search_choice(contest, chooser);
    for (size_t chooser = 0; chooser < contest->choosers; chooser++) {
        size_t first = 0;
        while (choices[first].entrant != choices[chooser].entrant) first++;
        if (first == chooser && !apply_recipe(result, all, choices[chooser].entrant, why))
            return false;
    }
    return true;
}

static size_t score_count(const evaluation_plan *plan) {
    return plan->rules.repeats * plan->truth.count * verdict_size(plan->truth.class_count);
}

/* What outlives the evaluation, and what a report on it takes. */
static size_t result_bytes(const evaluation_plan *plan) {
    return fold_assignment_bytes(&plan->rules, &plan->truth) +
           score_count(plan) * (sizeof(class_score) + 2 * sizeof(outcome));
}

static size_t scratch_bytes(const evaluation_plan *plan, const work_context *context) {
    return sample_bytes(plan->truth.count) + search_bytes(plan, context);
}

bool evaluation_plan_fits(const evaluation_plan *plan, work_context *context, failure *why) {
    size_t count = plan->truth.count, limit = memory_limit(context);
    size_t bytes = result_bytes(plan) + scratch_bytes(plan, context) +
                   (whole_matrix_fits(count, context) ? 0 : nystrom_least_bytes(count));
    return bytes <= limit ||
           failure_set(why, FAILURE_LIMIT, "memory_limit",
                       "Learning from %zu graphs needs %zu MiB, and requests may use %zu MiB. Take "
                       "fewer graphs, repeats or values of C, or raise --max-memory.",
                       count, howmany(bytes, MEBIBYTE), limit / MEBIBYTE);
}

bool evaluate(const evaluation_plan *plan, evaluation *result, work_context *context,
              failure *why) {
    const protocol *rules = &plan->rules;
    size_t count = plan->truth.count, scratch = scratch_bytes(plan, context);
    *result = (evaluation){0};
    if (!context_reserve(context, result_bytes(plan) + scratch, why)) return false;
    context->steps_planned +=
        steps_of_fits((size_t)rules->repeats * rules->folds + plan->trains, count);
    sample all = {0};
    bool done =
        ((result->verdicts = ALLOCATE(class_score, score_count(plan))) || failure_no_memory(why)) &&
        fold_assignment_init(&result->folds, rules, &plan->truth, plan->groups, plan->given_folds,
                             context, why) &&
        sample_open(&all, plan, count, context, why) &&
        search_run(&result->contest, &all, &result->folds, why) && apply_choices(result, &all, why);
    sample_close(&all);
    context_unreserve(context, scratch);
    return done && (!plan->trains || complete_model(plan, result, context, why));
}

void evaluation_free(evaluation *self) {
    fold_assignment_free(&self->folds);
    search_free(&self->contest);
    free(self->choices);
    free(self->verdicts);
    model_free(&self->winner);
}
