/* What an evaluation found, as JSON. */

#include "core/learn/metrics.h"
#include "server/api/training_request.h"
#include "server/json/grid.h"
#include "server/json/kernel.h"
#include "server/service/model_format.h"

enum { RANKED_CANDIDATES = 10 };

static void write_score(json_writer *out, const training_request *self, double score) {
    write_number_member(out, self->data.classes.count ? "accuracy" : "rmse", score);
}

static void write_scores(json_writer *out, const training_request *self, const metrics *found) {
    size_t classes = self->data.classes.count;
    write_score(out, self, found->score);
    write_number_member(out, "std", found->deviation);
    if (!classes) {
        write_number_member(out, "mae", found->mean_absolute_error);
        write_number_member(out, "r2", found->explained);
        return;
    }
    write_number_member(out, "balanced_accuracy", found->balanced_accuracy);
    write_key(out, "classes");
    write_classes(out, &self->data.classes);
    write_begin_list_member(out, "confusion");
    for (size_t actual = 0; actual < classes; actual++) {
        write_begin_list(out);
        for (size_t predicted = 0; predicted < classes; predicted++)
            write_integer(out, (int64_t)found->confusion[actual * classes + predicted]);
        write_end_list(out);
    }
    write_end_list(out);
}

static void warn_of_unconverged_fits(json_writer *out, const training_request *self) {
    const grid *space = &self->plan.space;
    json_writer list = {0};
    for (size_t candidate = 0; candidate < grid_candidates(space); candidate++)
        if (self->outcome.unconverged[candidate]) write_candidate(&list, space, candidate);
    span text = buffer_span(&list.text);
    out->text.failed |= list.text.failed;
    if (text.size)
        write_format(out,
                     "Some fits of these candidates did not converge, so their scores and "
                     "predictions are unreliable. A smaller C converges sooner: [%.*s]",
                     (int)text.size, text.data);
    buffer_free(&list.text);
}

static void write_warnings(json_writer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    write_begin_list_member(out, "warnings");
    query_write_warnings(self->query, out);
    if (!rules->nested)
        write_string(out,
                     "The score is optimistic: best-of-grid chooses the parameters on the very "
                     "folds that it reports. The nested protocol gives an honest one.");
    if (self->data.skipped)
        write_format(out, "Graphs left out, since they have no \"%s\": %zu.", self->data.target,
                     self->data.skipped);
    if (self->data.classes.count && self->data.rarest_count < rules->folds)
        write_format(out,
                     "The class \"%s\" has fewer graphs (%zu) than there are folds, so "
                     "some folds do not test it.",
                     names_text(&self->data.classes, self->data.rarest_class),
                     self->data.rarest_count);
    warn_of_unconverged_fits(out, self);
    write_end_list(out);
}

static void write_settings(json_writer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    write_string_member(out, "task", self->data.classes.count ? "classification" : "regression");
    write_string_member(out, "target", self->data.target);
    write_string_member(out, "protocol", rules->nested ? "nested" : "best-of-grid");
    write_boolean_member(out, "optimistic", !rules->nested);
    write_integer_member(out, "folds", rules->folds);
    if (rules->nested) write_integer_member(out, "inner_folds", rules->inner_folds);
    write_integer_member(out, "repeats", rules->repeats);
    write_integer_member(out, "seed", (int64_t)rules->seed);
    write_integer_member(out, "graphs", (int64_t)self->plan.truth.count);
    write_integer_member(out, "skipped", (int64_t)self->data.skipped);
}

static void write_folds(json_writer *out, const training_request *self, const metrics *found) {
    const protocol *rules = &self->plan.rules;
    write_begin_list_member(out, "fold_results");
    for (size_t repeat = 0, at = 0; repeat < rules->repeats; repeat++) {
        for (size_t fold = 0; fold < rules->folds; fold++, at++) {
            write_begin_object(out);
            write_integer_member(out, "repeat", (int64_t)repeat);
            write_integer_member(out, "fold", (int64_t)fold);
            write_integer_member(out, "graphs", (int64_t)found->fold_graphs[at]);
            write_score(out, self, found->fold_scores[at]);
            write_key(out, "parameters");
            write_candidate(
                out, &self->plan.space,
                self->outcome.choices[protocol_selection_group_of(rules, repeat, fold)]);
            write_end_object(out);
        }
    }
    write_end_list(out);
}

static bool ranks_before(const double *losses, size_t a, size_t b) {
    return losses[a] != losses[b] ? losses[a] < losses[b] : a < b;
}

/* Each step finds the best candidate that ranks after the one just written. */
static void write_ranking(json_writer *out, const training_request *self) {
    const double *losses = self->outcome.losses;
    size_t count = losses ? grid_candidates(&self->plan.space) : 0;
    size_t validations = protocol_validations_a_graph(&self->plan.rules) * self->plan.truth.count;
    write_begin_list_member(out, "ranking");
    for (size_t rank = 0, next = self->outcome.best; rank < MIN(count, RANKED_CANDIDATES); rank++) {
        size_t last = next;
        write_begin_object(out);
        write_key(out, "parameters");
        write_candidate(out, &self->plan.space, last);
        write_score(out, self, score_of_sum(&self->plan.truth, losses[last], validations));
        write_end_object(out);
        for (size_t c = 0; c < count; c++)
            if (ranks_before(losses, last, c) && (next == last || ranks_before(losses, c, next)))
                next = c;
    }
    write_end_list(out);
}

void training_request_write_report(json_writer *out, const training_request *self) {
    const evaluation *outcome = &self->outcome;
    metrics found;
    if (metrics_of(&self->plan.truth, outcome, &found)) {
        write_scores(out, self, &found);
        write_key(out, "kernel");
        write_kernel(out, &outcome->winner.spec, CALIBRATIONS_BRIEF);
        write_begin_object_member(out, "best");
        write_key(out, "kernel");
        write_kernel(out, &outcome->winner.spec, CALIBRATIONS_BRIEF);
        write_number_member(
            out, "C",
            grid_value(&self->plan.space, outcome->best, grid_penalties(&self->plan.space)));
        write_number_member(out, "scale", outcome->scale);
        write_end_object(out);
        write_settings(out, self);
        write_warnings(out, self);
        write_key(out, "grid");
        write_grid(out, &self->plan.space);
        write_ranking(out, self);
        write_folds(out, self, &found);
    } else {
        out->text.failed = true;
    }
    metrics_free(&found);
}

static void write_target(json_writer *out, const training_request *self, const char *key,
                         double value) {
    write_key(out, key);
    if (self->data.classes.count)
        write_string(out, names_text(&self->data.classes, value));
    else
        write_number(out, value);
}

void training_request_write_predictions(json_writer *out, const training_request *self) {
    write_begin_list_member(out, "predictions");
    for (size_t row = 0; row < self->plan.truth.count; row++) {
        write_line_break(out);
        write_begin_object(out);
        write_string_member(out, "id", graph_id(self->plan.graphs[row]));
        write_target(out, self, self->data.classes.count ? "class" : "value",
                     self->plan.truth.values[row]);
        write_target(out, self, "predicted", self->outcome.predictions[row]);
        write_integer_member(out, "fold", fold_of(&self->outcome.folds, 0, row));
        write_end_object(out);
    }
    write_end_list(out);
}
