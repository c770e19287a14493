#include <stdio.h>

#include "server/api/listing.h"
#include "server/json/kernel.h"
#include "server/json/parameter.h"
#include "server/service/catalog.h"
#include "server/service/resolve.h"
#include "server/service/summary.h"
#include "server/service/writes.h"

static bool describe(json_writer *out, const corpus_view *view, http_request *request,
                     failure *why) {
    work_context *context = http_context(request);
    size_t before = out->text.size;
    write_begin_object(out);
    write_string_member(out, "name", view->corpus->name);
    write_key(out, "kernel");
    write_kernel(out, &view->state.kernel, CALIBRATIONS_BRIEF);
    write_boolean_member(out, "automatic", view->state.automatic);
    reading_options_write(out, &view->state.reading);
    write_integer_member(out, "revision", (int64_t)view->state.revision);
    bool summarized = summary_write(out, request_service(request), view, context, why);
    write_end_object(out);
    return summarized && context_reserve(context, out->text.size - before, why);
}

static bool describe_next(http_request *request, char name[static MAX_NAME_BYTES + 1],
                          json_writer *out, failure *why) {
    catalog *all = request_service(request)->catalog;
    corpus *next = catalog_after(all, name);
    while (next && !http_key_covers(request, next->name)) next = catalog_next(all, next);
    snprintf(name, MAX_NAME_BYTES + 1, "%s", next ? next->name : "");
    if (!next) return true;
    corpus_view view = corpus_look(next);
    bool described = describe(out, &view, request, why);
    corpus_view_release(&view);
    corpus_release(next);
    return described;
}

bool get_corpora(http_request *request, failure *why) {
    return reply_listing(request, "corpora", describe_next, why);
}

bool get_corpus(http_request *request, failure *why) {
    corpus_view view = {0};
    json_writer out = {0};
    bool replied = request_corpus(request, &view, why) && describe(&out, &view, request, why) &&
                   reply_representation(request, corpus_etag(&view.state), &out, why);
    buffer_free(&out.text);
    corpus_view_release(&view);
    return replied;
}

static bool reply_with_corpus(void *request, const edit_outcome *outcome, failure *why) {
    json_writer out = {0};
    bool replied = describe(&out, &outcome->after, request, why) &&
                   reply_tagged(request, outcome->created ? 201 : 200, outcome->tag, &out, why);
    buffer_free(&out.text);
    return replied;
}

static bool read_default_kernel(http_request *request, const json_t *given, corpus *existing,
                                kernel_choice *chosen, failure *why) {
    return request_kernel(request, given, existing, chosen, http_context(request), why) &&
           resolve_check_named(chosen, why);
}

/* The reply needs the summary. Making it first keeps that work outside the write lock. */
static bool warm_summary(const corpus_view *view, http_request *request, failure *why) {
    json_writer unused = {0};
    bool made = !view->corpus ||
                summary_write(&unused, request_service(request), view, http_context(request), why);
    buffer_free(&unused.text);
    return made;
}

bool put_corpus(http_request *request, failure *why) {
    json_t *body = request_object(request, WORDS("kernel"), why);
    if (!body) return false;
    const json_t *given = read_member(body, "kernel");
    corpus_view view = {0};
    request_corpus(request, &view, &(failure){0});
    kernel_choice chosen = {0};
    corpus_edit edit = {.kernel = given ? &chosen.spec : NULL,
                        .conditions = request_preconditions(request),
                        .prepare_reply = reply_with_corpus,
                        .closure = request};
    bool written = request_check_name(request, "corpus", why) &&
                   (!given || json_is_auto(given) ||
                    read_default_kernel(request, given, view.corpus, &chosen, why)) &&
                   warm_summary(&view, request, why) &&
                   corpus_write(request_service(request), http_path_value(request, "corpus"), &edit,
                                http_context(request), why);
    spec_release(&chosen.spec);
    corpus_view_release(&view);
    json_decref(body);
    return written;
}

bool delete_corpus(http_request *request, failure *why) {
    const char *name = http_path_value(request, "corpus");
    preconditions conditions = request_preconditions(request);
    return reply_deleted(request, name, why) &&
           corpus_delete(request_service(request), name, &conditions, http_context(request), why);
}
