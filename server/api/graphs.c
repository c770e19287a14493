/* Stored graphs: reading them back, and deleting them. */
#include <inttypes.h>

#include "server/api/selection.h"
#include "server/api/table.h"
#include "server/service/catalog.h"
#include "server/service/writes.h"

enum { DEFAULT_PAGE = 100, MOST_PAGE_BYTES = 16 << 20, PIECE_BYTES = 256 << 10 };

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

static bool write_page(http_request *request, json_writer *out, selection *listed, uint64_t limit,
                       failure *why) {
    /* A page ends early rather than ask for more memory than it could be given. */
    size_t most_bytes = MIN(MOST_PAGE_BYTES, request_service(request)->budget.limit / 8);
    write_begin_object(out);
    write_begin_list_member(out, "graphs");
    for (; selection_graph(listed) && limit && out->text.size < most_bytes; limit--) {
        const graph *whole = selection_whole_graph(listed, why);
        if (!whole || !write_graph(request, out, whole, why) || !selection_advance(listed, why))
            return false;
    }
    write_end_list(out);
    write_key(out, "next_cursor");
    if (selection_graph(listed))
        write_format(out, "%" PRIu64, snapshot_sequence(listed->view.state.graphs, listed->at));
    else
        write_null(out);
    selection_write_warnings(listed, out);
    write_end_object(out);
    return true;
}

/* Graphs as JSON Lines, or as the rows of a table. */
typedef struct {
    stream stream;
    selection listed;
    uint64_t left; /* how many more it may hold */
    table *rows;   /* NULL for JSON Lines */
    json_writer piece;
    bool started;
} graph_stream;

static bool next_graphs(stream *base, span *piece, failure *why) {
    graph_stream *self = (graph_stream *)base;
    buffer *out = &self->piece.text;
    out->size = 0;
    if (self->rows && !self->started) table_write_header(self->rows, out);
    self->started = true;
    for (const graph *next;
         self->left && (next = selection_graph(&self->listed)) && out->size < PIECE_BYTES;) {
        if (self->rows) {
            csv_append_text(out, graph_id(next));
            if (!table_end_row(self->rows, next, out, why)) return false;
        } else {
            if (!(next = selection_whole_graph(&self->listed, why))) return false;
            export_graph(&self->piece, next);
            write_end_document(&self->piece);
        }
        if (out->failed) break;
        if (--self->left && !selection_advance(&self->listed, why)) return false;
    }
    *piece = buffer_span(out);
    return !out->failed || failure_no_memory(why);
}

static void close_graphs(stream *base) {
    graph_stream *self = (graph_stream *)base;
    table_free(self->rows);
    selection_close(&self->listed);
    buffer_free(&self->piece.text);
    free(self);
}

/* The header comes first, so the graphs are read once to find the columns. */
static bool open_table(graph_stream *self, const http_request *request, failure *why) {
    selection *listed = &self->listed;
    place first = listed->at;
    self->stream.content_type = CSV_CONTENT_TYPE;
    self->rows = table_new(WORDS("id"), http_query_value(request, "fields"), listed->context, why);
    if (!self->rows) return false;
    for (uint64_t left = self->left; left && selection_graph(listed);)
        if (!table_add_columns(self->rows, selection_graph(listed), why) ||
            (--left && !selection_advance(listed, why)))
            return false;
    listed->at = first;
    return true;
}

static bool stream_graphs(http_request *request, bool as_table, uint64_t cursor, uint64_t limit,
                          failure *why) {
    graph_stream *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why);
    *self = (graph_stream){{next_graphs, close_graphs, "application/x-ndjson", STREAM_UNKNOWN_SIZE},
                           .left = limit};
    if (selection_open(&self->listed, request, cursor, why) &&
        selection_set_headers(&self->listed, &self->stream, why) &&
        (!as_table || open_table(self, request, why)))
        return reply_untagged_stream(request, &self->stream, why);
    close_graphs(&self->stream);
    return false;
}

bool get_export(http_request *request, failure *why) {
    return stream_graphs(request, false, 0, UINT64_MAX, why);
}

bool get_graphs(http_request *request, failure *why) {
    unsigned as_table = table_is_preferred(request);
    if (!request_choice(request, "format", WORDS("json", "csv"), &as_table, why)) return false;
    /* A table is streamed, so it needs no pages. */
    uint64_t most = as_table ? INT64_MAX : request_service(request)->config->max_batch;
    uint64_t limit = as_table ? most : DEFAULT_PAGE, cursor = 0;
    if (!read_count(request, "limit", 1, most, &limit, why) ||
        !read_count(request, "cursor", 0, (uint64_t)1 << SEQUENCE_BITS, &cursor, why))
        return false;
    http_add_header(request, "Vary", "Accept");
    if (as_table) return stream_graphs(request, true, cursor, limit, why);
    if (http_query_value(request, "fields"))
        return failure_set(why, FAILURE_INVALID, "conflicting_keys",
                           "?fields chooses the columns of a table. Add ?format=csv.");
    selection listed;
    json_writer out = {0};
    bool replied = selection_open(&listed, request, cursor, why) &&
                   write_page(request, &out, &listed, limit, why) &&
                   reply_representation(request, corpus_etag(&listed.view.state), &out, why);
    buffer_free(&out.text);
    selection_close(&listed);
    return replied;
}

bool get_graph(http_request *request, failure *why) {
    const char *id = http_path_value(request, "id");
    corpus_view view;
    if (!request_corpus(request, &view, why)) return false;
    place at;
    const graph *found = NULL;
    json_writer out = {0};
    bool replied =
        (snapshot_find(view.state.graphs, id, &at) || failure_no_graph(why, view.corpus, id)) &&
        (found = paging_read_graph(request_service(request), &view,
                                   snapshot_graph(view.state.graphs, at), http_context(request),
                                   why)) &&
        write_graph(request, &out, found, why) &&
        reply_representation(request, corpus_graph_etag(view.corpus, found), &out, why);
    graph_release(found);
    corpus_view_release(&view);
    return replied;
}

static bool reply_with_removed(void *request, const edit_outcome *outcome, failure *why) {
    json_writer out = {0};
    return write_graph(request, &out, outcome->target, why) && reply_json(request, 200, &out, why);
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
