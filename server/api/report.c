/* What an evaluation found, as JSON. */
#include <inttypes.h>

#include "core/learn/metrics.h"
#include "server/api/training_request.h"
#include "server/json/grid.h"
#include "server/json/kernel.h"
#include "server/json/model.h"

enum { RANKED_CANDIDATES = 10 };

static void write_figure(buffer *out, const char *key, double value) {
    write_key(out, key);
    write_number(out, value);
}

static void write_score(buffer *out, const training_request *self, double score) {
    write_figure(out, self->classes.count ? "accuracy" : "rmse", score);
}

static void write_scores(buffer *out, const training_request *self, const metrics *found) {
    size_t classes = self->classes.count;
    write_score(out, self, found->score);
    write_figure(out, "std", found->deviation);
    if (!classes) {
        write_figure(out, "mae", found->mean_absolute_error);
        write_figure(out, "r2", found->explained);
        return;
    }
    write_figure(out, "balanced_accuracy", found->balanced_accuracy);
    write_key(out, "classes");
    write_classes(out, &self->classes);
    buffer_append_text(out, ",\"confusion\":[");
    for (size_t actual = 0; actual < classes; actual++) {
        write_comma(out);
        buffer_append_text(out, "[");
        for (size_t predicted = 0; predicted < classes; predicted++) {
            write_comma(out);
            write_integer(out, (int64_t)found->confusion[actual * classes + predicted]);
        }
        buffer_append_text(out, "]");
    }
    buffer_append_text(out, "]");
}

static void write_warnings(buffer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    buffer_append_text(out, ",\"warnings\":[");
    if (!rules->nested)
        write_string(out,
                     "The score is optimistic: best-of-grid chooses the parameters on the very "
                     "folds that it reports. The nested protocol gives an honest one.");
    if (self->skipped) {
        write_comma(out);
        write_json_new(out, json_sprintf("Graphs left out, since they have no \"%s\": %zu.",
                                         self->target, self->skipped));
    }
    if (self->classes.count && self->rarest_count < rules->folds) {
        write_comma(out);
        write_json_new(
            out, json_sprintf("The class \"%s\" has fewer graphs (%zu) than there are folds, so "
                              "some folds do not test it.",
                              names_text(&self->classes, self->rarest_class), self->rarest_count));
    }
    buffer_append_text(out, "]");
}

static void write_terms(buffer *out, const training_request *self) {
    const protocol *rules = &self->plan.rules;
    write_key(out, "task");
    write_string(out, self->classes.count ? "classification" : "regression");
    write_key(out, "target");
    write_string(out, self->target);
    buffer_format(out, ",\"protocol\":\"%s\",\"optimistic\":%s,\"folds\":%u",
                  rules->nested ? "nested" : "best-of-grid", rules->nested ? "false" : "true",
                  rules->folds);
    if (rules->nested) write_figure(out, "inner_folds", rules->inner_folds);
    buffer_format(out, ",\"repeats\":%u,\"seed\":%" PRIu64 ",\"graphs\":%zu,\"skipped\":%zu",
                  rules->repeats, rules->seed, self->plan.truth.count, self->skipped);
}

static void write_folds(buffer *out, const training_request *self, const metrics *found) {
    const protocol *rules = &self->plan.rules;
    buffer_append_text(out, ",\"fold_results\":[");
    for (size_t repeat = 0, at = 0; repeat < rules->repeats; repeat++) {
        for (size_t fold = 0; fold < rules->folds; fold++, at++) {
            write_comma(out);
            buffer_format(out, "{\"repeat\":%zu,\"fold\":%zu,\"graphs\":%zu", repeat, fold,
                          found->fold_graphs[at]);
            write_score(out, self, found->fold_scores[at]);
            write_key(out, "parameters");
            write_candidate(out, &self->plan.space,
                            self->outcome.choices[protocol_jury_of(rules, repeat, fold)]);
            buffer_append_text(out, "}");
        }
    }
    buffer_append_text(out, "]");
}

static bool ranks_before(const double *losses, size_t a, size_t b) {
    return losses[a] != losses[b] ? losses[a] < losses[b] : a < b;
}

static void write_ranking(buffer *out, const training_request *self) {
    const double *losses = self->outcome.losses;
    size_t count = losses ? grid_candidates(&self->plan.space) : 0;
    size_t tests = protocol_tests_a_graph(&self->plan.rules) * self->plan.truth.count;
    buffer_append_text(out, ",\"ranking\":[");
    for (size_t rank = 0, next = self->outcome.best; rank < MIN(count, RANKED_CANDIDATES); rank++) {
        size_t last = next;
        write_comma(out);
        buffer_append_text(out, "{\"parameters\":");
        write_candidate(out, &self->plan.space, last);
        write_score(out, self, score_of_sum(&self->plan.truth, losses[last], tests));
        buffer_append_text(out, "}");
        for (size_t c = 0; c < count; c++)
            if (ranks_before(losses, last, c) && (next == last || ranks_before(losses, c, next)))
                next = c;
    }
    buffer_append_text(out, "]");
}

void training_request_write_report(buffer *out, const training_request *self) {
    const evaluation *outcome = &self->outcome;
    metrics found;
    if (metrics_of(&self->plan.truth, outcome, &found)) {
        write_scores(out, self, &found);
        write_key(out, "kernel");
        write_kernel(out, &outcome->winner.spec);
        buffer_append_text(out, ",\"best\":{\"kernel\":");
        write_kernel(out, &outcome->winner.spec);
        write_figure(out, "C", grid_value(&self->plan.space, outcome->best, AXIS_C));
        write_figure(out, "scale", outcome->scale);
        buffer_append_text(out, "}");
        write_terms(out, self);
        write_warnings(out, self);
        write_key(out, "grid");
        write_grid(out, &self->plan.space);
        write_ranking(out, self);
        write_folds(out, self, &found);
    } else {
        out->failed = true;
    }
    metrics_free(&found);
}

static void write_target(buffer *out, const training_request *self, const char *key, double value) {
    write_key(out, key);
    if (self->classes.count)
        write_string(out, names_text(&self->classes, value));
    else
        write_number(out, value);
}

void training_request_write_predictions(buffer *out, const training_request *self) {
    buffer_append_text(out, ",\"predictions\":[");
    for (size_t row = 0; row < self->plan.truth.count; row++) {
        write_comma(out);
        buffer_append_text(out, "\n{\"id\":");
        write_string(out, graph_id(self->plan.graphs[row].graph));
        write_target(out, self, self->classes.count ? "class" : "value",
                     self->plan.truth.values[row]);
        write_target(out, self, "predicted", self->outcome.predictions[row]);
        buffer_format(out, ",\"fold\":%u}", deal_fold(&self->outcome.dealt, 0, row));
    }
    buffer_append_text(out, "]");
}
