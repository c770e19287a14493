/* Models once they are trained. */
#include "server/service/models.h"

#include "server/api/listing.h"
#include "server/api/request.h"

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
