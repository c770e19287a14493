#include "server/api/selection.h"

#include "server/json/parse.h"

/* The filter is not in the body, so its pointer moves into the message. */
static bool failure_in_filter(failure *why) {
    failure cause = *why;
    return failure_set(why, cause.kind, cause.code, "In ?filter%s%s: %s",
                       *cause.pointer ? ", at " : "", cause.pointer, cause.detail);
}

/* Only the first page warns, since that may take a look at every graph. */
static bool read_given(selection *self, const char *text, bool warns, failure *why) {
    self->given = parse_json((span){text, strlen(text)}, self->context, &(size_t){0}, why);
    if (!self->given || !read_filter(self->given, &self->filter, why))
        return failure_in_filter(why);
    write_begin_list(&self->warnings);
    if (warns && !write_filter_warnings(&self->warnings, &self->filter.filter,
                                        self->view.state.graphs, self->context, why))
        return false;
    write_end_list(&self->warnings);
    return !self->warnings.text.failed || failure_no_memory(why);
}

static bool seek(selection *self, failure *why) {
    return filter_seek(&self->filter.filter, self->view.state.graphs, &self->at, self->context,
                       why);
}

bool selection_open(selection *self, http_request *request, uint64_t cursor, failure *why) {
    *self = (selection){.context = http_context(request)};
    self->reader = (graph_reader){request_service(request), &self->view, self->context};
    const char *text = http_query_value(request, "filter");
    if (!request_corpus(request, &self->view, why) ||
        (text && !read_given(self, text, !cursor, why)))
        return false;
    self->at = snapshot_seek(self->view.state.graphs, cursor);
    return seek(self, why);
}

void selection_close(selection *self) {
    graph_reader_close(&self->reader);
    corpus_view_release(&self->view);
    parsed_filter_free(&self->filter);
    json_decref(self->given);
    buffer_free(&self->warnings.text);
    buffer_free(&self->warnings_header);
}

const graph *selection_graph(const selection *self) {
    const snapshot *graphs = self->view.state.graphs;
    return snapshot_holds(graphs, self->at) ? snapshot_graph(graphs, self->at) : NULL;
}

const graph *selection_whole_graph(selection *self, failure *why) {
    return graph_reader_read(&self->reader, self->at, why);
}

bool selection_advance(selection *self, failure *why) {
    snapshot_advance(self->view.state.graphs, &self->at);
    return seek(self, why);
}

void selection_write_warnings(const selection *self, json_writer *out) {
    if (!self->given) return;
    write_key(out, "warnings");
    write_serialized(out, buffer_span(&self->warnings.text));
}

bool selection_set_headers(selection *self, stream *body, failure *why) {
    if (!self->given) return true;
    append_as_ascii(&self->warnings_header, buffer_span(&self->warnings.text));
    buffer_append(&self->warnings_header, "", 1);
    body->headers[0] = (stream_header){"Graphkin-Warnings", self->warnings_header.data};
    return !self->warnings_header.failed || failure_no_memory(why);
}
