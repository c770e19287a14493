#include "core/learn/dataset.h"

#include <math.h>

#include "core/base/claim.h"

enum { LEAST_NESTED_GRAPHS = 4 };

static const double MOST_TARGET = 1e100; /* so that squares stay finite */

/* Each listed graph's target as a text, since a field's value has no NUL after it. */
typedef struct {
    buffer texts;
    size_t *starts;
} target_texts;

static const char *target_at(const target_texts *all, size_t position) {
    return all->texts.data + all->starts[position];
}

static bool list_graphs(dataset *self, const snapshot *corpus, const filter *wanted,
                        target_texts *found, work_context *context, failure *why) {
    /* Each graph has a pointer, a target and a start here, and a pointer while classes are sorted.
     */
    if (!context_reserve(context, 4 * sizeof(double) * corpus->graph_count, why)) return false;
    self->graphs = ALLOCATE_ZEROED(const graph *, corpus->graph_count);
    self->truth.values = ALLOCATE(double, corpus->graph_count);
    found->starts = ALLOCATE(size_t, corpus->graph_count);
    if (!self->graphs || !self->truth.values || !found->starts) return failure_no_memory(why);
    growing_claim claim = {context};
    for (place at = {0}; snapshot_holds(corpus, at); snapshot_advance(corpus, &at)) {
        const graph *each = snapshot_graph(corpus, at);
        if (!context_continue(context, why) || !claim_cover(&claim, found->texts.capacity, why))
            return false;
        if (!filter_passes(wanted, each)) continue;
        if (self->listed && names_find(self->listed, graph_id(each)) == NAMES_ABSENT) {
            self->unlisted++;
            continue;
        }
        field_value value;
        if (!field_find(&self->field, each, &value) || value.type == VALUE_NULL) {
            self->skipped++;
            continue;
        }
        found->starts[self->truth.count] = found->texts.size;
        self->graphs[self->truth.count++] = each;
        value_append_text(&value, &found->texts);
        buffer_append(&found->texts, "", 1);
    }
    return !found->texts.failed || failure_no_memory(why);
}

static bool check_count(const dataset *self, uint32_t folds, failure *why) {
    size_t count = self->truth.count, least = MAX(folds, LEAST_NESTED_GRAPHS);
    if (!count && self->skipped)
        return failure_set(why, FAILURE_INVALID, "no_classes",
                           "None of the %zu graphs has a \"%.100s\" to learn. Store each with one, "
                           "or name a meta key as \"target\": \"meta.KEY\".",
                           self->skipped, self->target);
    return count >= least ||
           failure_set(
               why, FAILURE_INVALID, "too_few_graphs",
               "%u folds need at least %zu graphs with a \"%.100s\", and there are %zu. Add "
               "graphs, widen any filter, or ask for fewer \"folds\".",
               folds, least, self->target, count);
}

static bool read_quantities(dataset *self, const target_texts *found, failure *why) {
    targets *truth = &self->truth;
    bool varies = false;
    for (size_t i = 0; i < truth->count; i++) {
        const graph *each = self->graphs[i];
        const char *text = target_at(found, i);
        if (!text_as_number(text, &truth->values[i]) || fabs(truth->values[i]) > MOST_TARGET)
            return failure_set(
                why, FAILURE_INVALID, "target_not_numeric",
                "A regression needs numbers within 1e100 of zero, and the \"%.100s\" "
                "of the graph \"%.100s\" is \"%.100s\". Correct it, filter it out, "
                "or classify instead.",
                self->target, graph_id(each), text);
        varies |= truth->values[i] != truth->values[0];
    }
    return varies ||
           failure_set(why, FAILURE_INVALID, "constant_target",
                       "Every graph's \"%.100s\" is %g, so there is nothing to learn. Add "
                       "graphs with other values, or widen any filter.",
                       self->target, truth->values[0]);
}

/* Numbers first and by value, then other texts. */
static int compare_classes(const void *left, const void *right) {
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    double x, y;
    if (!text_as_number(a, &x)) x = INFINITY;
    if (!text_as_number(b, &y)) y = INFINITY;
    return x != y ? COMPARE(x, y) : strcmp(a, b);
}

static bool read_classes(dataset *self, const target_texts *found, failure *why) {
    targets *truth = &self->truth;
    const char **sorted = ALLOCATE(const char *, truth->count);
    if (!sorted) return failure_no_memory(why);
    for (size_t i = 0; i < truth->count; i++) sorted[i] = target_at(found, i);
    qsort(sorted, truth->count, sizeof *sorted, compare_classes);
    for (size_t i = 0; i < truth->count; i++) names_add(&self->classes, sorted[i]);
    free(sorted);
    if (self->classes.failed) return failure_no_memory(why);
    for (size_t i = 0; i < truth->count; i++)
        truth->values[i] = names_find(&self->classes, target_at(found, i));

    if ((truth->class_count = self->classes.count) == 1)
        return failure_set(why, FAILURE_INVALID, "one_class",
                           "Every graph has the class \"%.100s\", and a classifier needs two or "
                           "more. Add graphs of another class, or widen any filter.",
                           names_text(&self->classes, 0));
    if (truth->class_count > truth->count / 2)
        return failure_set(
            why, FAILURE_INVALID, "too_many_classes",
            "%zu graphs have %u different classes, which leaves too few of each to learn "
            "from. If they are quantities, set \"task\" to \"regression\".",
            truth->count, truth->class_count);
    if (!targets_count_classes(truth)) return failure_no_memory(why);
    const char *second = names_text(&self->classes, 1);
    truth->positive = !strcmp(second, "1") || !strcasecmp(second, "true") ? 1 : truth->rarest;
    return true;
}

bool dataset_gather(dataset *self, const snapshot *corpus, const filter *wanted, bool regression,
                    uint32_t folds, work_context *context, failure *why) {
    target_texts found = {0};
    bool gathered = list_graphs(self, corpus, wanted, &found, context, why) &&
                    check_count(self, folds, why) &&
                    (regression ? read_quantities : read_classes)(self, &found, why);
    buffer_free(&found.texts);
    free(found.starts);
    return gathered;
}

void dataset_free(dataset *self) {
    names_free(&self->classes);
    free(self->graphs);
    targets_free(&self->truth);
}
