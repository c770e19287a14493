/* Models once they are trained. */
#include "server/service/models.h"

#include "server/api/listing.h"
#include "server/api/query.h"
#include "server/service/calibrations.h"

static bool describe_next(http_request *request, char name[static MAX_NAME_BYTES + 1],
                          json_writer *out, failure *why) {
    corpus_view view = {0};
    bool described = request_corpus(request, &view, why) &&
                     models_describe_next(request_service(request), view.corpus, name, out,
                                          http_context(request), why);
    corpus_view_release(&view);
    return described;
}

bool get_models(http_request *request, failure *why) {
    return reply_listing(request, "models", describe_next, why);
}

bool get_model(http_request *request, failure *why) {
    corpus_view view = {0};
    json_writer out = {0};
    etag tag;
    bool replied =
        request_corpus(request, &view, why) &&
        models_describe(request_service(request), view.corpus, http_path_value(request, "model"),
                        &out, &tag, http_context(request), why) &&
        reply_representation(request, tag, &out, why);
    buffer_free(&out.text);
    corpus_view_release(&view);
    return replied;
}

bool delete_model(http_request *request, failure *why) {
    corpus_view view;
    if (!request_corpus(request, &view, why)) return false;
    model_edit edit = {view.corpus, http_path_value(request, "model"),
                       request_preconditions(request), TICKET_NOW};
    bool deleted = reply_deleted(request, edit.name, why) &&
                   models_delete(request_service(request), &edit, http_context(request), why);
    corpus_view_release(&view);
    return deleted;
}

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
    query *asked = query_receive(request, WORDS("queries", "time_limit"), why);
    if (!asked) return false;
    /* The model's reading options and kernel take the place of the corpus's. */
    corpus_state *state = &asked->view.state;
    ready_model *ready =
        models_open(asked->service, asked->view.corpus, http_path_value(request, "model"),
                    &state->reading, asked->context, why);
    if (ready) {
        asked->kernel.spec = spec_copy(&ready->trained.spec);
        asked->kernel.nameable = true;
    }
    graph_list queries = {0};
    json_writer out = {0};
    bool done = ready && query_read(asked, request, why) &&
                query_graphs(asked, "queries", &queries, why) &&
                calibrations_keep(asked->service, asked->view.corpus, &asked->kernel.spec, why) &&
                predict(ready, asked, &queries, &out, why) && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    graph_list_free(&queries);
    ready_model_release(ready);
    query_close(asked);
    return done;
}
