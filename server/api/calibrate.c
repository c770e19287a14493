#include "server/api/query.h"
#include "server/service/writes.h"

static void make_automatic(kernel_spec *spec) {
    memset(spec->sigma, 0, sizeof spec->sigma);
    standardizer_release(spec->standardizer);
    spec->standardizer = NULL;
}

/* A default kernel with numbers of its own would never look at the new fit. */
static bool unpin_default(query *self, failure *why) {
    kernel_spec *usual = &self->view.state.kernel;
    if (read_member(self->body, "kernel") || (usual->sigma[0] == 0 && !usual->standardizer))
        return true;
    make_automatic(usual);
    return corpus_write(self->service, self->view.corpus->name, &(corpus_edit){.kernel = usual},
                        &(edit_outcome){0}, self->context, why);
}

static bool calibrate(query *self, failure *why) {
    const kernel *chosen = self->kernel.spec.kernel;
    if (!(chosen->takes & TAKES_SIGMA)) {
        failure_record(why, FAILURE_INVALID, "nothing_to_calibrate",
                       "The kernel %s takes nothing from the corpus, so it has no calibration.",
                       chosen->name);
        return failure_under_key(why, "kernel");
    }
    make_automatic(&self->kernel.spec);
    return calibrations_refit(self->service, &self->view, &self->kernel, self->context, why) &&
           unpin_default(self, why);
}

bool post_calibrate(http_request *request, failure *why) {
    query *self = query_open(request, WORDS("kernel"), why);
    bool calibrated = self && calibrate(self, why);
    if (calibrated) {
        json_writer out = {0};
        query_begin_reply(self, &out);
        write_end_object(&out);
        calibrated = reply_json(request, 200, &out, why);
    }
    query_close(self);
    return calibrated;
}
