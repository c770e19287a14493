/* Fitting a calibration afresh, and reading one back. */
#include "core/interface/fit.h"
#include "server/api/query.h"
#include "server/json/calibration.h"
#include "server/service/calibrations.h"
#include "server/service/writes.h"

typedef struct {
    http_request *request;
    const query *asked;
} calibration_reply;

static bool reply_with_kernel(void *closure, const edit_outcome *outcome, failure *why) {
    const calibration_reply *self = closure;
    json_writer out = {0};
    query_begin_reply(self->asked, &out);
    write_end_object(&out);
    return reply_tagged(self->request, 200, outcome->tag, &out, why);
}

static bool calibrate(http_request *request, query *asked, ticket arrival, failure *why) {
    corpus_fit fit = {0};
    corpus_edit edit = {.fit = &fit,
                        .fits_default = !read_member(asked->body, "kernel"),
                        .arrival = arrival,
                        .conditions = request_preconditions(request),
                        .base = asked->view.corpus,
                        .prepare_reply = reply_with_kernel,
                        .closure = &(calibration_reply){request, asked}};
    bool calibrated =
        resolve_afresh(asked->service, &asked->view, &asked->kernel, &fit, asked->context, why) &&
        corpus_write(asked->service, asked->view.corpus->name, &edit, asked->context, why);
    spec_release(&fit.spec);
    return calibrated;
}

bool post_calibrate(http_request *request, failure *why) {
    /* Before the query reads the default kernel, so that any change to that comes later. */
    ticket arrival = ticket_take(request_service(request));
    query *asked = query_open(request, WORDS("kernel"), why);
    bool calibrated = asked && calibrate(request, asked, arrival, why);
    query_close(asked);
    ticket_return(request_service(request));
    return calibrated;
}

bool get_calibration(http_request *request, failure *why) {
    corpus_view view;
    if (!request_corpus(request, &view, why)) return false;
    const char *given = http_path_value(request, "id");
    uint64_t id;
    kernel_spec fit = {0};
    bool found = (!calibration_id_parse(given, &id) ||
                  calibrations_find(request_service(request), view.corpus, id, NULL, &fit,
                                    http_context(request), why)) &&
                 (fit.kernel || failure_no_calibration(why, FAILURE_NOT_FOUND, given));
    json_writer out = {0};
    if (found) write_calibration(&out, spec_calibration(&fit));
    spec_release(&fit);
    corpus_view_release(&view);
    /* The id is a digest of the contents, so it serves as their tag. */
    return found && reply_representation(request, etag_of(id), &out, why);
}
