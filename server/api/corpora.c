#include "server/api/request.h"
#include "server/json/kernel.h"
#include "server/service/catalog.h"
#include "server/service/summary.h"
#include "server/service/writes.h"

static bool describe(buffer *out, const corpus_view *view, work_context *context, failure *why) {
    buffer_append_text(out, "{\"name\":");
    write_string(out, view->corpus->name);
    corpus_write_settings(out, &view->state);
    write_key(out, "revision");
    write_integer(out, (int64_t)view->state.revision);
    bool summarized = summary_write(out, view, context, why);
    buffer_append_text(out, "}");
    return summarized;
}

static bool reply_with_corpus(http_request *request, unsigned status, failure *why) {
    corpus_view view = {0};
    buffer out = {0};
    bool replied = request_corpus(request, &view, why) &&
                   describe(&out, &view, http_context(request), why) &&
                   reply_json(request, status, &out, why);
    buffer_free(&out);
    corpus_view_release(&view);
    return replied;
}

bool get_corpora(http_request *request, failure *why) {
    catalog *all = request_service(request)->catalog;
    buffer out = {0};
    buffer_append_text(&out, "{\"corpora\":[");
    bool described = true;
    for (corpus *each = NULL; (each = catalog_next(all, each));) {
        corpus_view view = corpus_look(each);
        write_comma(&out);
        described = described && describe(&out, &view, http_context(request), why);
        corpus_view_release(&view);
    }
    buffer_append_text(&out, "]}");
    described = described && reply_json(request, 200, &out, why);
    buffer_free(&out);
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
    buffer out = {0};
    write_json_new(&out, json_pack("{ss sb}", "name", name, "deleted", true));
    bool deleted =
        corpus_delete(request_service(request), name, why) && reply_json(request, 200, &out, why);
    buffer_free(&out);
    return deleted;
}
