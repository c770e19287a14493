#include "server/api/training_request.h"

#include "server/api/learning.h"
#include "server/api/search_space.h"
#include "server/service/paging.h"

enum { MOST_FOLDS = 10000, MOST_INNER_FOLDS = 20, MOST_REPEATS = 100 };

static const char *const GROUPING_NAMES[GROUPS_FIELD] = {"auto", "scaffold", "identical", "none"};

const char *training_request_groups(const training_request *self) {
    return self->groups.kind == GROUPS_FIELD
               ? json_string_value(read_member(self->query->body, "groups"))
               : GROUPING_NAMES[self->groups.kind];
}

/* ---- Folds that the request lists ---- */

static bool read_listed_id(training_request *self, const json_t *given, fold_number fold,
                           failure *why) {
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = json_as_name(given, scratch);
    if (!id) return read_mismatch(given, "a graph's id", why);
    if (!snapshot_find(self->query->view.state.graphs, id, &(place){0}))
        return failure_set(why, FAILURE_NOT_FOUND, "graph_not_found",
                           "The corpus has no graph \"%.200s\".", id);
    listed_folds *listed = &self->listed;
    if (names_find(&listed->ids, id) != NAMES_ABSENT)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "The graph \"%.200s\" is listed twice. Put it in one fold.", id);
    names_add(&listed->ids, id);
    BUFFER_PUSH(&listed->folds, fold_number, fold);
    return !(listed->ids.failed || listed->folds.failed) || failure_no_memory(why);
}

static bool read_listed_fold(training_request *self, const json_t *ids, fold_number fold,
                             failure *why) {
    if (!json_is_array(ids)) return read_mismatch(ids, "a list of ids", why);
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (!read_listed_id(self, json_array_get(ids, i), fold, why))
            return failure_under_index(why, i);
    return true;
}

static bool read_listed_folds(training_request *self, const json_t *lists, failure *why) {
    size_t count = json_array_size(lists);
    if (count < 2 || count > MOST_FOLDS)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Give from 2 to %d lists of ids, one for each fold, and not %zu.",
                           MOST_FOLDS, count);
    for (size_t fold = 0; fold < count; fold++)
        if (!read_listed_fold(self, json_array_get(lists, fold), fold, why))
            return failure_under_index(why, fold);
    self->data.listed = &self->listed.ids;
    return true;
}

static bool place_listed_graphs(training_request *self, failure *why) {
    listed_folds *listed = &self->listed;
    bool filled[MOST_FOLDS] = {0};
    if (!(self->plan.given_folds = listed->of_row = ALLOCATE(fold_number, self->data.truth.count)))
        return failure_no_memory(why);
    for (size_t row = 0; row < self->data.truth.count; row++) {
        uint32_t number = names_find(&listed->ids, graph_id(self->data.graphs[row]));
        filled[listed->of_row[row] = BUFFER_ITEMS(&listed->folds, fold_number)[number]] = true;
    }
    const bool *empty = memchr(filled, false, self->plan.rules.folds);
    if (!empty) return true;
    failure_record(why, FAILURE_INVALID, "too_few_graphs",
                   "This fold has no graph with a \"%.100s\" that passes any filter. Leave it out.",
                   self->data.target);
    failure_prepend_index(why, empty - filled);
    return failure_under_key(why, "folds");
}

/* ---- The rest ---- */

static bool read_protocol(training_request *self, failure *why) {
    const json_t *body = self->query->body, *lists = read_member(body, "folds");
    int64_t folds = 10, inner_folds = 4, repeats = 1, seed = 0;
    unsigned optimistic = false;
    if (json_is_array(lists)) {
        if (!read_listed_folds(self, lists, why)) return failure_under_key(why, "folds");
        /* With fewer inner folds than folds, the inner ones are made of whole lists. */
        if ((folds = (int64_t)json_array_size(lists)) > 2)
            inner_folds = MIN(inner_folds, folds - 1);
    } else if (!read_integer(body, "folds", 2, MOST_FOLDS, &folds, why)) {
        return false;
    }
    if (!read_integer(body, "inner_folds", 2, MOST_INNER_FOLDS, &inner_folds, why) ||
        !read_integer(body, "repeats", 1, MOST_REPEATS, &repeats, why) ||
        !read_integer(body, "seed", 0, INT64_MAX, &seed, why) ||
        !read_choice(body, "protocol", WORDS("nested", "best-of-grid"), &optimistic, why))
        return false;
    self->plan.rules = (protocol){folds, inner_folds, repeats, seed, .nested = !optimistic};
    self->folds_asked = folds;
    return !self->data.listed || repeats == 1 ||
           read_conflict(why, "repeats", "Folds that are listed would be the same in each repeat.");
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
    return read && (!self->data.listed || place_listed_graphs(self, why));
}

static bool read_goal(const json_t *body, evaluation_plan *plan, failure *why) {
    const targets *truth = &plan->truth;
    unsigned by = truth->imbalanced ? METRIC_ROC_AUC : basic_metric(truth), weights = 0;
    if (!read_choice(body, "metric", METRIC_NAMES, &by, why) ||
        !read_choice(body, "class_weight", WORDS("auto", "balanced", "none"), &weights, why))
        return false;
    plan->chooses_by = by;
    plan->weighted = weights ? weights == 1 : truth->imbalanced;
    if (plan->weighted && !truth->class_count)
        return read_conflict(why, "class_weight", "A regression has no classes to weigh.");
    return metric_is_error(by) == !truth->class_count ||
           read_conflict(why, "metric", "\"%s\" is no metric of a %s. Change it, or the \"task\".",
                         METRIC_NAMES[by], truth->class_count ? "classification" : "regression");
}

static bool read_grouping(const json_t *given, grouping *groups, failure *why) {
    const char *name = given ? json_string_value(given) : GROUPING_NAMES[GROUPS_AUTOMATIC];
    for (groups->kind = 0; name && groups->kind < GROUPS_FIELD; groups->kind++)
        if (!strcmp(name, GROUPING_NAMES[groups->kind])) return true;
    return (name && field_named(name, &groups->field) && groups->field.kind == FIELD_META) ||
           read_mismatch(given, "\"auto\", \"scaffold\", \"identical\", \"none\" or \"meta.KEY\"",
                         why);
}

/* Where the request leaves the groups to us, too few of them lower the number of folds. */
static bool make_groups(training_request *self, failure *why) {
    grouping *groups = &self->groups;
    protocol *rules = &self->plan.rules;
    size_t count = self->data.truth.count;
    if (!read_grouping(read_member(self->query->body, "groups"), groups, why))
        return failure_under_key(why, "groups");
    bool is_automatic = groups->kind == GROUPS_AUTOMATIC;
    self->plan.groups = groups;
    if (!grouping_make(groups, self->data.graphs, count, rules->folds, self->query->context, why))
        return false;
    if (groups->lacking == count) {
        failure_record(why, FAILURE_INVALID, "no_groups",
                       "None of the %zu graphs has a \"meta.%.100s\" to group by.", count,
                       groups->field.path);
        return failure_under_key(why, "groups");
    }
    if (self->data.listed || groups->count >= rules->folds) return true;
    if (is_automatic) {
        rules->folds = groups->count;
        return true;
    }
    failure_record(why, FAILURE_INVALID, "too_few_groups",
                   "%u folds need as many groups, and there are %zu. Ask for fewer \"folds\", or "
                   "group the graphs in another way.",
                   rules->folds, groups->count);
    return failure_under_key(why, "groups");
}

bool training_request_open(training_request *self, http_request *request, failure *why) {
    query *asked = self->query = query_receive(
        request,
        WORDS("kernel", "grid", "folds", "groups", "inner_folds", "repeats", "seed", "protocol",
              "filter", "task", "target", "metric", "class_weight", "time_limit"),
        why);
    evaluation_plan *plan = &self->plan;
    plan->features = query_feature_source(asked);
    return asked && search_space_read_kernels(asked, request, &plan->space, why) &&
           read_protocol(self, why) && read_dataset(self, why) &&
           read_goal(asked->body, plan, why) && search_space_complete(asked, plan, why) &&
           evaluation_plan_fits(plan, asked->context, why) && make_groups(self, why);
}

void training_request_close(training_request *self) {
    evaluation_free(&self->outcome);
    search_space_release(&self->plan.space);
    grouping_free(&self->groups);
    names_free(&self->listed.ids);
    buffer_free(&self->listed.folds);
    free(self->listed.of_row);
    for (size_t i = 0; self->has_whole_graphs && i < self->data.truth.count; i++)
        graph_release(self->data.graphs[i]);
    dataset_free(&self->data);
    query_close(self->query);
}
