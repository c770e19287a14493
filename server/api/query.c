#include "server/api/query.h"

#include "core/kernels/automatic.h"
#include "core/kernels/registry.h"
#include "server/api/jobs.h"
#include "server/json/kernel.h"
#include "server/json/parameter.h"

/* Proxies refuse longer headers. */
enum { MOST_HEADER_BYTES = 7000, MOST_WARNING_BYTES = 2000 };

query *query_receive(http_request *request, const char *const *known, failure *why) {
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
        (self->body = request_object(request, known, why))) {
        self->async = async;
        self->context = async ? &self->job_context : http_context(request);
        if (read_time_limit(self->body, self->service->config, self->context, why)) return self;
    }
    query_close(self);
    return NULL;
}

static bool check_batch_size(const query *self, failure *why) {
    size_t count = json_array_size(read_member(self->body, "queries"));
    size_t most = self->service->config->max_batch;
    if (count <= most) return true;
    failure_record(why, FAILURE_LIMIT, "batch_limit",
                   "The request has %zu queries, and the limit is %zu. Send them in several "
                   "requests, or raise --max-batch.",
                   count, most);
    return failure_under_key(why, "queries");
}

static bool read_named_kernel(query *self, const http_request *request, failure *why) {
    const json_t *given = read_member(self->body, "kernel");
    if (self->kernel.spec.kernel || json_is_auto(given)) return true;
    if (given)
        return request_kernel(request, given, self->view.corpus, &self->kernel, self->context, why);
    if (self->view.corpus && !self->view.state.automatic) {
        self->kernel.spec = spec_copy(&self->view.state.kernel);
        self->kernel.nameable = true;
    }
    return true;
}

/* On a corpus, the request's own graphs change the choice only by being too large for it. */
static void choose_automatic_kernel(query *self) {
    graph_totals totals = self->view.corpus ? self->view.state.graphs->totals : self->named.totals;
    totals.most_vertices = MAX(totals.most_vertices, self->named.totals.most_vertices);
    self->kernel.spec = spec_defaults(automatic_kernel(&totals, &self->service->kernel_limits));
}

static bool names_attributes(const http_request *request) {
    return http_query_value(request, "node_label") || http_query_value(request, "edge_label") ||
           http_query_value(request, "node_attributes") || http_query_value(request, "edge_weight");
}

static bool read_body_filter(query *self, failure *why) {
    if (!read_filter(read_member(self->body, "filter"), &self->filter, why))
        return failure_under_key(why, "filter");
    return write_filter_warnings(&self->filter_warnings, &self->filter.filter,
                                 self->view.state.graphs, self->context, why);
}

bool query_read(query *self, const http_request *request, failure *why) {
    import_options reading;
    if (!request_reading(request, &self->view.state.reading, &reading, why)) return false;
    reading.skip_smiles = !self->shows_smiles;
    if (!read_named_kernel(self, request, why) || !check_batch_size(self, why) ||
        !references_read(&self->named, self->body, &self->view, &reading, names_attributes(request),
                         self->context, why) ||
        !read_body_filter(self, why))
        return false;
    self->graph_flags = self->named.totals.flags;
    if (!self->kernel.spec.kernel) choose_automatic_kernel(self);
    return true;
}

query *query_open(http_request *request, const char *const *known, failure *why) {
    query *self = query_receive(request, known, why);
    if (self && query_read(self, request, why)) return self;
    query_close(self);
    return NULL;
}

void query_close(query *self) {
    if (!self) return;
    json_decref(self->body);
    references_free(&self->named);
    parsed_filter_free(&self->filter);
    buffer_free(&self->filter_warnings.text);
    corpus_view_release(&self->view);
    spec_release(&self->kernel.spec);
    buffer_free(&self->kernel_header);
    buffer_free(&self->warnings_header);
    context_end(&self->job_context);
    free(self);
}

static bool accepts(const query *self, const graph *subject, failure *why) {
    return kernel_accepts(&self->kernel.spec, subject, &self->service->kernel_limits, why);
}

/* A list that names much of the corpus brings those graphs' features into the cache, for this
 * request and the next. */
static bool cache_if_many(query *self, const reference_list *list, failure *why) {
    const snapshot *stored = self->view.state.graphs;
    if (list->stored_count < 2 || list->stored_count <= stored->graph_count / 8) return true;
    bool *named = ALLOCATE_ZEROED(bool, stored->graph_count);
    if (!named) return failure_no_memory(why);
    place at;
    for (size_t i = 0; i < list->count; i++)
        if (snapshot_find(stored, graph_id(list->graphs[i]), &at))
            named[snapshot_position(stored, at)] |= snapshot_graph(stored, at) == list->graphs[i];
    graph_list whole;
    work_context part = context_part(self->context);
    bool cached = cache_features(self->service, &self->view, &self->kernel.spec, named, CACHE_FILL,
                                 &whole, &part, why);
    graph_list_free(&whole);
    context_end(&part);
    free(named);
    return cached;
}

bool query_graphs(query *self, const char *key, graph_list *named, failure *why) {
    json_t *given;
    if (!read_required(self->body, key, &given, why)) return false;
    reference_list *list = references_under(&self->named, key);
    bool made = true;
    for (size_t i = 0; made && i < list->count; i++)
        made =
            accepts(self, list->graphs[i], why) || (list->is_list && failure_under_index(why, i));
    made = made && cache_if_many(self, list, why) &&
           cache_gather(self->service, &self->view, &self->kernel.spec, list->graphs, list->count,
                        named, self->context, why);
    reference_list_free(list);
    return made || failure_under_key(why, key);
}

/* A graph that has features is one that the kernel accepts. */
static bool check_accepted(const query *self, const graph_list *whole, const bool *passing,
                           failure *why) {
    if (kernel_accepts_all(&self->kernel.spec)) return true;
    for (size_t p = 0; p < whole->part_count; p++) {
        const feature_block *block = whole->parts[p].block;
        bool complete = !block_is_paged_out(block) && !block->missing_count;
        for (uint32_t i = 0; !complete && i < block->count; i++)
            if ((!passing || passing[whole->parts[p].start + i]) && !block_has(block, i) &&
                !accepts(self, block->graphs[i], why))
                return false;
    }
    return true;
}

static bool apply_filter(query *self, bool **passing, failure *why) {
    const snapshot *graphs = self->view.state.graphs;
    return !self->filter.filter.count ||
           (context_reserve(self->context, graphs->graph_count, why) &&
            ((*passing = ALLOCATE(bool, graphs->graph_count)) || failure_no_memory(why)) &&
            filter_snapshot(&self->filter.filter, graphs, *passing, self->context, why));
}

bool query_masked(query *self, cache_policy policy, graph_list *whole, bool **passing,
                  failure *why) {
    *whole = (graph_list){0};
    *passing = NULL;
    self->graph_flags |= self->view.state.graphs->totals.flags;
    if (apply_filter(self, passing, why) &&
        cache_features(self->service, &self->view, &self->kernel.spec, *passing, policy, whole,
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
    if (!query_masked(self, CACHE_FILL, filtered, &passing, why)) return false;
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

/* `has` sees a kernel with its defaults. So the list leaves out this kernel, which has just shown
 * otherwise, and if there is a base, the frameworks, which would lack the same over it. */
bool query_lacks(const query *self, const char *what, bool (*has)(const kernel *), const char *code,
                 failure *why) {
    const kernel_spec *spec = &self->kernel.spec;
    kernel_spec base;
    bool has_base = spec_base(spec, &base);
    char others[400] = "";
    for (const kernel *const *each = KERNELS; *each; each++) {
        kernel_spec defaults = spec_defaults(*each), default_base;
        if (has(*each) && strcmp((*each)->name, spec->kernel->name) != 0 &&
            !(has_base && spec_base(&defaults, &default_base)))
            snprintf(strchr(others, '\0'), sizeof others - strlen(others), "%s%s",
                     *others ? ", " : "", (*each)->name);
    }
    failure_record(why, FAILURE_INVALID, code,
                   "%s%s%s has no %s. Other kernels that have them are: %s.", spec->kernel->name,
                   has_base ? " over " : "", has_base ? base.kernel->name : "", what, others);
    return failure_under_key(why, "kernel");
}

void query_write_warnings(const query *self, json_writer *out) {
    write_unused_parts(out, &self->kernel.spec, self->graph_flags);
    write_serialized(out, buffer_span(&self->named.warnings.text));
    write_serialized(out, buffer_span(&self->filter_warnings.text));
}

static void write_warning_list(const query *self, json_writer *out) {
    write_begin_list(out);
    query_write_warnings(self, out);
    write_end_list(out);
}

void query_begin_reply(const query *self, json_writer *out) {
    const kernel_choice *chosen = &self->kernel;
    write_begin_object(out);
    write_key(out, "kernel");
    write_kernel(out, &chosen->spec, chosen->nameable ? CALIBRATIONS_BRIEF : CALIBRATIONS_WHOLE);
    write_key(out, "warnings");
    write_warning_list(self, out);
    if (chosen->provisional) write_boolean_member(out, "provisional", true);
    if (!chosen->basis.revision) return;
    write_begin_object_member(out, "fitted");
    write_integer_member(out, "revision", (int64_t)chosen->basis.revision);
    write_integer_member(out, "graphs", (int64_t)chosen->basis.graph_count);
    write_end_object(out);
}

/* Frees the writer. */
static void move_to_header(json_writer *written, buffer *header) {
    header->size = 0;
    append_as_ascii(header, buffer_span(&written->text));
    buffer_append(header, "", 1);
    header->failed |= written->text.failed;
    buffer_free(&written->text);
}

static void write_kernel_header(query *self, calibration_detail detail) {
    json_writer written = {0};
    write_kernel(&written, &self->kernel.spec, detail);
    move_to_header(&written, &self->kernel_header);
}

static void write_warnings_header(query *self) {
    json_writer whole = {0}, brief = {0};
    write_warning_list(self, &whole);
    move_to_header(&whole, &self->warnings_header);
    if (self->warnings_header.size <= MOST_WARNING_BYTES) return;
    write_begin_list(&brief);
    write_unused_parts(&brief, &self->kernel.spec, self->graph_flags);
    write_serialized(&brief, buffer_span(&self->filter_warnings.text));
    write_string(&brief, "Reading the graphs gave more warnings than a header can hold. A reply in "
                         "JSON lists them.");
    write_end_list(&brief);
    move_to_header(&brief, &self->warnings_header);
}

bool query_set_headers(query *self, stream *body, failure *why) {
    write_kernel_header(self, CALIBRATIONS_BRIEF);
    if (self->kernel_header.size > MOST_HEADER_BYTES) write_kernel_header(self, CALIBRATIONS_NAMED);
    write_warnings_header(self);
    stream_header *next = body->headers;
    *next++ = (stream_header){"Graphkin-Kernel", self->kernel_header.data};
    *next++ = (stream_header){"Graphkin-Warnings", self->warnings_header.data};
    if (self->kernel.provisional) *next = (stream_header){"Graphkin-Provisional", "true"};
    return !(self->kernel_header.failed || self->warnings_header.failed) || failure_no_memory(why);
}

bool query_reply(query *self, http_request *request, const char *kind, stream *body, failure *why) {
    body->may_fail_late |= operations_of(&self->kernel.spec)->bracket != NULL;
    if (!self->async) return http_reply_stream(request, body, why);
    job_order order = {kind, http_path_value(request, "corpus"),
                       http_granted(request) == ACCESS_WRITE, body, self->context};
    return reply_with_new_job(request, &order, why);
}
