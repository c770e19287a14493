/* Graphs on their way in: many with POST, one with PUT, or only to see how they are read. */
#include <stdio.h>

#include "server/api/request.h"
#include "server/json/kernel.h"
#include "server/service/writes.h"

typedef struct {
    http_request *request;
    corpus *base; /* NULL if there was none when the request arrived */
    reading_edit reading;
    import_options options;
    import_result read;
    json_writer reply;
} upload;

/* NULL when the option is absent or empty. */
static const char *text_option(const http_request *request, const char *key) {
    const char *value = http_query_value(request, key);
    return value && *value ? value : NULL;
}

/* upload_end must follow, whether this succeeds or not. */
static bool upload_begin(upload *self, http_request *request, failure *why) {
    *self = (upload){request};
    corpus_view view;
    if (request_corpus(request, &view, &(failure){0})) {
        self->base = corpus_retain(view.corpus);
        self->reading.used = view.state.reading;
        corpus_view_release(&view);
    }
    self->reading.sets_node_label = http_query_value(request, "node_label");
    self->reading.sets_edge_label = http_query_value(request, "edge_label");
    self->reading.sets_node_attributes = http_query_value(request, "node_attributes");
    self->reading.sets_edge_weight = http_query_value(request, "edge_weight");
    self->reading.sets_direction = http_query_value(request, "direction");
    if (!request_check_name(request, "corpus", why) ||
        !request_reading(request, &self->reading.used, &self->options, why))
        return false;
    unsigned skip = false;
    if (!request_choice(request, "on_error", WORDS("fail", "skip"), &skip, why)) return false;
    self->options.skip_errors = skip;
    self->options.format = text_option(request, "format");
    self->options.smiles_column = text_option(request, "smiles_column");
    self->options.id_column = text_option(request, "id_column");
    self->options.class_column = text_option(request, "class_column");
    return true;
}

static void upload_end(upload *self) {
    buffer_free(&self->reply.text);
    import_result_free(&self->read);
    corpus_release(self->base);
}

static bool upload_read(upload *self, failure *why) {
    return import_upload(http_body(self->request), &self->options, &self->read,
                         http_context(self->request), why);
}

/* Completes an edit that has its graphs and its reply, and writes it. */
static bool upload_store(upload *self, corpus_edit edit, failure *why) {
    http_request *request = self->request;
    edit.reading = &self->reading;
    edit.conditions = request_preconditions(request);
    edit.base = self->base;
    edit.closure = self;
    return corpus_write(request_service(request), http_path_value(request, "corpus"), &edit,
                        http_context(request), why);
}

static void write_warnings(json_writer *out, const upload *self,
                           const kernel_spec *default_kernel) {
    const import_result *read = &self->read;
    size_t labeled = 0, refused = 0;
    uint32_t flags = 0;
    failure refusal;
    for (size_t i = 0; i < BUFFER_COUNT(&read->graphs, const graph *); i++) {
        const graph *subject = BUFFER_ITEMS(&read->graphs, const graph *)[i];
        flags |= subject->flags;
        labeled +=
            subject->flags & GRAPH_HAS_EDGE_LABELS && !kernel_parts(default_kernel).edge_labels;
        refused += !kernel_accepts(default_kernel, subject,
                                   &request_service(self->request)->kernel_limits, &refusal);
    }
    write_begin_list_member(out, "warnings");
    write_serialized(out, buffer_span(&read->warnings.text));
    write_unused_parts(out, default_kernel, flags);
    if (labeled)
        write_format(out,
                     "The edge labels of %zu graph%s are stored, but the default kernel leaves "
                     "them out. A kernel with edge_labels set to \"native\" uses them.",
                     labeled, labeled == 1 ? "" : "s");
    if (refused)
        write_format(out, "Stored, but too large for the default kernel: %zu graph%s. %s", refused,
                     refused == 1 ? "" : "s", refusal.detail);
    write_end_list(out);
}

static void write_skipped(json_writer *out, const upload *self) {
    const import_result *read = &self->read;
    if (!self->options.skip_errors) return;
    write_integer_member(out, "skipped", (int64_t)read->skipped);
    write_begin_list_member(out, "errors");
    for (size_t i = 0; i < BUFFER_COUNT(&read->failures, failure); i++)
        http_write_problem(out, &BUFFER_ITEMS(&read->failures, failure)[i]);
    write_end_list(out);
}

static bool reply_with_ids(void *closure, const edit_outcome *outcome, failure *why) {
    upload *self = closure;
    const import_result *read = &self->read;
    json_writer *out = &self->reply;
    write_begin_object(out);
    write_integer_member(out, "inserted", (int64_t)outcome->inserted);
    write_integer_member(out, "replaced", (int64_t)outcome->replaced);
    write_integer_member(out, "revision", (int64_t)outcome->after.state.revision);
    write_warnings(out, self, &outcome->after.state.kernel);
    write_skipped(out, self);
    write_begin_list_member(out, "ids");
    for (size_t i = 0; i < BUFFER_COUNT(&read->graphs, const graph *); i++)
        write_string(out, graph_id(BUFFER_ITEMS(&read->graphs, const graph *)[i]));
    write_end_list(out);
    write_end_object(out);
    return reply_tagged(self->request, 200, outcome->tag, out, why);
}

/* Before the write lock is taken, since a claim may wait. */
static bool claim_reply(const upload *self, failure *why) {
    enum { BYTES_AN_ID = 16 }; /* its quotes and comma, or all of an automatic one */
    size_t bytes = self->read.failures.size + self->read.warnings.text.size;
    for (size_t i = 0; i < BUFFER_COUNT(&self->read.graphs, const graph *); i++)
        bytes += BYTES_AN_ID + strlen(graph_id(BUFFER_ITEMS(&self->read.graphs, const graph *)[i]));
    return context_reserve(http_context(self->request), bytes, why);
}

/* Skipping every graph must not leave a new, empty corpus behind. */
static bool check_something_was_read(const upload *self, failure *why) {
    const import_result *read = &self->read;
    if (self->base || read->graphs.size || !read->skipped) return true;
    const failure *first = BUFFER_ITEMS(&read->failures, failure);
    *why = *first;
    snprintf(why->detail, sizeof why->detail,
             "No graph could be read, so no corpus was made. The first fault of %zu: %.540s",
             read->skipped, first->detail);
    return false;
}

bool post_graphs(http_request *request, failure *why) {
    upload self;
    bool stored =
        upload_begin(&self, request, why) && upload_read(&self, why) &&
        check_something_was_read(&self, why) && claim_reply(&self, why) &&
        upload_store(&self,
                     (corpus_edit){.graphs = BUFFER_ITEMS(&self.read.graphs, const graph *),
                                   .graph_count = BUFFER_COUNT(&self.read.graphs, const graph *),
                                   .prepare_reply = reply_with_ids},
                     why);
    upload_end(&self);
    return stored;
}

static bool reply_with_graphs(upload *self, failure *why) {
    const import_result *read = &self->read;
    json_writer *out = &self->reply;
    write_begin_object(out);
    write_begin_list_member(out, "warnings");
    write_serialized(out, buffer_span(&read->warnings.text));
    write_end_list(out);
    write_skipped(out, self);
    write_begin_list_member(out, "graphs");
    for (size_t i = 0; i < BUFFER_COUNT(&read->graphs, const graph *); i++)
        if (!write_graph(self->request, out, BUFFER_ITEMS(&read->graphs, const graph *)[i], why))
            return false;
    write_end_list(out);
    write_end_object(out);
    return reply_json(self->request, 200, out, why);
}

bool post_convert(http_request *request, failure *why) {
    upload self;
    bool replied = upload_begin(&self, request, why) && upload_read(&self, why) &&
                   claim_reply(&self, why) && reply_with_graphs(&self, why);
    upload_end(&self);
    return replied;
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

static bool reply_with_graph(void *closure, const edit_outcome *outcome, failure *why) {
    upload *self = closure;
    return reply_tagged(self->request, outcome->inserted ? 201 : 200, outcome->tag, &self->reply,
                        why);
}

bool put_graph(http_request *request, failure *why) {
    upload self;
    const char *id = http_path_value(request, "id");
    const graph *named = NULL;
    corpus_edit edit = {
        .graphs = &named, .graph_count = 1, .target_id = id, .prepare_reply = reply_with_graph};
    bool begun = upload_begin(&self, request, why);
    self.options.id_is_in_path = true;
    bool stored = begun && upload_read(&self, why) && (named = graph_to_put(&self.read, id, why)) &&
                  context_reserve(http_context(request), named->size, why) &&
                  write_graph(request, &self.reply, named, why) && upload_store(&self, edit, why);
    graph_release(named);
    upload_end(&self);
    return stored;
}
