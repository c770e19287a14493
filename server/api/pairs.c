#include "core/query/pairs.h"
#include "server/api/search.h"
#include "server/api/table.h"

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    stream stream;
    query *query;
    search_scope scope;
    table *columns; /* NULL for JSON */
    pair_walk walk;
    size_t result, hit; /* the next to write, within the walk's stripe */
    size_t considered, solved;
    bool started, ended;
    json_writer piece;
} pair_stream;

static bool write_pair(pair_stream *self, size_t position, const hit *found, failure *why) {
    json_writer *out = &self->piece;
    const graph *a = graph_list_at(&self->scope.whole, position).graph;
    const graph *b = graph_list_at(&self->scope.whole, found->position).graph;
    if (self->columns) {
        csv_append_text(&out->text, graph_id(a));
        buffer_append_text(&out->text, ",");
        csv_append_text(&out->text, graph_id(b));
        csv_append_scores(&out->text, found);
        return table_end_pair_row(self->columns, a, b, &out->text, why);
    }
    write_line_break(out);
    write_begin_object(out);
    write_string_member(out, "a", graph_id(a));
    write_string_member(out, "b", graph_id(b));
    write_hit_scores(out, found);
    write_end_object(out);
    return true;
}

/* Writes what is left of the stripe, as far as the piece has room. */
static bool write_stripe(pair_stream *self, failure *why) {
    for (; self->result < self->walk.count; self->result++, self->hit = 0) {
        const search_result *result = &self->walk.results[self->result];
        for (; self->hit < result->hit_count; self->hit++) {
            if (self->piece.text.size >= PIECE_BYTES) return true;
            if (!write_pair(self, self->walk.positions[self->result], &result->hits[self->hit],
                            why))
                return false;
        }
        self->considered += result->considered;
        self->solved += result->solved;
    }
    return true;
}

static void start(pair_stream *self) {
    if (self->columns) {
        table_write_pair_header(self->columns, &self->piece.text);
    } else {
        query_begin_reply(self->query, &self->piece);
        write_begin_list_member(&self->piece, "pairs");
    }
    pair_walk_open(&self->walk, &self->scope.terms, self->query->context);
    self->started = true;
}

/* Moves to the next stripe if this one is written. */
static bool advance(pair_stream *self, failure *why) {
    json_writer *out = &self->piece;
    if (self->ended || self->result < self->walk.count) return true;
    if (!pair_walk_next(&self->walk, why)) return false;
    self->result = 0;
    self->ended = !self->walk.count;
    if (self->ended && !self->columns) {
        write_end_list(out);
        write_search_counts(out, self->considered, self->solved);
        write_end_object(out);
        write_end_document(out);
    }
    return true;
}

static bool next_piece(stream *base, span *piece, failure *why) {
    pair_stream *self = (pair_stream *)base;
    buffer *out = &self->piece.text;
    out->size = 0;
    if (!self->started) start(self);
    /* An empty piece would end the reply. JSON can send a space, which also tells proxies that we
     * are still here. A table has no such filler, so it goes on until it has a row. */
    do {
        if (!advance(self, why) || !write_stripe(self, why)) return false;
        if (!self->ended && !out->size && !self->columns) buffer_append_text(out, " ");
    } while (!self->ended && !out->size && !out->failed);
    *piece = buffer_span(out);
    return !out->failed || failure_no_memory(why);
}

static void close_pairs(stream *base) {
    pair_stream *self = (pair_stream *)base;
    pair_walk_close(&self->walk);
    table_free(self->columns);
    search_scope_close(&self->scope);
    buffer_free(&self->piece.text);
    query_close(self->query);
    free(self);
}

static bool check_limited(const json_t *body, failure *why) {
    return read_member(body, "k") || read_member(body, "min_value") ||
           read_member(body, "max_distance") ||
           failure_set(why, FAILURE_INVALID, "missing_key",
                       "Give \"min_value\" or \"max_distance\" for all pairs that are at least "
                       "that alike, or \"k\" for each graph's nearest.");
}

/* The header goes out before the pairs are known, so any graph that passes may add a column. */
static bool prepare_table(pair_stream *self, failure *why) {
    const search_scope *scope = &self->scope;
    for (size_t i = 0; i < scope->whole.count; i++)
        if ((!scope->passing || scope->passing[i]) &&
            !table_add_columns(self->columns, graph_list_at(&scope->whole, i).graph, why))
            return false;
    self->stream.content_type = CSV_CONTENT_TYPE;
    return query_set_headers(self->query, &self->stream, why);
}

bool post_pairs(http_request *request, failure *why) {
    pair_stream *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){next_piece, close_pairs, "application/json", STREAM_UNKNOWN_SIZE};
    self->query = query_open(request,
                             WORDS("kernel", "k", "min_value", "max_distance", "filter", "format",
                                   "fields", "time_limit"),
                             why);
    if (self->query && check_limited(self->query->body, why) &&
        table_read(request, self->query->body, WORDS("a", "b", "value", "distance"), &self->columns,
                   self->query->context, why) &&
        search_scope_open(&self->scope, self->query, self->query->view.state.graphs->graph_count,
                          SIZE_MAX, why) &&
        (!self->columns || prepare_table(self, why)))
        return query_reply(self->query, request, "pairs", &self->stream, why);
    close_pairs(&self->stream);
    return false;
}
