/* A corpus's calibrations. Each kernel's is fitted at first use and stored, and then changes only
 * on request, so that a training matrix and later rows agree. Every call is thread-safe. */
#pragma once

#include "core/corpus/graph_list.h"
#include "server/json/calibration.h"
#include "server/service/corpus.h"
#include "server/service/service.h"
#include "store/store.h"

/* A kernel on its way to being resolved. Whoever holds it releases `spec.standardizer`. */
typedef struct {
    kernel_spec spec;
    calibration_id named; /* the standardizer that the request asked for by id, or empty */
    bool provisional;     /* the fit is not stored, so a later request may get another */
} kernel_choice;

/* Fills in an automatic sigma and a missing standardizer from the corpus. */
bool calibrations_resolve(service *owner, const corpus_view *view, kernel_choice *choice,
                          work_context *context, failure *why);

/* The same from a fresh fit, which becomes the one in use. */
bool calibrations_refit(service *owner, const corpus_view *view, kernel_choice *choice,
                        work_context *context, failure *why);

/* The same from a fit on these graphs, which is not kept. */
bool calibrations_fit_on(const graph_list *graphs, kernel_choice *choice, work_context *context,
                         failure *why);

/* Stores the first fits that their queries could not. */
bool calibrations_save(service *owner, corpus *subject, failure *why);

bool calibrations_load(store *source, corpus *loaded, failure *why);
