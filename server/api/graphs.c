/* Stored graphs: reading them back, and deleting them. */
#include <inttypes.h>

#include "server/api/request.h"
#include "server/service/catalog.h"
#include "server/service/writes.h"

enum { DEFAULT_PAGE = 100, MOST_PAGE_BYTES = 16 << 20, EXPORT_PIECE_BYTES = 256 << 10 };

static bool read_count(const http_request *request, const char *key, uint64_t least, uint64_t most,
                       uint64_t *count, failure *why) {
    const char *text = http_query_value(request, key);
    if (!text || !*text) return true;
    *count = strtoull(text, NULL, 10);
    return (!text[strspn(text, "0123456789")] && *count >= least && *count <= most) ||
           failure_set(why, FAILURE_INVALID, "invalid_value",
                       "Expected ?%s to be a whole number from %" PRIu64 " to %" PRIu64
                       ", but found \"%.100s\".",
                       key, least, most, text);
}

bool get_graphs(http_request *request, failure *why) {
    uint64_t limit = DEFAULT_PAGE, cursor = 0;
    corpus_view view;
    if (!read_count(request, "limit", 1, request_service(request)->config->max_batch, &limit,
                    why) ||
        !read_count(request, "cursor", 0, (uint64_t)1 << SEQUENCE_BITS, &cursor, why) ||
        !request_corpus(request, &view, why))
        return false;
    const snapshot *graphs = view.state.graphs;
    json_writer out = {0};
    write_begin_object(&out);
    write_begin_list_member(&out, "graphs");
    place at = snapshot_seek(graphs, cursor);
    /* A page ends early rather than ask for more memory than it could be given. */
    size_t most_bytes = MIN(MOST_PAGE_BYTES, request_service(request)->budget.limit / 8);
    bool written = true;
    for (; written && snapshot_holds(graphs, at) && limit && out.text.size < most_bytes; limit--) {
        written = write_graph(request, &out, snapshot_graph(graphs, at), why);
        snapshot_advance(graphs, &at);
    }
    write_end_list(&out);
    write_key(&out, "next_cursor");
    if (snapshot_holds(graphs, at))
        write_format(&out, "%" PRIu64, snapshot_sequence(graphs, at));
    else
        write_null(&out);
    write_end_object(&out);
    written = written && reply_representation(request, corpus_etag(&view.state), &out, why);
    buffer_free(&out.text);
    corpus_view_release(&view);
    return written;
}

bool get_graph(http_request *request, failure *why) {
    const char *id = http_path_value(request, "id");
    corpus_view view;
    if (!request_corpus(request, &view, why)) return false;
    place at;
    const graph *found =
        snapshot_find(view.state.graphs, id, &at) ? snapshot_graph(view.state.graphs, at) : NULL;
    json_writer out = {0};
    bool replied = (found || failure_no_graph(why, view.corpus, id)) &&
                   write_graph(request, &out, found, why) &&
                   reply_representation(request, corpus_graph_etag(view.corpus, found), &out, why);
    corpus_view_release(&view);
    return replied;
}

static bool reply_with_removed(void *request, const edit_outcome *outcome, failure *why) {
    json_writer out = {0};
    return write_graph(request, &out, outcome->removed, why) && reply_json(request, 200, &out, why);
}

bool delete_graph(http_request *request, failure *why) {
    corpus_edit edit = {.target_id = http_path_value(request, "id"),
                        .removes_target = true,
                        .conditions = request_preconditions(request),
                        .prepare_reply = reply_with_removed,
                        .closure = request};
    return corpus_write(request_service(request), http_path_value(request, "corpus"), &edit,
                        http_context(request), why);
}

typedef struct {
    stream stream;
    corpus_view view;
    place at;
    json_writer piece;
} export_stream;

static bool export_next(stream *base, span *piece, failure *why) {
    export_stream *self = (export_stream *)base;
    const snapshot *graphs = self->view.state.graphs;
    self->piece.text.size = 0;
    while (snapshot_holds(graphs, self->at) && self->piece.text.size < EXPORT_PIECE_BYTES) {
        export_graph(&self->piece, snapshot_graph(graphs, self->at));
        write_end_document(&self->piece);
        if (self->piece.text.failed) return failure_no_memory(why);
        snapshot_advance(graphs, &self->at);
    }
    *piece = buffer_span(&self->piece.text);
    return true;
}

static void export_close(stream *base) {
    export_stream *self = (export_stream *)base;
    corpus_view_release(&self->view);
    buffer_free(&self->piece.text);
    free(self);
}

bool get_export(http_request *request, failure *why) {
    export_stream *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){export_next, export_close, "application/x-ndjson", STREAM_UNKNOWN_SIZE};
    if (request_corpus(request, &self->view, why))
        return reply_untagged_stream(request, &self->stream, why);
    export_close(&self->stream);
    return false;
}
