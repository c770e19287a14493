#include "core/query/pairs.h"
#include "server/api/search.h"

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    stream stream;
    query *query;
    search_scope scope;
    pair_walk walk;
    size_t result, hit; /* the next to write, within the walk's stripe */
    size_t considered, solved;
    bool started, ended;
    json_writer piece;
} pair_stream;

static void write_pair(pair_stream *self, size_t position, const hit *found) {
    json_writer *out = &self->piece;
    write_line_break(out);
    write_begin_object(out);
    write_string_member(out, "a", graph_id(graph_list_at(&self->scope.whole, position).graph));
    write_string_member(out, "b",
                        graph_id(graph_list_at(&self->scope.whole, found->position).graph));
    write_hit_scores(out, found);
    write_end_object(out);
}

/* Writes what is left of the stripe, as far as the piece has room. */
static void write_stripe(pair_stream *self) {
    for (; self->result < self->walk.count; self->result++, self->hit = 0) {
        const search_result *result = &self->walk.results[self->result];
        for (; self->hit < result->hit_count; self->hit++) {
            if (self->piece.text.size >= PIECE_BYTES) return;
            write_pair(self, self->walk.positions[self->result], &result->hits[self->hit]);
        }
        self->considered += result->considered;
        self->solved += result->solved;
    }
}

static bool next_piece(stream *base, span *piece, failure *why) {
    pair_stream *self = (pair_stream *)base;
    json_writer *out = &self->piece;
    out->text.size = 0;
    if (!self->started) {
        query_begin_reply(self->query, out);
        write_begin_list_member(out, "pairs");
        pair_walk_open(&self->walk, &self->scope.terms, self->query->context);
        self->started = true;
    }
    if (!self->ended && self->result == self->walk.count) {
        if (!pair_walk_next(&self->walk, why)) return false;
        self->result = 0;
        self->ended = !self->walk.count;
        if (self->ended) {
            write_end_list(out);
            write_search_counts(out, self->considered, self->solved);
            write_end_object(out);
            write_end_document(out);
        }
    }
    write_stripe(self);
    /* An empty piece would end the reply. This one also tells proxies that we are still here. */
    if (!self->ended && !out->text.size) buffer_append_text(&out->text, " ");
    *piece = buffer_span(&out->text);
    return !out->text.failed || failure_no_memory(why);
}

static void close_pairs(stream *base) {
    pair_stream *self = (pair_stream *)base;
    pair_walk_close(&self->walk);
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

bool post_pairs(http_request *request, failure *why) {
    pair_stream *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){next_piece, close_pairs, "application/json", STREAM_UNKNOWN_SIZE};
    self->query = query_open(
        request, WORDS("kernel", "k", "min_value", "max_distance", "filter", "time_limit"), why);
    if (self->query && check_limited(self->query->body, why) &&
        search_scope_open(&self->scope, self->query, SIZE_MAX, why))
        return query_reply(self->query, request, "pairs", &self->stream, why);
    close_pairs(&self->stream);
    return false;
}
