#include "core/query/vocabulary.h"
#include "server/api/libsvm.h"
#include "server/api/query.h"

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    stream stream;
    query *query;
    graph_list rows;
    graph_cursor cursor;
    size_t next_row;
    vocabulary vocabulary;
    class_numbers classes;
    buffer piece;
} feature_stream;

static bool write_line(feature_stream *self, graph_entry row, failure *why) {
    if (!vocabulary_read(&self->vocabulary, row.features, why)) return false;
    vocabulary_sort(&self->vocabulary);
    const buffer *vector = &self->vocabulary.vector;
    buffer *out = &self->piece;
    class_numbers_write(out, &self->classes, row.graph);
    for (size_t i = 0; i < BUFFER_COUNT(vector, sparse_entry); i++) {
        sparse_entry entry = BUFFER_ITEMS(vector, sparse_entry)[i];
        buffer_append_text(out, " ");
        append_integer(out, (int64_t)entry.key);
        buffer_append_text(out, ":");
        append_number(out, entry.value);
    }
    buffer_append_text(out, "\n");
    return !out->failed || failure_no_memory(why);
}

static bool next_piece(stream *base, span *piece, failure *why) {
    feature_stream *self = (feature_stream *)base;
    self->piece.size = 0;
    while (self->next_row < self->rows.count && self->piece.size < PIECE_BYTES) {
        graph_entry row;
        if (!graph_cursor_read(&self->cursor, self->next_row++, &row, why) ||
            !write_line(self, row, why))
            return false;
    }
    *piece = buffer_span(&self->piece);
    return true;
}

static void close_features(stream *base) {
    feature_stream *self = (feature_stream *)base;
    vocabulary_free(&self->vocabulary);
    class_numbers_free(&self->classes);
    buffer_free(&self->piece);
    graph_cursor_close(&self->cursor);
    graph_list_free(&self->rows);
    query_close(self->query);
    free(self);
}

static bool gather_rows(feature_stream *self, failure *why) {
    const json_t *body = self->query->body;
    if (!read_member(body, "rows")) return query_filtered(self->query, &self->rows, why);
    if (!read_member(body, "filter")) return query_graphs(self->query, "rows", &self->rows, why);
    return read_not_both("filter", "\"rows\"", why);
}

static bool number_features(void *known, size_t position, graph_entry each, failure *why) {
    (void)position;
    return !each.features.data || vocabulary_read(known, each.features, why);
}

/* Features and classes take their numbers from the whole corpus, so that a training file and a test
 * file agree. */
static bool number_corpus(feature_stream *self, failure *why) {
    query *source = self->query;
    graph_list whole;
    if (!cache_features(source->service, &source->view, &source->kernel.spec, NULL, CACHE_FILL,
                        &whole, source->context, why))
        return false;
    self->vocabulary = (vocabulary){&source->kernel.spec, source->context};
    bool numbered = class_numbers_read_task(source->body, &self->classes, why) &&
                    class_numbers_of(&whole, &self->classes, why) &&
                    class_numbers_extend(&self->rows, &self->classes, why);
    numbered = numbered &&
               (graph_list_equal(&whole, &self->rows) ||
                graph_list_each(&whole, number_features, &self->vocabulary, source->context, why));
    self->cursor = (graph_cursor){&self->rows, source->context};
    graph_list_free(&whole);
    return numbered;
}

static bool has_vectors(const kernel *other) {
    kernel_spec defaults = spec_defaults(other);
    return vocabulary_exists(&defaults);
}

static bool check_kernel(const query *asked, failure *why) {
    return vocabulary_exists(&asked->kernel.spec) ||
           query_lacks(
               asked,
               "feature vectors with these parameters, since its value is not a dot product. "
               "A histogram kernel has them with \"similarity\": \"intersection\" or \"dot\". "
               "The matrix route's \"format\": \"libsvm\" gives any kernel as a precomputed one",
               has_vectors, "no_feature_vectors", why);
}

bool post_features(http_request *request, failure *why) {
    feature_stream *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){next_piece, close_features, "text/x-libsvm", STREAM_UNKNOWN_SIZE};
    self->query = query_open(request, WORDS("kernel", "rows", "filter", "task"), why);
    if (self->query && check_kernel(self->query, why) && gather_rows(self, why) &&
        query_resolve(self->query, NULL, why) && number_corpus(self, why) &&
        query_set_headers(self->query, &self->stream, why))
        return query_reply(self->query, request, "features", &self->stream, why);
    close_features(&self->stream);
    return false;
}
