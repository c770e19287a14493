#include "server/api/query.h"

#include "core/kernels/registry.h"
#include "server/api/jobs.h"
#include "server/json/filter.h"
#include "server/json/kernel.h"
#include "server/service/cache.h"
#include "server/service/catalog.h"

/* Proxies refuse longer headers. */
enum { MOST_HEADER_BYTES = 7000 };

static bool choose_kernel(query *self, failure *why) {
    const json_t *given = read_member(self->body, "kernel");
    if (given)
        return read_kernel(given, true, &self->kernel.spec, why) ||
               failure_under_key(why, "kernel");
    self->kernel.spec =
        self->view.corpus ? spec_copy(&self->view.state.kernel) : spec_defaults(KERNELS[0]);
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
    spec_release(&self->kernel.spec);
    buffer_free(&self->kernel_header);
    context_end(&self->job_context);
    free(self);
}

static bool accepts(const query *self, const graph *subject, failure *why) {
    return kernel_accepts(&self->kernel.spec, subject, &self->service->kernel_limits, why);
}

/* A reference to the graph. If it is a stored one and `named` is not NULL, marks its position
 * there. */
static const graph *follow(query *self, const json_t *reference, bool *named, failure *why) {
    if (json_is_object(reference) || json_is_array(reference))
        return import_graph(reference, &self->reading, self->context, why);
    char scratch[NUMBER_TEXT_SIZE];
    const char *id = json_as_name(reference, scratch);
    const snapshot *stored = self->view.state.graphs;
    place at;
    if (!self->view.corpus)
        read_mismatch(reference, "a graph written out, since this route has no corpus", why);
    else if (!id)
        read_mismatch(reference, "a stored graph's id, or a graph written out", why);
    else if (snapshot_find(stored, id, &at) || failure_no_graph(why, self->view.corpus, id)) {
        if (named) named[snapshot_position(stored, at)] = true;
        return graph_retain(snapshot_graph(stored, at));
    }
    return NULL;
}

static bool names_much_of_corpus(const query *self, const json_t *list) {
    size_t ids = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        ids += !json_is_object(json_array_get(list, i));
    return self->view.corpus && ids > self->view.state.graphs->graph_count / 8;
}

/* Brings these graphs' features into the cache, for this request and the next. */
static bool cache_named(query *self, const bool *named, failure *why) {
    graph_list whole;
    work_context part = context_part(self->context);
    bool cached =
        cache_features(self->service, &self->view, &self->kernel.spec, named, &whole, &part, why);
    graph_list_free(&whole);
    context_end(&part);
    return cached;
}

static bool gather(query *self, const json_t *given, bool is_list, graph_list *gathered,
                   failure *why) {
    size_t count = is_list ? json_array_size(given) : 1;
    bool caches = is_list && names_much_of_corpus(self, given);
    const graph **graphs = ALLOCATE_ZEROED(const graph *, count);
    bool *named = caches ? ALLOCATE_ZEROED(bool, self->view.state.graphs->graph_count) : NULL;
    bool made = (graphs && (named || !caches)) || failure_no_memory(why);
    for (size_t i = 0; made && i < count; i++)
        made =
            context_continue(self->context, why) &&
            (((graphs[i] = follow(self, is_list ? json_array_get(given, i) : given, named, why)) &&
              accepts(self, graphs[i], why)) ||
             (is_list && failure_under_index(why, i)));
    made = made && (!caches || cache_named(self, named, why)) &&
           cache_gather(self->service, &self->view, &self->kernel.spec, graphs, count, gathered,
                        self->context, why);
    for (size_t i = 0; graphs && i < count; i++) graph_release(graphs[i]);
    free(graphs);
    free(named);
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

/* A graph that passes and yet has no features is one that the kernel refused. */
static bool check_accepted(const query *self, const graph_list *whole, const bool *passing,
                           failure *why) {
    for (size_t p = 0; p < whole->part_count; p++) {
        const feature_block *block = whole->parts[p].block;
        for (uint32_t i = 0; block->missing_count && i < block->count; i++)
            if ((!passing || passing[whole->parts[p].start + i]) && !block_has(block, i))
                return accepts(self, block->graphs[i], why);
    }
    return true;
}

static bool apply_filter(query *self, bool **passing, failure *why) {
    const snapshot *graphs = self->view.state.graphs;
    parsed_filter parsed;
    bool applied = read_filter(read_member(self->body, "filter"), &parsed, why) ||
                   failure_under_key(why, "filter");
    if (applied && parsed.filter.count)
        applied = context_reserve(self->context, graphs->graph_count, why) &&
                  ((*passing = ALLOCATE(bool, graphs->graph_count)) || failure_no_memory(why)) &&
                  filter_snapshot(&parsed.filter, graphs, *passing, self->context, why);
    parsed_filter_free(&parsed);
    return applied;
}

bool query_masked(query *self, graph_list *whole, bool **passing, failure *why) {
    *whole = (graph_list){0};
    *passing = NULL;
    if (apply_filter(self, passing, why) &&
        cache_features(self->service, &self->view, &self->kernel.spec, *passing, whole,
                       self->context, why) &&
        check_accepted(self, whole, *passing, why))
        return true;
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
    bool made = graph_list_subset(&whole, passing, filtered, self->context, why);
    graph_list_free(&whole);
    free(passing);
    return made;
}

bool query_resolve(query *self, const graph_list *fit_on, failure *why) {
    return self->view.corpus
               ? resolve_on_corpus(self->service, &self->view, &self->kernel, self->context, why)
               : resolve_on_graphs(fit_on, &self->kernel, self->context, why);
}

bool query_lacks(const query *self, const char *what, bool (*has)(const kernel *), const char *code,
                 failure *why) {
    char others[400] = "";
    for (const kernel *const *each = KERNELS; *each; each++)
        if (has(*each))
            snprintf(strchr(others, '\0'), sizeof others - strlen(others), "%s%s",
                     *others ? ", " : "", (*each)->name);
    failure_record(why, FAILURE_INVALID, code, "%s has no %s. The kernels that have them are: %s.",
                   self->kernel.spec.kernel->name, what, others);
    return failure_under_key(why, "kernel");
}

void query_begin_reply(const query *self, json_writer *out) {
    const kernel_choice *chosen = &self->kernel;
    write_begin_object(out);
    write_key(out, "kernel");
    write_kernel(out, &chosen->spec, chosen->nameable ? CALIBRATIONS_BRIEF : CALIBRATIONS_WHOLE);
    if (chosen->provisional) write_boolean_member(out, "provisional", true);
    if (!chosen->basis.revision) return;
    write_begin_object_member(out, "fitted");
    write_integer_member(out, "revision", (int64_t)chosen->basis.revision);
    write_integer_member(out, "graphs", (int64_t)chosen->basis.graph_count);
    write_end_object(out);
}

static void write_kernel_header(query *self, calibration_detail detail) {
    json_writer written = {0};
    write_kernel(&written, &self->kernel.spec, detail);
    self->kernel_header.size = 0;
    append_as_ascii(&self->kernel_header, buffer_span(&written.text));
    buffer_append(&self->kernel_header, "", 1);
    self->kernel_header.failed |= written.text.failed;
    buffer_free(&written.text);
}

bool query_set_headers(query *self, stream *body, failure *why) {
    write_kernel_header(self, CALIBRATIONS_BRIEF);
    if (self->kernel_header.size > MOST_HEADER_BYTES) write_kernel_header(self, CALIBRATIONS_NAMED);
    body->headers[0].name = "Graphkin-Kernel";
    body->headers[0].value = self->kernel_header.data;
    body->headers[1].name = self->kernel.provisional ? "Graphkin-Provisional" : NULL;
    body->headers[1].value = "true";
    return !self->kernel_header.failed || failure_no_memory(why);
}

bool query_reply(query *self, http_request *request, const char *kind, stream *body, failure *why) {
    if (!self->async) return http_reply_stream(request, body, why);
    job_order order = {kind, http_path_value(request, "corpus"),
                       http_granted(request) == ACCESS_WRITE, body, self->context};
    return reply_with_new_job(request, &order, why);
}
