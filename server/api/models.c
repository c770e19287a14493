/* Models once they are trained. */
#include "server/service/models.h"

#include "server/api/query.h"

/* Does something about the corpus's models, and writes the reply. */
typedef bool model_action(service *owner, corpus *subject, const char *name, json_writer *out,
                          failure *why);

static bool act(http_request *request, model_action *action, failure *why) {
    corpus_view view = {0};
    json_writer out = {0};
    bool done = request_corpus(request, &view, why) &&
                action(request_service(request), view.corpus, http_path_value(request, "model"),
                       &out, why) &&
                reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    corpus_view_release(&view);
    return done;
}

static bool list(service *owner, corpus *subject, const char *name, json_writer *out,
                 failure *why) {
    (void)name;
    write_begin_object(out);
    write_key(out, "models");
    bool listed = models_describe_all(owner, subject, out, why);
    write_end_object(out);
    return listed;
}

static bool describe(service *owner, corpus *subject, const char *name, json_writer *out,
                     failure *why) {
    return models_describe(owner, subject, name, out, why);
}

static bool discard(service *owner, corpus *subject, const char *name, json_writer *out,
                    failure *why) {
    write_deleted(out, name);
    return buffer_reserve(&out->text, 1) && !out->text.failed
               ? models_delete(owner, subject, name, why)
               : failure_no_memory(why);
}

bool get_models(http_request *request, failure *why) { return act(request, list, why); }
bool get_model(http_request *request, failure *why) { return act(request, describe, why); }
bool delete_model(http_request *request, failure *why) { return act(request, discard, why); }

static void write_prediction(json_writer *out, const names *classes, const graph *subject,
                             double prediction, const double *scores) {
    write_line_break(out);
    write_begin_object(out);
    write_string_member(out, "id", *graph_id(subject) ? graph_id(subject) : NULL);
    if (!classes->count) {
        write_number_member(out, "value", prediction);
        write_end_object(out);
        return;
    }
    write_string_member(out, "class", names_text(classes, prediction));
    write_begin_object_member(out, "scores");
    for (uint32_t c = 0; c < classes->count; c++)
        write_number_member(out, names_text(classes, c), scores[c]);
    write_end_object(out);
    write_end_object(out);
}

static bool predict(const ready_model *ready, const query *asked, const graph_list *queries,
                    json_writer *out, failure *why) {
    size_t classes = ready->classes.count, count = queries->count;
    if (!context_reserve(asked->context, count * (classes + 1) * 64, why)) return false;
    double *predictions = ALLOCATE(double, (classes + 1) * count);
    if (!predictions) return failure_no_memory(why);
    double *scores = predictions + count;
    bool done = model_predict(&ready->trained, queries, predictions, scores, asked->context, why);
    query_begin_reply(asked, out);
    write_begin_list_member(out, "predictions");
    for (size_t i = 0; done && i < count; i++)
        write_prediction(out, &ready->classes, graph_list_at(queries, i).graph, predictions[i],
                         scores + i * classes);
    write_end_list(out);
    write_end_object(out);
    free(predictions);
    return done;
}

bool post_predict(http_request *request, failure *why) {
    query *asked = query_open(request, WORDS("queries"), why);
    if (!asked) return false;
    ready_model *ready = models_open(asked->service, asked->view.corpus,
                                     http_path_value(request, "model"), asked->context, why);
    if (ready) {
        standardizer_release(asked->kernel.spec.standardizer);
        asked->kernel.spec = ready->trained.spec;
        standardizer_retain(asked->kernel.spec.standardizer);
    }
    graph_list queries = {0};
    json_writer out = {0};
    bool done = ready && query_batch(asked, &queries, why) &&
                predict(ready, asked, &queries, &out, why) && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    graph_list_free(&queries);
    ready_model_release(ready);
    query_close(asked);
    return done;
}
