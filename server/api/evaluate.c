/* Evaluating, and training, which is an evaluation that also keeps its winner. */
#include <time.h>

#include "server/api/training_request.h"
#include "server/service/models.h"

/* All of the work happens in the first piece, so that a failure is still a proper error. */
typedef struct {
    stream stream;
    training_request training_request;
    json_writer reply;
    char model_name[]; /* empty for an evaluation */
} training_stream;

static void write_identity(json_writer *out, const training_stream *self, span body) {
    char created[32];
    strftime(created, sizeof created, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    write_string_member(out, "name", self->model_name);
    write_key(out, "digest");
    write_format(out, "%.*s", MODEL_DIGEST_SIZE, body.data);
    write_string_member(out, "created", created);
    write_integer_member(out, "revision",
                         (int64_t)self->training_request.query->view.state.revision);
    write_integer_member(out, "support_graphs",
                         (int64_t)self->training_request.outcome.winner.supports.count);
}

static bool keep_model(training_stream *self, failure *why) {
    const training_request *learnt = &self->training_request;
    const query *asked = learnt->query;
    buffer body = {0};
    json_writer *summary = &self->reply;
    write_model(&body, &learnt->outcome.winner, &learnt->classes);
    if (!body.failed) write_identity(summary, self, buffer_span(&body));
    training_request_write_report(summary, learnt);
    write_end_object(summary);
    write_end_document(summary);
    bool kept = body.failed || summary->text.failed
                    ? failure_no_memory(why)
                    : models_put(asked->service, asked->view.corpus, self->model_name,
                                 (span){summary->text.data, summary->text.size - 1},
                                 buffer_span(&body), asked->context, why);
    buffer_free(&body);
    return kept;
}

static bool report(training_stream *self, failure *why) {
    training_request_write_report(&self->reply, &self->training_request);
    training_request_write_predictions(&self->reply, &self->training_request);
    write_end_object(&self->reply);
    write_end_document(&self->reply);
    return !self->reply.text.failed || failure_no_memory(why);
}

static bool next_piece(stream *base, span *piece, failure *why) {
    training_stream *self = (training_stream *)base;
    training_request *learning = &self->training_request;
    *piece = (span){"", 0};
    if (self->reply.text.size) return true;
    write_begin_object(&self->reply);
    if (!evaluate(&learning->plan, &learning->outcome, learning->query->context, why) ||
        !(learning->plan.trains ? keep_model : report)(self, why))
        return false;
    *piece = buffer_span(&self->reply.text);
    return true;
}

static void close_training(stream *base) {
    training_stream *self = (training_stream *)base;
    training_request_close(&self->training_request);
    buffer_free(&self->reply.text);
    free(self);
}

static bool learn(http_request *request, const char *kind, const char *model_name, failure *why) {
    training_stream *self = calloc(1, sizeof *self + strlen(model_name) + 1);
    if (!self) return failure_no_memory(why);
    self->stream = (stream){next_piece, close_training, "application/json", STREAM_UNKNOWN_SIZE};
    memcpy(self->model_name, model_name, strlen(model_name) + 1);
    self->training_request.plan.trains = *model_name;
    if (training_request_open(&self->training_request, request, why))
        return query_reply(self->training_request.query, request, kind, &self->stream, why);
    close_training(&self->stream);
    return false;
}

bool post_evaluate(http_request *request, failure *why) {
    return learn(request, "evaluate", "", why);
}

bool put_model(http_request *request, failure *why) {
    return request_check_name(request, "model", why) &&
           learn(request, "train", http_path_value(request, "model"), why);
}
