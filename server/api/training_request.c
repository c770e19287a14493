#include "server/api/training_request.h"

#include <math.h>

#include "server/json/filter.h"
#include "server/json/grid.h"

enum { MOST_FOLDS = 10000, MOST_INNER_FOLDS = 20, MOST_REPEATS = 100, LEAST_NESTED_GRAPHS = 4 };

static const double MOST_TARGET = 1e100; /* so that squares stay finite */
static const char META[] = "meta.";

static bool read_protocol(const json_t *body, protocol *rules, failure *why) {
    int64_t folds = 10, inner_folds = 4, repeats = 1, seed = 0;
    unsigned optimistic = false;
    if (!read_integer(body, "folds", 2, MOST_FOLDS, &folds, why) ||
        !read_integer(body, "inner_folds", 2, MOST_INNER_FOLDS, &inner_folds, why) ||
        !read_integer(body, "repeats", 1, MOST_REPEATS, &repeats, why) ||
        !read_integer(body, "seed", 0, INT64_MAX, &seed, why) ||
        !read_choice(body, "protocol", WORDS("nested", "best-of-grid"), &optimistic, why))
        return false;
    *rules = (protocol){folds, inner_folds, repeats, seed, .nested = !optimistic};
    return true;
}

static bool read_target(training_request *self, failure *why) {
    const json_t *given = read_member(self->query->body, "target");
    self->target = given ? json_string_value(given) : "class";
    if (self->target &&
        (!strcmp(self->target, "class") || !strncmp(self->target, META, strlen(META))))
        return true;
    read_mismatch(given, "\"class\" or \"meta.KEY\"", why);
    return failure_under_key(why, "target");
}

/* NULL when the graph has none. */
static const char *target_of(const training_request *self, const graph *subject) {
    if (!strcmp(self->target, "class")) return graph_class(subject);
    metadata_field entry;
    for (span rest = graph_metadata(subject); metadata_next(&rest, &entry);)
        if (!strcmp(entry.key, self->target + strlen(META)))
            return entry.type == METADATA_JSON && !strcmp(entry.text, "null") ? NULL : entry.text;
    return NULL;
}

static bool gather_graphs(training_request *self, failure *why) {
    const snapshot *all = self->query->view.state.graphs;
    cross_validation *plan = &self->plan;
    parsed_filter parsed;
    bool going = read_filter(read_member(self->query->body, "filter"), &parsed, why) ||
                 failure_under_key(why, "filter");
    plan->graphs = ALLOCATE_ZEROED(graph_entry, all->graph_count);
    plan->truth.values = ALLOCATE(double, all->graph_count);
    going = going && ((plan->graphs && plan->truth.values) || failure_no_memory(why));
    for (place at = snapshot_seek(all, 0); going && snapshot_holds(all, at);
         snapshot_advance(all, &at)) {
        const graph *each = snapshot_graph(all, at);
        going = context_continue(self->query->context, why);
        if (!filter_passes(&parsed.filter, each)) continue;
        if (target_of(self, each))
            plan->graphs[plan->truth.count++].graph = each;
        else
            self->skipped++;
    }
    parsed_filter_free(&parsed);
    return going;
}

static bool check_count(const training_request *self, failure *why) {
    const protocol *rules = &self->plan.rules;
    size_t count = self->plan.truth.count, least = MAX(rules->folds, LEAST_NESTED_GRAPHS);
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
               rules->folds, least, self->target, count);
}

static bool read_quantities(training_request *self, failure *why) {
    targets *truth = &self->plan.truth;
    bool varies = false;
    for (size_t i = 0; i < truth->count; i++) {
        const graph *each = self->plan.graphs[i].graph;
        const char *text = target_of(self, each);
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

static bool read_classes(training_request *self, failure *why) {
    targets *truth = &self->plan.truth;
    const char **sorted = ALLOCATE(const char *, truth->count);
    if (!sorted) return failure_no_memory(why);
    for (size_t i = 0; i < truth->count; i++)
        sorted[i] = target_of(self, self->plan.graphs[i].graph);
    qsort(sorted, truth->count, sizeof *sorted, compare_classes);
    self->rarest_count = SIZE_MAX;
    for (size_t first = 0, end = 0; first < truth->count; first = end) {
        while (end < truth->count && !strcmp(sorted[first], sorted[end])) end++;
        uint32_t number = names_add(&self->classes, sorted[first]);
        if (end - first >= self->rarest_count) continue;
        self->rarest_class = number;
        self->rarest_count = end - first;
    }
    free(sorted);
    if (self->classes.failed) return failure_no_memory(why);
    for (size_t i = 0; i < truth->count; i++)
        truth->values[i] = names_find(&self->classes, target_of(self, self->plan.graphs[i].graph));

    if ((truth->class_count = self->classes.count) == 1)
        return failure_set(why, FAILURE_INVALID, "one_class",
                           "Every graph has the class \"%.100s\", and a classifier needs two or "
                           "more. Add graphs of another class, or widen any filter.",
                           names_text(&self->classes, 0));
    return truth->class_count <= truth->count / 2 ||
           failure_set(
               why, FAILURE_INVALID, "too_many_classes",
               "%zu graphs have %u different classes, which leaves too few of each to learn "
               "from. If they are quantities, set \"task\" to \"regression\".",
               truth->count, truth->class_count);
}

static bool all_admitted(const training_request *self, bool edge_labels, failure *why) {
    kernel_spec spec = self->plan.space.base;
    spec.options.edge_labels = edge_labels;
    for (size_t i = 0; i < self->plan.truth.count; i++)
        if (!kernel_admits(&spec, self->plan.graphs[i].graph,
                           self->query->service->config->max_assignment_vertices, why))
            return false;
    return true;
}

static bool edge_labels_may_help(const training_request *self) {
    bool any = false;
    for (size_t i = 0; i < self->plan.truth.count; i++)
        any = any || self->plan.graphs[i].graph->flags & GRAPH_HAS_EDGE_LABELS;
    return any && all_admitted(self, true, &(failure){0});
}

/* Only a calibration that the request names is taken from the corpus. */
static bool read_space(training_request *self, failure *why) {
    query *asked = self->query;
    grid *space = &self->plan.space;
    space->base = asked->kernel.spec;
    if (*asked->kernel.named.text && !query_resolve(asked, NULL, why)) return false;
    space->base.standardizer = asked->kernel.spec.standardizer;
    return read_grid(read_member(asked->body, "grid"), space, why) ||
           failure_under_key(why, "grid");
}

static bool complete_space(training_request *self, failure *why) {
    const json_t *body = self->query->body;
    grid *space = &self->plan.space;
    unsigned searched = json_object_size(read_member(body, "grid"))
                            ? 1U << AXIS_C
                            : grid_open_axes(read_member(body, "kernel"), &space->base);
    if (!edge_labels_may_help(self)) searched &= ~(1U << AXIS_EDGE_LABELS);
    grid_complete(space, searched, &self->plan.truth);
    return all_admitted(self, axis_last(&space->axes[AXIS_EDGE_LABELS]), why);
}

bool training_request_open(training_request *self, http_request *request, failure *why) {
    self->query = query_open(request,
                             WORDS("kernel", "grid", "folds", "inner_folds", "repeats", "seed",
                                   "protocol", "filter", "task", "target"),
                             why);
    unsigned regression = false;
    return self->query && read_protocol(self->query->body, &self->plan.rules, why) &&
           read_choice(self->query->body, "task", WORDS("classification", "regression"),
                       &regression, why) &&
           read_target(self, why) && read_space(self, why) && gather_graphs(self, why) &&
           check_count(self, why) && (regression ? read_quantities : read_classes)(self, why) &&
           complete_space(self, why) &&
           cross_validation_fits(&self->plan, self->query->context, why);
}

void training_request_close(training_request *self) {
    evaluation_free(&self->outcome);
    names_free(&self->classes);
    free(self->plan.graphs);
    free(self->plan.truth.values);
    query_close(self->query);
}
