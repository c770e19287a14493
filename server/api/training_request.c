#include "server/api/training_request.h"

#include "server/json/grid.h"
#include "server/service/paging.h"

enum { MOST_FOLDS = 10000, MOST_INNER_FOLDS = 20, MOST_REPEATS = 100 };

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
    self->data.target = given ? json_string_value(given) : "class";
    graph_field *field = &self->data.field;
    if (self->data.target && field_named(self->data.target, field) &&
        (field->kind == FIELD_CLASS || field->kind == FIELD_META))
        return true;
    read_mismatch(given, "\"class\" or \"meta.KEY\"", why);
    return failure_under_key(why, "target");
}

static bool read_dataset(training_request *self, failure *why) {
    query *asked = self->query;
    unsigned regression = false;
    bool read =
        read_choice(asked->body, "task", WORDS("classification", "regression"), &regression, why) &&
        read_target(self, why) &&
        dataset_gather(&self->data, asked->view.state.graphs, &asked->filter.filter, regression,
                       self->plan.rules.folds, asked->context, why);
    read = self->has_whole_graphs =
        read && paging_read_graphs(asked->service, &asked->view, self->data.graphs,
                                   self->data.truth.count, asked->context, why);
    for (size_t i = 0; read && i < self->data.truth.count; i++)
        asked->graph_flags |= self->data.graphs[i]->flags;
    self->plan.graphs = self->data.graphs;
    self->plan.truth = self->data.truth;
    return read;
}

/* Only a calibration that the request names is taken from the corpus. */
static bool read_space(training_request *self, failure *why) {
    query *asked = self->query;
    if (!resolve_check_named(&asked->kernel, why)) return false;
    grid_init(&self->plan.space, &asked->kernel.spec);
    return read_grid(read_member(asked->body, "grid"), &self->plan.space, why) ||
           failure_under_key(why, "grid");
}

static bool accepts_all(const training_request *self, const kernel_spec *spec, failure *why) {
    for (size_t i = 0; i < self->data.truth.count; i++)
        if (!kernel_accepts(spec, self->data.graphs[i], &self->query->service->kernel_limits, why))
            return false;
    return true;
}

/* A parameter about some part of a graph is searched by default only if a graph has that part, and
 * the kernel accepts all of them under each of its values. */
static bool is_worth_searching(const training_request *self, const parameter *declared) {
    if (!declared->graph_part) return true;
    bool worth = self->query->graph_flags & declared->graph_part;
    kernel_spec spec = self->plan.space.base;
    for (size_t i = 0; worth && i < declared->fine_grid.count; i++) {
        spec_set_number(&spec, declared, declared->fine_grid.values[i]);
        worth = accepts_all(self, &spec, &(failure){0});
    }
    return worth;
}

static bool complete_space(training_request *self, failure *why) {
    const json_t *body = self->query->body;
    grid *space = &self->plan.space;
    bool has_grid = json_object_size(read_member(body, "grid"));
    for (axis *each = space->axes; each < space->axes + space->axis_count; each++) {
        bool searched = has_grid ? each == grid_penalties(space)
                                 : axis_is_open(space, each, read_member(body, "kernel")) &&
                                       is_worth_searching(self, each->parameter);
        grid_fill_axis(space, each, searched, self->data.truth.count);
    }
    for (size_t variant = 0; variant < grid_variants(space); variant++) {
        kernel_spec spec = grid_variant_kernel(space, variant);
        if (!accepts_all(self, &spec, why)) return false;
    }
    return true;
}

static bool gather_features(void *asked, const kernel_spec *spec, const graph *const *graphs,
                            size_t count, graph_list *gathered, work_context *context,
                            failure *why) {
    const query *source = asked;
    return cache_gather(source->service, &source->view, spec, graphs, count, gathered, context,
                        why);
}

bool training_request_open(training_request *self, http_request *request, failure *why) {
    self->query = query_open(request,
                             WORDS("kernel", "grid", "folds", "inner_folds", "repeats", "seed",
                                   "protocol", "filter", "task", "target", "time_limit"),
                             why);
    self->plan.features = (feature_source){gather_features, self->query};
    return self->query && read_protocol(self->query->body, &self->plan.rules, why) &&
           read_space(self, why) && read_dataset(self, why) && complete_space(self, why) &&
           cross_validation_fits(&self->plan, self->query->context, why);
}

void training_request_close(training_request *self) {
    evaluation_free(&self->outcome);
    for (size_t i = 0; self->has_whole_graphs && i < self->data.truth.count; i++)
        graph_release(self->data.graphs[i]);
    dataset_free(&self->data);
    query_close(self->query);
}
