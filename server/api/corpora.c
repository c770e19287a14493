#include "server/api/request.h"
#include "server/json/kernel.h"
#include "server/service/catalog.h"
#include "server/service/summary.h"
#include "server/service/writes.h"

static bool describe(json_writer *out, const corpus_view *view, work_context *context,
                     failure *why) {
    write_begin_object(out);
    write_string_member(out, "name", view->corpus->name);
    corpus_write_settings(out, &view->state);
    write_integer_member(out, "revision", (int64_t)view->state.revision);
    bool summarized = summary_write(out, view, context, why);
    write_end_object(out);
    return summarized;
}

static bool reply_with_corpus(http_request *request, unsigned status, failure *why) {
    corpus_view view = {0};
    json_writer out = {0};
    bool replied = request_corpus(request, &view, why) &&
                   describe(&out, &view, http_context(request), why) &&
                   reply_json(request, status, &out, why);
    buffer_free(&out.text);
    corpus_view_release(&view);
    return replied;
}

bool get_corpora(http_request *request, failure *why) {
    catalog *all = request_service(request)->catalog;
    json_writer out = {0};
    write_begin_object(&out);
    write_begin_list_member(&out, "corpora");
    bool described = true;
    for (corpus *each = NULL; (each = catalog_next(all, each));) {
        corpus_view view = corpus_look(each);
        described = described && describe(&out, &view, http_context(request), why);
        corpus_view_release(&view);
    }
    write_end_list(&out);
    write_end_object(&out);
    described = described && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    return described;
}

bool get_corpus(http_request *request, failure *why) {
    return reply_with_corpus(request, 200, why);
}

bool put_corpus(http_request *request, failure *why) {
    json_t *body = request_object(request, WORDS("kernel"), why);
    if (!body) return false;
    const json_t *given = read_member(body, "kernel");
    kernel_spec usual = {0};
    edit_outcome outcome;
    bool written =
        request_check_name(request, "corpus", why) &&
        (!given || read_kernel(given, &usual, NULL, why) || failure_under_key(why, "kernel")) &&
        corpus_write(request_service(request), http_path_value(request, "corpus"),
                     &(corpus_edit){.kernel = given ? &usual : NULL}, &outcome,
                     http_context(request), why);
    standardizer_release(usual.standardizer);
    json_decref(body);
    return written && reply_with_corpus(request, outcome.created ? 201 : 200, why);
}

bool delete_corpus(http_request *request, failure *why) {
    const char *name = http_path_value(request, "corpus");
    json_writer out = {0};
    write_deleted(&out, name);
    bool deleted =
        corpus_delete(request_service(request), name, why) && reply_json(request, 200, &out, why);
    buffer_free(&out.text);
    return deleted;
}
