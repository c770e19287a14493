/* What an evaluation found, as JSON. */
#include <math.h>

#include "server/api/learning.h"
#include "server/api/training_request.h"
#include "server/json/grid.h"
#include "server/json/kernel.h"
#include "server/service/model_format.h"

enum { RANKED_CANDIDATES = 10 };

/* Every prediction of every repeat. Fold f's end at ends[f], until all of them are ranked. */
typedef struct {
    size_t count, fold_count;
    outcome *outcomes;
    size_t *ends;
    double *scratch; /* a number for each fold, or for each class */
} results;

/* A counting sort. */
static void sort_by_fold(results *self, const training_request *learnt) {
    const protocol *rules = &learnt->plan.rules;
    const targets *truth = &learnt->plan.truth;
    const fold_assignment *folds = &learnt->outcome.folds;
    for (size_t repeat = 0; repeat < rules->repeats; repeat++) {
        size_t *next = self->ends + repeat * rules->folds;
        for (size_t row = 0; row < truth->count; row++) next[fold_of(folds, repeat, row)]++;
        for (size_t fold = 0, start = repeat * truth->count; fold < rules->folds; fold++) {
            start += next[fold];
            next[fold] = start - next[fold];
        }
        for (size_t row = 0; row < truth->count; row++)
            self->outcomes[next[fold_of(folds, repeat, row)]++] =
                outcome_of(truth, row, evaluation_verdict(&learnt->outcome, truth, repeat, row));
    }
}

static double write_metric(json_writer *out, metric by, const targets *truth, outcome *outcomes,
                           size_t count) {
    double value = metric_of(by, truth, outcomes, count);
    write_number_member(out, METRIC_NAMES[by], value);
    return value;
}

static void write_parameters(json_writer *out, const training_request *self, candidate chosen) {
    write_key(out, "parameters");
    write_candidate(out, &self->plan.space, &self->outcome.contest.entrants[chosen.entrant].kernel,
                    chosen.penalty);
}

/* Returns the standard deviation of their scores. */
static double write_folds(json_writer *out, const training_request *self, results *found) {
    const protocol *rules = &self->plan.rules;
    const targets *truth = &self->plan.truth;
    write_begin_list_member(out, "fold_results");
    for (size_t at = 0, start = 0; at < found->fold_count; start = found->ends[at++]) {
        size_t repeat = at / rules->folds, fold = at % rules->folds;
        size_t count = found->ends[at] - start;
        outcome *own = found->outcomes + start;
        write_begin_object(out);
        write_integer_member(out, "repeat", (int64_t)repeat);
        write_integer_member(out, "fold", (int64_t)fold);
        write_integer_member(out, "graphs", (int64_t)count);
        found->scratch[at] = write_metric(out, basic_metric(truth), truth, own, count);
        if (truth->class_count) write_metric(out, METRIC_ROC_AUC, truth, own, count);
        write_parameters(out, self,
                         self->outcome.choices[protocol_selection_group_of(rules, repeat, fold)]);
        write_end_object(out);
    }
    write_end_list(out);
    return sqrt(variance_of(found->scratch, found->fold_count));
}

static void write_confusion(json_writer *out, size_t classes, results *found) {
    write_begin_list_member(out, "confusion");
    for (size_t actual = 0; actual < classes; actual++) {
        memset(found->scratch, 0, classes * sizeof *found->scratch);
        for (const outcome *each = found->outcomes; each < found->outcomes + found->count; each++)
            found->scratch[(size_t)each->predicted] += each->actual == actual;
        write_numbers(out, found->scratch, classes);
    }
    write_end_list(out);
}

static void write_curves(json_writer *out, const names *classes, results *found) {
    write_begin_list_member(out, "curves");
    for (uint32_t c = 0; c < classes->count; c++) {
        roc_curve curve;
        roc_curve_of(c, found->outcomes, found->count, &curve);
        write_begin_object(out);
        write_string_member(out, "class", names_text(classes, c));
        write_number_member(out, "roc_auc", curve.roc_auc);
        write_number_member(out, "average_precision", curve.average_precision);
        write_begin_list_member(out, "roc");
        for (size_t i = 0; i < curve.point_count; i++) write_numbers(out, curve.points[i], 2);
        write_end_list(out);
        write_end_object(out);
    }
    write_end_list(out);
}

static void write_scores(json_writer *out, const training_request *self, results *found) {
    const targets *truth = &self->plan.truth;
    const names *classes = &self->data.classes;
    if (!classes->count) {
        double error = write_metric(out, METRIC_RMSE, truth, found->outcomes, found->count);
        write_metric(out, METRIC_MAE, truth, found->outcomes, found->count);
        write_number_member(out, "r2",
                            1 - error * error / variance_of(truth->values, truth->count));
        return;
    }
    for (metric each = METRIC_ACCURACY; !metric_is_error(each); each++)
        write_metric(out, each, truth, found->outcomes, found->count);
    write_key(out, "classes");
    write_classes(out, classes);
    if (classes->count == 2)
        write_string_member(out, "positive_class", names_text(classes, truth->positive));
    write_confusion(out, classes->count, found);
}

static void write_best(json_writer *out, const training_request *self) {
    const kernel_sum *winner = &self->outcome.winner.kernel;
    write_key(out, "kernel");
    write_kernel(out, winner->specs, CALIBRATIONS_BRIEF);
    write_begin_object_member(out, "best");
    write_key(out, "kernel");
    write_kernel(out, winner->specs, CALIBRATIONS_BRIEF);
    write_number_member(
        out, "C",
        space_penalties(&self->plan.space)->values[evaluation_best(&self->outcome).penalty]);
    write_number_member(out, "scale", winner->scales[0]);
    write_second_term(out, winner);
    write_end_object(out);
}

static void write_settings(json_writer *out, const training_request *self) {
    static const char *const SOLVERS[] = {"smo", "liblinear-explicit", "liblinear-nystrom"};
    static const char *const SPLITS[] = {[GROUPS_SCAFFOLD] = "scaffold",
                                         [GROUPS_IDENTICAL] = "identical",
                                         [GROUPS_NONE] = "random",
                                         [GROUPS_FIELD] = "field"};
    const evaluation_plan *plan = &self->plan;
    const protocol *rules = &plan->rules;
    write_string_member(out, "task", plan->truth.class_count ? "classification" : "regression");
    write_string_member(out, "target", self->data.target);
    write_string_member(out, "protocol", rules->nested ? "nested" : "best-of-grid");
    write_boolean_member(out, "optimistic", !rules->nested);
    write_string_member(out, "split", plan->given_folds ? "listed" : SPLITS[self->groups.kind]);
    write_string_member(out, "groups", training_request_groups(self));
    write_integer_member(out, "group_count", (int64_t)self->groups.count);
    write_integer_member(out, "folds", rules->folds);
    if (rules->nested) write_integer_member(out, "inner_folds", rules->inner_folds);
    write_integer_member(out, "repeats", rules->repeats);
    write_integer_member(out, "seed", (int64_t)rules->seed);
    write_string_member(out, "metric", METRIC_NAMES[plan->chooses_by]);
    if (plan->truth.class_count)
        write_string_member(out, "class_weight", plan->weighted ? "balanced" : "none");
    write_string_member(out, "solver", SOLVERS[self->outcome.solver]);
    write_integer_member(out, "graphs", (int64_t)plan->truth.count);
    write_integer_member(out, "skipped", (int64_t)self->data.skipped);
}

static void write_grids(json_writer *out, const training_request *self) {
    const search_space *space = &self->plan.space;
    const entrant *best = &self->outcome.contest.entrants[evaluation_best(&self->outcome).entrant];
    write_key(out, "grid");
    write_grid(out, &space->grids[best->kernel.terms->grid]);
    write_begin_list_member(out, "searched");
    for (const grid *each = space->grids; each < space->grids + space->count; each++) {
        write_begin_object(out);
        write_key(out, "kernel");
        write_kernel(out, &each->base, CALIBRATIONS_NAMED);
        write_key(out, "grid");
        write_grid(out, each);
        write_end_object(out);
    }
    write_end_list(out);
}

static void write_ranking(json_writer *out, const training_request *self) {
    const search *contest = &self->outcome.contest;
    metric by = self->plan.chooses_by, basic = basic_metric(&self->plan.truth);
    candidate each = evaluation_best(&self->outcome);
    write_begin_list_member(out, "ranking");
    for (size_t rank = 0; rank < RANKED_CANDIDATES && contest->entrants[each.entrant].graphs;
         rank++) {
        const trial *result = search_trial(contest, search_final_chooser(contest), each);
        write_begin_object(out);
        write_parameters(out, self, each);
        write_integer_member(out, "graphs", (int64_t)contest->entrants[each.entrant].graphs);
        write_number_member(out, METRIC_NAMES[basic], result->basic_score);
        if (by != basic) write_number_member(out, METRIC_NAMES[by], result->score);
        write_end_object(out);
        if (!search_next_best(contest, &each)) break;
    }
    write_end_list(out);
}

void training_request_write_report(json_writer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    size_t count = rules->repeats * self->plan.truth.count;
    size_t folds = (size_t)rules->repeats * rules->folds;
    results found = {count, folds, ALLOCATE(outcome, count), ALLOCATE_ZEROED(size_t, folds),
                     ALLOCATE(double, MAX(folds, self->data.classes.count))};
    json_writer of_folds = {0};
    if (found.outcomes && found.ends && found.scratch) {
        /* The folds come first, while the outcomes are in their order, but are read last. */
        sort_by_fold(&found, self);
        double deviation = write_folds(&of_folds, self, &found);
        write_scores(out, self, &found);
        write_number_member(out, "std", deviation);
        write_best(out, self);
        write_settings(out, self);
        training_request_write_warnings(out, self);
        write_grids(out, self);
        write_ranking(out, self);
        write_serialized(out, buffer_span(&of_folds.text));
        if (self->data.classes.count) write_curves(out, &self->data.classes, &found);
    }
    out->text.failed |= !of_folds.text.size || of_folds.text.failed;
    buffer_free(&of_folds.text);
    free(found.outcomes);
    free(found.ends);
    free(found.scratch);
}

void training_request_write_predictions(json_writer *out, const training_request *self) {
    const targets *truth = &self->plan.truth;
    const names *classes = &self->data.classes;
    write_begin_list_member(out, "predictions");
    for (size_t row = 0; row < truth->count; row++) {
        outcome each = outcome_of(truth, row, evaluation_verdict(&self->outcome, truth, 0, row));
        write_line_break(out);
        write_begin_object(out);
        write_string_member(out, "id", graph_id(self->plan.graphs[row]));
        write_target_member(out, classes->count ? "class" : "value", classes, each.actual);
        write_target_member(out, "predicted", classes, each.predicted);
        if (classes->count) write_probabilities_member(out, classes, each.verdict);
        write_integer_member(out, "fold", fold_of(&self->outcome.folds, 0, row));
        write_end_object(out);
    }
    write_end_list(out);
}
