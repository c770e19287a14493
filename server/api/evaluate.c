/* Evaluating, and training, which is an evaluation that also keeps its winner. */
#include <time.h>

#include "server/api/jobs.h"
#include "server/api/training_request.h"
#include "server/json/parse.h"
#include "server/service/calibrations.h"
#include "server/service/models.h"

/* All of the work happens in the first piece, so that a failure is still a proper error. */
typedef struct {
    stream stream;
    training_request training_request;
    json_writer reply;

    /* The rest is for a training. It owns the texts of `edit`, as a job outlives its request. */
    service *owner;
    model_edit edit;
    uint64_t tag;
    etag tag_header;
    json_writer report, summary;
    buffer body;
} training_stream;

static void write_identity(json_writer *out, const training_stream *self, span body) {
    char created[32];
    strftime(created, sizeof created, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    write_string_member(out, "name", self->edit.name);
    write_key(out, "digest");
    write_format(out, "%.*s", MODEL_DIGEST_SIZE, body.data);
    write_string_member(out, "created", created);
    write_integer_member(out, "revision",
                         (int64_t)self->training_request.query->view.state.revision);
    write_integer_member(out, "support_graphs",
                         (int64_t)self->training_request.outcome.support_graphs);
    write_number_member(out, "least_similarity",
                        self->training_request.outcome.winner.least_similarity);
}

/* The report without its long members. */
static bool write_summary(json_writer *out, span report, work_context *context, failure *why) {
    size_t claimed;
    json_t *members = parse_json(report, context, &claimed, why);
    if (!members) return false;
    for (const char *const *key =
             WORDS("grid", "searched", "ranking", "fold_results", "confusion", "curves");
         *key; key++)
        json_object_del(members, *key);
    write_json(out, members);
    json_decref(members);
    context_unreserve(context, claimed);
    return !out->text.failed || failure_no_memory(why);
}

/* Writes all that will be stored. The reply is a copy of the report. */
static bool write_trained(training_stream *self, failure *why) {
    const training_request *learnt = &self->training_request;
    work_context *context = learnt->query->context;
    /* SQLite makes a copy of its own. */
    if (!context_reserve(context, 2 * model_stored_size(&learnt->outcome.winner), why))
        return false;
    write_model(&self->body, &learnt->outcome.winner, &learnt->data.classes);
    if (self->body.failed) return failure_no_memory(why);
    write_begin_object(&self->report);
    write_identity(&self->report, self, buffer_span(&self->body));
    training_request_write_report(&self->report, learnt);
    write_end_object(&self->report);
    if (self->report.text.failed) return failure_no_memory(why);
    write_serialized(&self->reply, buffer_span(&self->report.text));
    return write_summary(&self->summary, buffer_span(&self->report.text), context, why);
}

static bool write_evaluated(training_stream *self, failure *why) {
    enum { PREDICTION_BYTES = 256, PROBABILITY_BYTES = 64 }; /* with room for the buffer to grow */
    const query *asked = self->training_request.query;
    const targets *truth = &self->training_request.plan.truth;
    if (!context_reserve(asked->context,
                         truth->count * (PREDICTION_BYTES + PROBABILITY_BYTES * truth->class_count),
                         why))
        return false;
    write_begin_object(&self->reply);
    training_request_write_report(&self->reply, &self->training_request);
    training_request_write_predictions(&self->reply, &self->training_request);
    write_end_object(&self->reply);
    return calibrations_keep(asked->service, asked->view.corpus,
                             self->training_request.outcome.winner.kernel.specs, why);
}

static bool compute_reply(training_stream *self, failure *why) {
    training_request *learning = &self->training_request;
    if (!evaluate(&learning->plan, &learning->outcome, learning->query->context, why)) return false;
    /* The warnings say what the query's kernel leaves out of the graphs. */
    spec_release(&learning->query->kernel.spec);
    learning->query->kernel.spec = spec_copy(learning->outcome.winner.kernel.specs);
    if (!(learning->plan.trains ? write_trained : write_evaluated)(self, why)) return false;
    write_end_document(&self->reply);
    return !self->reply.text.failed || failure_no_memory(why);
}

static bool store_model(stream *base, job_row success, failure *why) {
    const training_stream *self = (training_stream *)base;
    const query *asked = self->training_request.query;
    model_record record = {self->tag,
                           self->training_request.outcome.winner.kernel.specs,
                           &asked->view.state.reading,
                           buffer_span(&self->summary.text),
                           buffer_span(&self->report.text),
                           buffer_span(&self->body),
                           success};
    return models_put(self->owner, &self->edit, &record, asked->context, why);
}

static bool next_piece(stream *base, span *piece, failure *why) {
    training_stream *self = (training_stream *)base;
    *piece = (span){"", 0};
    if (self->reply.text.size) return true;
    if (!compute_reply(self, why)) return false;
    *piece = buffer_span(&self->reply.text);
    return true;
}

static void close_training(stream *base) {
    training_stream *self = (training_stream *)base;
    if (self->edit.arrival) ticket_return(self->owner);
    free((char *)self->edit.name);
    free((char *)self->edit.conditions.if_match);
    free((char *)self->edit.conditions.if_none_match);
    training_request_close(&self->training_request);
    buffer_free(&self->reply.text);
    buffer_free(&self->report.text);
    buffer_free(&self->summary.text);
    buffer_free(&self->body);
    free(self);
}

static training_stream *training_new(failure *why) {
    training_stream *self = calloc(1, sizeof *self);
    if (self)
        self->stream =
            (stream){next_piece, close_training, "application/json", STREAM_UNKNOWN_SIZE};
    else
        failure_no_memory(why);
    return self;
}

bool post_evaluate(http_request *request, failure *why) {
    training_stream *self = training_new(why);
    if (!self) return false;
    if (training_request_open(&self->training_request, request, why))
        return query_reply(self->training_request.query, request, "evaluate", &self->stream, why);
    close_training(&self->stream);
    return false;
}

static bool copy_text(const char *text, const char **copy, failure *why) {
    return !text || (*copy = strdup(text)) || failure_no_memory(why);
}

static bool open_training(training_stream *self, http_request *request, failure *why) {
    self->owner = request_service(request);
    self->edit.arrival = ticket_take(self->owner);
    self->tag_header = etag_of(self->tag = models_new_tag());
    self->stream.headers[0].name = "ETag";
    self->stream.headers[0].value = self->tag_header.text;
    self->training_request.plan.trains = true;
    preconditions given = request_preconditions(request);
    if (!copy_text(http_path_value(request, "model"), &self->edit.name, why) ||
        !copy_text(given.if_match, &self->edit.conditions.if_match, why) ||
        !copy_text(given.if_none_match, &self->edit.conditions.if_none_match, why) ||
        !training_request_open(&self->training_request, request, why))
        return false;
    self->edit.corpus = self->training_request.query->view.corpus;
    return models_check(self->owner, &self->edit, why);
}

bool put_model(http_request *request, failure *why) {
    training_stream *self = request_check_name(request, "model", why) ? training_new(why) : NULL;
    if (!self) return false;
    bool trained = open_training(self, request, why);
    if (trained && self->training_request.query->async) {
        job_order order = {"train",       http_path_value(request, "corpus"),    true,
                           &self->stream, self->training_request.query->context, store_model};
        return reply_with_new_job(request, &order, why);
    }
    if ((trained = trained && compute_reply(self, why))) {
        http_add_header(request, "ETag", self->tag_header.text);
        trained = http_reply(request, 200, "application/json", &self->reply.text, why) &&
                  store_model(&self->stream, (job_row){0}, why);
    }
    close_training(&self->stream);
    return trained;
}
