/* Applies a model to the graphs that a request names, or to the corpus's own. */
#include "server/api/learning.h"
#include "server/api/table.h"
#include "server/service/calibrations.h"
#include "server/service/models.h"
#include "server/service/paging.h"

enum { DEFAULT_NEIGHBOURS = 3, MOST_NEIGHBOURS = 100, PIECE_BYTES = 64 << 10 };

/* Graphs are read and predicted a block at a time, so that a corpus of any size takes little
 * memory. Starts as {0}. */
typedef struct {
    work_context context;
    size_t count;
    const graph *graphs[BLOCK_CAPACITY];
    term_lists features;
    predictor predictor;
} batch;

typedef struct {
    stream stream;
    query *query;
    ready_model *ready;
    graph_list graphs; /* under the first term */
    int64_t neighbours;
    table *columns; /* NULL for JSON */

    size_t position;
    batch batch;
    bool started, ended;
    json_writer piece;
} prediction_stream;

static void write_neighbours(json_writer *out, const prediction_stream *self) {
    const model *trained = &self->ready->trained;
    const names *classes = &self->ready->classes;
    const buffer *hits = &self->batch.predictor.neighbours.hits;
    write_begin_list_member(out, "neighbours");
    for (size_t i = 0; i < MIN(BUFFER_COUNT(hits, hit), (size_t)self->neighbours); i++) {
        const hit *each = BUFFER_ITEMS(hits, hit) + i;
        if (each->value == 0) break;
        write_begin_object(out);
        write_string_member(out, "id",
                            graph_id(term_lists_graph(&trained->graphs, each->position)));
        write_number_member(out, "similarity", each->value);
        write_target_member(out, classes->count ? "class" : "value", classes,
                            trained->truth.values[each->position]);
        write_end_object(out);
    }
    write_end_list(out);
}

static void write_prediction(json_writer *out, const prediction_stream *self,
                             const graph *subject) {
    const names *classes = &self->ready->classes;
    const class_score *verdict = self->batch.predictor.verdict;
    write_line_break(out);
    write_begin_object(out);
    write_string_member(out, "id", *graph_id(subject) ? graph_id(subject) : NULL);
    write_target_member(out, classes->count ? "class" : "value", classes,
                        verdict_prediction(verdict, classes->count));
    if (classes->count) write_scores_member(out, classes, verdict);
    if (model_knows_graphs(&self->ready->trained)) {
        if (classes->count) write_probabilities_member(out, classes, verdict);
        write_boolean_member(out, "outside_domain", self->batch.predictor.outside_domain);
        write_neighbours(out, self);
    }
    write_end_object(out);
}

/* The cells that read_table names. */
static void append_cells(buffer *out, const prediction_stream *self, const graph *subject) {
    const model *trained = &self->ready->trained;
    const names *classes = &self->ready->classes;
    const class_score *verdict = self->batch.predictor.verdict;
    double predicted = verdict_prediction(verdict, classes->count);
    csv_append_text(out, graph_id(subject));
    buffer_append_text(out, ",");
    if (classes->count)
        csv_append_text(out, names_text(classes, predicted));
    else
        append_number(out, predicted);
    for (size_t c = 0; c < classes->count; c++) {
        buffer_append_text(out, ",");
        append_number(out, model_knows_graphs(trained) ? verdict[c].confidence : verdict[c].score);
    }
    if (!model_knows_graphs(trained)) return;
    const hit *nearest = BUFFER_ITEMS(&self->batch.predictor.neighbours.hits, hit);
    buffer_append_text(out, self->batch.predictor.outside_domain ? ",true," : ",false,");
    if (nearest->value > 0)
        csv_append_text(out, graph_id(term_lists_graph(&trained->graphs, nearest->position)));
    buffer_append_text(out, ",");
    append_number(out, nearest->value);
}

static bool read_table(prediction_stream *self, const http_request *request, failure *why) {
    const names *classes = &self->ready->classes;
    bool knows_graphs = model_knows_graphs(&self->ready->trained);
    buffer texts = {0}, leading = {0};
    for (uint32_t c = 0; c < classes->count; c++)
        buffer_format(&texts, "%s.%s%c", knows_graphs ? "probability" : "score",
                      names_text(classes, c), '\0');
    buffer_append(&leading, WORDS("id", "predicted"), 2 * sizeof(char *));
    for (size_t at = 0; at < texts.size; at += strlen(texts.data + at) + 1)
        BUFFER_PUSH(&leading, const char *, texts.data + at);
    if (knows_graphs)
        buffer_append(&leading, WORDS("outside_domain", "neighbour", "similarity"),
                      3 * sizeof(char *));
    BUFFER_PUSH(&leading, const char *, NULL);
    bool read = (!(texts.failed || leading.failed) || failure_no_memory(why)) &&
                table_read(request, self->query->body, BUFFER_ITEMS(&leading, const char *),
                           &self->columns, self->query->context, why);
    buffer_free(&texts);
    buffer_free(&leading);
    return read;
}

static void close_batch(batch *self) {
    predictor_close(&self->predictor);
    term_lists_free(&self->features);
    for (size_t i = 0; i < self->count; i++) graph_release(self->graphs[i]);
    context_end(&self->context);
    memset(self, 0, sizeof *self);
}

static bool next_batch(prediction_stream *self, failure *why) {
    const model *trained = &self->ready->trained;
    query *asked = self->query;
    batch *next = &self->batch;
    close_batch(next);
    next->context = context_part(asked->context);
    size_t count = graph_list_slice(&self->graphs, self->position, BLOCK_CAPACITY).count;
    size_t positions[BLOCK_CAPACITY];
    for (size_t i = 0; i < count; i++)
        next->graphs[i] = graph_list_at(&self->graphs, positions[i] = self->position + i).graph;
    if (!paging_read_graphs(asked->service, &asked->view, next->graphs, count, &next->context, why))
        return false;
    next->count = count;
    return graph_list_select(&self->graphs, positions, count, next->features.of_term,
                             &next->context, why) &&
           term_lists_gather(&next->features, &trained->kernel, query_feature_source(asked),
                             next->graphs, count, &next->context, why) &&
           predictor_open(&next->predictor, trained, next->graphs, &next->features,
                          self->neighbours, &next->context, why);
}

static void start(prediction_stream *self) {
    self->started = true;
    self->query->context->steps_planned += self->graphs.count;
    if (self->columns) {
        table_write_header(self->columns, &self->piece.text);
        return;
    }
    query_begin_reply(self->query, &self->piece);
    write_second_term(&self->piece, &self->ready->trained.kernel);
    write_begin_list_member(&self->piece, "predictions");
}

static bool write_next(prediction_stream *self, failure *why) {
    json_writer *out = &self->piece;
    if ((self->ended = self->position == self->graphs.count)) {
        if (self->columns) return true;
        write_end_list(out);
        write_end_object(out);
        write_end_document(out);
        return true;
    }
    predictor *current = &self->batch.predictor;
    if ((current->values.next_row == self->batch.count && !next_batch(self, why)) ||
        !predictor_next(current, why))
        return false;
    const graph *subject = graph_list_at(&self->graphs, self->position++).graph;
    self->query->context->steps_done++;
    if (!self->columns) return write_prediction(out, self, subject), true;
    append_cells(&out->text, self, subject);
    return table_end_row(self->columns, subject, &out->text, why);
}

static bool next_piece(stream *base, span *piece, failure *why) {
    prediction_stream *self = (prediction_stream *)base;
    buffer *out = &self->piece.text;
    out->size = 0;
    if (!self->started) start(self);
    while (!self->ended && out->size < PIECE_BYTES && !out->failed)
        if (!write_next(self, why)) return false;
    *piece = buffer_span(out);
    return !out->failed || failure_no_memory(why);
}

static void close_predictions(stream *base) {
    prediction_stream *self = (prediction_stream *)base;
    close_batch(&self->batch);
    graph_list_free(&self->graphs);
    table_free(self->columns);
    buffer_free(&self->piece.text);
    ready_model_release(self->ready);
    query_close(self->query);
    free(self);
}

/* The model's reading options and first kernel take the place of the corpus's. */
static bool open_model(prediction_stream *self, const http_request *request, failure *why) {
    query *asked = self->query;
    if (!(self->ready =
              models_open(asked->service, asked->view.corpus, http_path_value(request, "model"),
                          &asked->view.state.reading, asked->context, why)))
        return false;
    asked->kernel.spec = spec_copy(self->ready->trained.kernel.specs);
    asked->kernel.nameable = true;
    asked->shows_smiles = true;
    return query_read(asked, request, why);
}

static bool list_graphs(prediction_stream *self, failure *why) {
    const kernel_sum *sum = &self->ready->trained.kernel;
    query *asked = self->query;
    bool are_named = read_member(asked->body, "queries");
    if (are_named && read_member(asked->body, "filter"))
        return read_not_both("queries", "\"filter\"", why);
    bool listed = are_named ? query_graphs(asked, "queries", &self->graphs, why)
                            : query_filtered(asked, &self->graphs, why);
    for (size_t i = 0; listed && sum->count > 1 && i < self->graphs.count; i++)
        listed = kernel_accepts(&sum->specs[1], graph_list_at(&self->graphs, i).graph,
                                &asked->service->kernel_limits, why);
    return listed;
}

static bool prepare_table(prediction_stream *self, failure *why) {
    for (size_t i = 0; i < self->graphs.count; i++)
        if (!table_add_columns(self->columns, graph_list_at(&self->graphs, i).graph, why))
            return false;
    self->stream.content_type = CSV_CONTENT_TYPE;
    return query_set_headers(self->query, &self->stream, why);
}

bool post_predict(http_request *request, failure *why) {
    prediction_stream *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why);
    *self = (prediction_stream){
        {next_piece, close_predictions, "application/json", STREAM_UNKNOWN_SIZE},
        .neighbours = DEFAULT_NEIGHBOURS};
    query *asked = self->query = query_receive(
        request, WORDS("queries", "filter", "neighbours", "format", "fields", "time_limit"), why);
    if (asked && open_model(self, request, why) &&
        read_integer(asked->body, "neighbours", 0, MOST_NEIGHBOURS, &self->neighbours, why) &&
        read_table(self, request, why) && list_graphs(self, why) &&
        calibrations_keep(asked->service, asked->view.corpus, &asked->kernel.spec, why) &&
        (!self->columns || prepare_table(self, why))) {
        const kernel_sum *sum = &self->ready->trained.kernel;
        self->stream.may_fail_late = operations_of(&sum->specs[sum->count - 1])->bracket;
        return query_reply(asked, request, "predict", &self->stream, why);
    }
    close_predictions(&self->stream);
    return false;
}
