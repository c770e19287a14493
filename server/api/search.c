#include "server/api/search.h"

#include <math.h>

enum { DEFAULT_K = 10, BATCH_STRIPE = 64 };

static bool read_max_distance(const json_t *body, double *most, failure *why) {
    if (!read_number(body, "max_distance", most, why)) return false;
    if (*most >= 0) return true;
    read_mismatch(read_member(body, "max_distance"), "a distance of at least 0", why);
    return failure_under_key(why, "max_distance");
}

bool search_scope_open(search_scope *self, query *source, size_t default_k, failure *why) {
    int64_t k = 0;
    double min_value = 0, max_distance = INFINITY;
    if (!read_integer(source->body, "k", 1, INT64_MAX, &k, why) ||
        !read_number(source->body, "min_value", &min_value, why) ||
        !read_max_distance(source->body, &max_distance, why) ||
        !query_masked(source, &self->whole, &self->passing, why))
        return false;
    if (isfinite(max_distance)) default_k = SIZE_MAX;
    self->terms =
        (search_terms){&source->kernel.spec,      &self->whole, self->passing,
                       k ? (size_t)k : default_k, BY_VALUE,     {min_value, max_distance}};
    return query_resolve(source, &self->whole, why);
}

void search_scope_close(search_scope *self) {
    graph_list_free(&self->whole);
    free(self->passing);
}

void write_hit_scores(json_writer *out, const hit *found) {
    write_number_member(out, "value", found->value);
    write_number_member(out, "distance", found->distance);
}

void write_search_counts(json_writer *out, size_t considered, size_t solved) {
    write_integer_member(out, "considered", (int64_t)considered);
    write_integer_member(out, "solved", (int64_t)solved);
}

typedef struct {
    query *query;
    const json_t *list; /* the references of a batch, or NULL */
    bool include_self;
    graph_list asked;
    search_scope scope;
    json_writer out;
    size_t considered, solved;
    bool partial;
} searching;

static bool read_queries(searching *self, failure *why) {
    const json_t *body = self->query->body;
    if (!read_boolean(body, "include_self", &self->include_self, why)) return false;
    self->list = read_member(body, "queries");
    if (!self->list) return query_graphs(self->query, "query", &self->asked, why);
    if (!read_member(body, "query")) return query_graphs(self->query, "queries", &self->asked, why);
    return read_not_both("queries", "\"query\"", why);
}

/* A graph that is written out is never a stored one, whatever id it carries. */
static search_query query_at(const searching *self, size_t index) {
    search_query asked = {graph_list_slice(&self->asked, index, 1)};
    const json_t *reference =
        self->list ? json_array_get(self->list, index) : read_member(self->query->body, "query");
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = self->include_self ? NULL : json_as_name(reference, scratch);
    place at;
    if (id && snapshot_find(self->query->view.state.graphs, id, &at)) {
        asked.skip_from = snapshot_position(self->query->view.state.graphs, at);
        asked.skip_to = asked.skip_from + 1;
    }
    return asked;
}

static void write_hits(json_writer *out, const graph_list *whole, const search_result *result) {
    write_begin_list_member(out, "hits");
    for (size_t i = 0; i < result->hit_count; i++) {
        const graph *found = graph_list_at(whole, result->hits[i].position).graph;
        write_begin_object(out);
        write_string_member(out, "id", graph_id(found));
        write_hit_scores(out, &result->hits[i]);
        write_string_member(out, "class", graph_class(found));
        write_key(out, "meta");
        export_meta(out, found);
        write_end_object(out);
    }
    write_end_list(out);
}

/* Only for a kernel that can run out of time. A batch as a whole has no `result`. */
static void write_completeness(searching *self, bool partial, const search_result *result) {
    if (!operations_of(self->scope.terms.spec)->bracket) return;
    write_boolean_member(&self->out, "complete", !partial);
    if (!partial || !result) return;
    write_key(&self->out, "complete_to");
    if (result->complete_to < 0)
        write_null(&self->out);
    else
        write_number(&self->out, result->complete_to);
}

static bool write_result(searching *self, const search_result *result, failure *why) {
    json_writer *out = &self->out;
    size_t before = out->text.size;
    self->considered += result->considered;
    self->solved += result->solved;
    self->partial |= result->partial;
    if (self->list) write_begin_object(out);
    write_completeness(self, result->partial, result);
    write_hits(out, &self->scope.whole, result);
    if (self->list) {
        write_search_counts(out, result->considered, result->solved);
        write_end_object(out);
    }
    return context_reserve(self->query->context, out->text.size - before, why);
}

static bool answer_stripe(searching *self, size_t first, failure *why) {
    search_query queries[BATCH_STRIPE] = {0};
    search_result results[BATCH_STRIPE];
    size_t count = MIN(BATCH_STRIPE, self->asked.count - first);
    for (size_t i = 0; i < count; i++) queries[i] = query_at(self, first + i);
    bool answered =
        search_all(&self->scope.terms, queries, count, results, self->query->context, why);
    for (size_t i = 0; answered && i < count; i++) answered = write_result(self, &results[i], why);
    search_results_free(results, count, self->query->context);
    return answered;
}

static bool answer(searching *self, failure *why) {
    self->scope.terms.partial_results = true;
    query_begin_reply(self->query, &self->out);
    if (self->list) write_begin_list_member(&self->out, "results");
    for (size_t first = 0; first < self->asked.count; first += BATCH_STRIPE)
        if (!answer_stripe(self, first, why)) return false;
    if (self->list) {
        write_end_list(&self->out);
        write_completeness(self, self->partial, NULL);
    }
    write_search_counts(&self->out, self->considered, self->solved);
    write_end_object(&self->out);
    return true;
}

bool post_search(http_request *request, failure *why) {
    searching self = {query_open(request,
                                 WORDS("query", "queries", "kernel", "k", "min_value",
                                       "max_distance", "filter", "include_self", "time_limit"),
                                 why)};
    bool answered = self.query && read_queries(&self, why) &&
                    search_scope_open(&self.scope, self.query, DEFAULT_K, why) &&
                    answer(&self, why) && reply_json(request, 200, &self.out, why);
    buffer_free(&self.out.text);
    search_scope_close(&self.scope);
    graph_list_free(&self.asked);
    query_close(self.query);
    return answered;
}
