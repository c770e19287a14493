#include "core/learn/model.h"

#include <math.h>

#include "core/base/claim.h"

static bool collect_labels(model *self, work_context *context, failure *why) {
    growing_claim claim = {context};
    for (size_t row = 0; row < self->truth.count; row++) {
        graph_contents contents;
        if (!graph_unpack(term_lists_graph(&self->graphs, row), &contents, why)) return false;
        for (size_t i = 0; i < contents.label_count; i++)
            counter_add(&self->labels, label_code(contents.labels[i], false), 1);
        graph_contents_free(&contents);
        if (!claim_cover(&claim, self->labels.capacity * sizeof(counter_entry), why)) return false;
    }
    return !self->labels.failed || failure_no_memory(why);
}

bool model_prepare(model *self, work_context *context, failure *why) {
    counter_start(&self->labels, 16);
    return (targets_count_classes(&self->truth) || failure_no_memory(why)) &&
           collect_labels(self, context, why) &&
           (self->diagonal = kernel_sum_diagonal(&self->kernel, &self->graphs, context, why));
}

void model_free(model *self) {
    kernel_sum_release(&self->kernel);
    term_lists_free(&self->graphs);
    svm_free(&self->machine);
    targets_free(&self->truth);
    free(self->diagonal);
    counter_free(&self->labels);
    *self = (model){0};
}

double model_similarity(const model *self, size_t row, double value, double own_value) {
    double product = own_value * self->diagonal[row];
    return product > 0 ? fmin(value / sqrt(product), 1) : 0;
}

bool predictor_open(predictor *self, const model *trained, const graph *const *graphs,
                    const term_lists *queries, size_t neighbours, work_context *context,
                    failure *why) {
    *self = (predictor){trained, graphs, .neighbours = {BY_VALUE, MAX(neighbours, 1)}};
    if (!(self->verdict = ALLOCATE(class_score, verdict_size(trained->machine.class_count))))
        return failure_no_memory(why);
    return (!model_knows_graphs(trained) ||
            (context_reserve(context, term_lists_count(queries) * sizeof(double), why) &&
             (self->diagonal = kernel_sum_diagonal(&trained->kernel, queries, context, why)))) &&
           sum_rows_open(&self->values, &trained->kernel, queries, &trained->graphs, context, why);
}

/* A mapping distance finds any two small graphs alike, whatever their labels. So a graph is also
 * unlike the others if most of its vertices have labels that none of them has. */
static bool check_labels(predictor *self, const graph *query, failure *why) {
    const counter *known = &self->trained->labels;
    graph_contents contents;
    if (!graph_unpack(query, &contents, why)) return false;
    size_t unknown = 0;
    for (size_t v = 0; v < contents.vertex_count; v++) {
        uint64_t code = label_code(contents.labels[contents.label_of[v]], false);
        unknown += !known->entries[counter_slot(known->entries, known->slot_count, code)].count;
    }
    self->outside_domain |= 2 * unknown > contents.vertex_count;
    graph_contents_free(&contents);
    return true;
}

static bool find_neighbours(predictor *self, size_t query, failure *why) {
    const model *trained = self->trained;
    ranking *found = &self->neighbours;
    found->cutoff = (pair_score){0, INFINITY};
    found->hits.size = 0;
    for (size_t row = 0; row < trained->truth.count; row++) {
        hit offered = {
            model_similarity(trained, row, self->values.values[row], self->diagonal[query]),
            .position = row};
        if (offered.value >= found->cutoff.value) ranking_offer(found, &offered);
    }
    if (found->hits.failed) return failure_no_memory(why);
    hit *hits = BUFFER_ITEMS(&found->hits, hit);
    hits_sort(BY_VALUE, hits, BUFFER_COUNT(&found->hits, hit));
    self->outside_domain = hits->value == 0 || hits->value < trained->least_similarity;
    return check_labels(self, self->graphs[query], why);
}

bool predictor_next(predictor *self, failure *why) {
    const model *trained = self->trained;
    size_t query = self->values.next_row;
    if (!sum_rows_next(&self->values, why)) return false;
    svm_decide(&trained->machine, self->values.values, self->verdict);
    if (!model_knows_graphs(trained)) return true;
    sigmoid_apply(trained->calibration, &trained->truth, self->verdict);
    return find_neighbours(self, query, why);
}

void predictor_close(predictor *self) {
    sum_rows_close(&self->values);
    free(self->diagonal);
    free(self->verdict);
    buffer_free(&self->neighbours.hits);
}
