/* Graphs on their way in: many with POST, or one with PUT. */
#include "server/api/request.h"
#include "server/service/writes.h"

typedef struct {
    service *service;
    const char *name;
    kernel_spec usual; /* the corpus's default kernel, without its standardizer */
    reading_options reading;
    import_options options;
    bool sets_reading;
} upload;

/* An ambiguous edge is a fault in the graph, whereas a graph that is too large for the default
 * kernel can still be compared with another. */
static bool suits_default_kernel(const void *usual, const graph *subject, failure *why) {
    return kernel_admits(usual, subject, UINT32_MAX, why);
}

static bool upload_begin(upload *self, const http_request *request, failure *why) {
    *self = (upload){request_service(request), http_path_value(request, "corpus"),
                     kernel_defaults(KERNELS[0])};
    corpus_view view;
    if (request_corpus(request, &view, why)) {
        self->usual = view.state.kernel;
        self->usual.standardizer = NULL;
        self->reading = view.state.reading;
        corpus_view_release(&view);
    }
    self->sets_reading = http_query_value(request, "node_label") ||
                         http_query_value(request, "edge_label") ||
                         http_query_value(request, "direction");
    if (!request_check_name(request, "corpus", why) ||
        !request_reading(request, &self->reading, &self->options, why))
        return false;
    self->options.accept = suits_default_kernel;
    self->options.closure = &self->usual;
    return true;
}

static bool upload_store(const upload *self, const graph **graphs, size_t count,
                         edit_outcome *outcome, work_context *context, failure *why) {
    corpus_edit edit = {.reading = self->sets_reading ? &self->reading : NULL,
                        .graphs = graphs,
                        .graph_count = count};
    return corpus_write(self->service, self->name, &edit, outcome, context, why);
}

static void write_warnings(json_writer *out, const upload *self, const import_result *read) {
    size_t labeled = 0, refused = 0;
    failure refusal;
    for (size_t i = 0; i < BUFFER_COUNT(&read->graphs, const graph *); i++) {
        const graph *subject = BUFFER_ITEMS(&read->graphs, const graph *)[i];
        labeled += subject->flags & GRAPH_HAS_EDGE_LABELS && !self->usual.options.edge_labels;
        refused += !kernel_admits(&self->usual, subject,
                                  self->service->config->max_assignment_vertices, &refusal);
    }
    write_begin_list_member(out, "warnings");
    write_serialized(out, buffer_span(&read->warnings.text));
    if (labeled)
        write_format(out,
                     "The edge labels of %zu graph%s are stored, but the default kernel leaves "
                     "them out. A kernel with edge_labels set to true uses them.",
                     labeled, labeled == 1 ? "" : "s");
    if (refused)
        write_format(out, "Stored, but too large for the default kernel: %zu graph%s. %s", refused,
                     refused == 1 ? "" : "s", refusal.detail);
    write_end_list(out);
}

static void write_outcome(json_writer *out, const upload *self, const import_result *read,
                          const edit_outcome *outcome) {
    write_begin_object(out);
    write_integer_member(out, "inserted", (int64_t)outcome->inserted);
    write_integer_member(out, "replaced", (int64_t)outcome->replaced);
    write_integer_member(out, "revision", (int64_t)outcome->revision);
    write_warnings(out, self, read);
    if (self->options.skip_errors) {
        write_integer_member(out, "skipped", (int64_t)read->skipped);
        write_begin_list_member(out, "errors");
        for (size_t i = 0; i < BUFFER_COUNT(&read->failures, failure); i++)
            http_write_problem(out, &BUFFER_ITEMS(&read->failures, failure)[i]);
        write_end_list(out);
    }
    write_begin_list_member(out, "ids");
    for (size_t i = 0; i < BUFFER_COUNT(&read->graphs, const graph *); i++)
        write_string(out, graph_id(BUFFER_ITEMS(&read->graphs, const graph *)[i]));
    write_end_list(out);
    write_end_object(out);
}

bool post_graphs(http_request *request, failure *why) {
    upload self;
    unsigned skip = false;
    if (!upload_begin(&self, request, why) ||
        !request_choice(request, "on_error", WORDS("fail", "skip"), &skip, why))
        return false;
    self.options.skip_errors = skip;
    work_context *context = http_context(request);
    import_result read = {0};
    edit_outcome outcome;
    json_writer out = {0};
    bool stored = import_upload(http_body(request), &self.options, &read, context, why) &&
                  upload_store(&self, BUFFER_ITEMS(&read.graphs, const graph *),
                               BUFFER_COUNT(&read.graphs, const graph *), &outcome, context, why);
    if (stored) write_outcome(&out, &self, &read, &outcome);
    import_result_free(&read);
    return stored && reply_json(request, 200, &out, why);
}

/* The body's one graph, under the id in the path. */
static const graph *graph_to_put(const import_result *read, const char *id, failure *why) {
    size_t count = BUFFER_COUNT(&read->graphs, const graph *);
    const graph *given = count == 1 ? *BUFFER_ITEMS(&read->graphs, const graph *) : NULL,
                *named = NULL;
    if (!given) {
        failure_record(why, FAILURE_INVALID, "not_one_graph",
                       "The body holds %zu graphs, and PUT takes one. POST takes many.", count);
    } else if (strlen(id) > MAX_ID_BYTES) {
        failure_record(why, FAILURE_INVALID, "invalid_id", "An id is at most %d bytes.",
                       MAX_ID_BYTES);
    } else if (*graph_id(given) && strcmp(graph_id(given), id) != 0) {
        failure_record(why, FAILURE_INVALID, "id_mismatch",
                       "The body has the id \"%.200s\", but the path has \"%.200s\". Leave the "
                       "body's out, or make them agree.",
                       graph_id(given), id);
        failure_prepend_key(why, "id");
    } else if (!(named = graph_with_id(given, id))) {
        failure_no_memory(why);
    }
    return named;
}

bool put_graph(http_request *request, failure *why) {
    upload self;
    if (!upload_begin(&self, request, why)) return false;
    work_context *context = http_context(request);
    import_result read = {0};
    const graph *named = NULL;
    edit_outcome outcome;
    json_writer out = {0};
    bool stored = import_upload(http_body(request), &self.options, &read, context, why) &&
                  (named = graph_to_put(&read, http_path_value(request, "id"), why)) &&
                  upload_store(&self, &named, 1, &outcome, context, why);
    if (stored) export_graph(&out, named);
    graph_release(named);
    import_result_free(&read);
    return stored && reply_json(request, outcome.inserted ? 201 : 200, &out, why);
}
