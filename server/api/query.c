#include "server/api/query.h"

#include "server/api/jobs.h"
#include "server/json/filter.h"
#include "server/json/kernel.h"
#include "server/service/cache.h"
#include "server/service/catalog.h"

static bool choose_kernel(query *self, failure *why) {
    const json_t *given = read_member(self->body, "kernel");
    if (given)
        return read_kernel(given, &self->kernel.spec, &self->kernel.named, why) ||
               failure_under_key(why, "kernel");
    self->kernel.spec = self->view.corpus ? self->view.state.kernel : kernel_defaults(KERNELS[0]);
    standardizer_retain(self->kernel.spec.standardizer);
    return true;
}

query *query_open(http_request *request, const char *const *known, failure *why) {
    query *self = calloc(1, sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    self->service = request_service(request);
    self->job_context = service_context(self->service);
    unsigned async = false;
    if (request_choice(request, "async", WORDS("false", "true"), &async, why) &&
        (!http_path_value(request, "corpus") || request_corpus(request, &self->view, why)) &&
        request_reading(request, &self->view.state.reading, &self->reading, why) &&
        (self->body = request_object(request, known, why)) && choose_kernel(self, why)) {
        self->async = async;
        self->context = async ? &self->job_context : http_context(request);
        return self;
    }
    query_close(self);
    return NULL;
}

void query_close(query *self) {
    if (!self) return;
    json_decref(self->body);
    corpus_view_release(&self->view);
    standardizer_release(self->kernel.spec.standardizer);
    context_end(&self->job_context);
    free(self);
}

static bool admits(const query *self, const graph *subject, failure *why) {
    return kernel_admits(&self->kernel.spec, subject,
                         self->service->config->max_assignment_vertices, why);
}

/* Leaves references in `item`, also when it fails. */
static bool follow(query *self, const json_t *reference, const feature_key *key, graph_entry *item,
                   failure *why) {
    if (json_is_object(reference) || json_is_array(reference))
        return (item->graph = import_graph(reference, &self->reading, self->context, why)) &&
               admits(self, item->graph, why);
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = json_as_name(reference, scratch);
    if (!self->view.corpus)
        return read_mismatch(reference, "a graph written out, since this route has no corpus", why);
    if (!id) return read_mismatch(reference, "a stored graph's id, or a graph written out", why);
    place at;
    if (!snapshot_find(self->view.state.graphs, id, &at))
        return failure_no_graph(why, self->view.corpus, id);
    item->graph = graph_retain(snapshot_graph(self->view.state.graphs, at));
    return admits(self, item->graph, why) &&
           cache_one(self->service, &self->view, &self->kernel.spec, key, at, &item->features,
                     self->context, why);
}

/* A list that names much of the corpus counts as a use of all its features, which caches them. */
static bool warm_up_for(query *self, const json_t *list, failure *why) {
    size_t ids = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        ids += !json_is_object(json_array_get(list, i));
    if (!self->view.corpus || ids <= self->view.state.graphs->graph_count / 8) return true;
    graph_list whole;
    if (!cache_whole(self->service, &self->view, &self->kernel.spec, &whole, self->context, why))
        return false;
    graph_list_free(&whole);
    return true;
}

static bool gather(query *self, const json_t *given, bool is_list, graph_list *gathered,
                   failure *why) {
    size_t count = is_list ? json_array_size(given) : 1;
    graph_entry *items = ALLOCATE_ZEROED(graph_entry, count);
    if (!items) return failure_no_memory(why);
    feature_key key = kernel_feature_key(&self->kernel.spec);
    bool followed = !is_list || warm_up_for(self, given, why);
    for (size_t i = 0; followed && i < count; i++)
        followed =
            context_continue(self->context, why) &&
            (follow(self, is_list ? json_array_get(given, i) : given, &key, &items[i], why) ||
             (is_list && failure_under_index(why, i)));
    bool made = followed &&
                graph_list_of_items(&self->kernel.spec, items, count, gathered, self->context, why);
    for (size_t i = 0; i < count; i++) {
        graph_release(items[i].graph);
        blob_release(items[i].features);
    }
    free(items);
    return made;
}

bool query_one(query *self, const char *key, graph_list *one, failure *why) {
    json_t *given;
    return read_required(self->body, key, &given, why) &&
           (gather(self, given, false, one, why) || failure_under_key(why, key));
}

bool query_list(query *self, const char *key, graph_list *listed, failure *why) {
    json_t *given;
    if (!read_required(self->body, key, &given, why)) return false;
    bool gathered = json_is_array(given) ? gather(self, given, true, listed, why)
                                         : read_mismatch(given, "a list of ids or graphs", why);
    return gathered || failure_under_key(why, key);
}

bool query_batch(query *self, graph_list *queries, failure *why) {
    size_t count = json_array_size(read_member(self->body, "queries"));
    size_t most = self->service->config->max_batch;
    if (count <= most) return query_list(self, "queries", queries, why);
    failure_record(why, FAILURE_LIMIT, "batch_limit",
                   "The request has %zu queries, and the limit is %zu. Send them in several "
                   "requests, or raise --max-batch.",
                   count, most);
    return failure_under_key(why, "queries");
}

static bool check_admitted(const query *self, const graph_list *whole, const bool *passing,
                           failure *why) {
    for (const graph_list_part *part = whole->parts; part < whole->parts + whole->part_count;
         part++)
        for (uint32_t i = 0; part->block->placeholder && i < part->block->count; i++)
            if ((!passing || passing[part->start + i]) &&
                !admits(self, part->block->graphs[i], why))
                return false;
    return true;
}

bool query_masked(query *self, graph_list *whole, bool **passing, failure *why) {
    parsed_filter parsed;
    *whole = (graph_list){0};
    *passing = NULL;
    bool made =
        (read_filter(read_member(self->body, "filter"), &parsed, why) ||
         failure_under_key(why, "filter")) &&
        cache_whole(self->service, &self->view, &self->kernel.spec, whole, self->context, why);
    if (made && parsed.filter.count)
        made = ((*passing = ALLOCATE(bool, whole->count)) || failure_no_memory(why)) &&
               filter_panel(&parsed.filter, whole, *passing, self->context, why);
    parsed_filter_free(&parsed);
    if (made && check_admitted(self, whole, *passing, why)) return true;
    graph_list_free(whole);
    free(*passing);
    *passing = NULL;
    return false;
}

bool query_filtered(query *self, graph_list *filtered, failure *why) {
    bool *passing;
    if (!query_masked(self, filtered, &passing, why)) return false;
    if (!passing) return true;
    graph_list whole = *filtered;
    bool made = graph_list_subset(&whole, passing, filtered, why);
    graph_list_free(&whole);
    free(passing);
    return made;
}

bool query_resolve(query *self, const graph_list *fit_on, failure *why) {
    if (!self->view.corpus) return calibrations_fit_on(fit_on, &self->kernel, self->context, why);
    return calibrations_resolve(self->service, &self->view, &self->kernel, self->context, why);
}

void query_begin_reply(const query *self, json_writer *out) {
    write_begin_object(out);
    write_key(out, "kernel");
    (self->kernel.nameable ? write_kernel_briefly : write_kernel)(out, &self->kernel.spec);
    if (self->kernel.provisional) write_boolean_member(out, "provisional", true);
}

bool query_reply(query *self, http_request *request, const char *kind, stream *body, failure *why) {
    if (!self->async) return http_reply_stream(request, body, why);
    job_order order = {kind, http_path_value(request, "corpus"),
                       http_granted(request) == ACCESS_WRITE, body, self->context};
    return reply_with_new_job(request, &order, why);
}
