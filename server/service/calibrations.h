/* A corpus's calibrations. Each kernel's is fitted at first use and stored, and then changes only
 * on request, so that a training matrix and later rows agree.
 *
 * Only those in use are held in memory. Old ones, and the provisional fits of a small corpus, stay
 * in the database for requests that name their ids, up to KEPT_CALIBRATION_BYTES a corpus. Every
 * call is thread-safe. */
#pragma once

#include "core/corpus/graph_list.h"
#include "server/json/calibration.h"
#include "server/service/corpus.h"
#include "server/service/service.h"
#include "store/store.h"

enum { KEPT_CALIBRATION_BYTES = 16 << 20 };

/* A kernel on its way to being resolved. Whoever holds it releases `spec.standardizer`. */
typedef struct {
    kernel_spec spec;
    calibration_id named; /* the standardizer that the request asked for by id, or empty */
    bool provisional;     /* a later request may get another fit */
    bool nameable;        /* the corpus keeps the standardizer, so a reply may give its id alone */
} kernel_choice;

/* Fills in an automatic sigma and a missing standardizer from the corpus. */
bool calibrations_resolve(service *owner, const corpus_view *view, kernel_choice *choice,
                          work_context *context, failure *why);

/* The same from a fit on these graphs, which is not kept. */
bool calibrations_fit_on(const graph_list *graphs, kernel_choice *choice, work_context *context,
                         failure *why);

/* Gives a reference to the standardizer that has this id and was fitted for this kernel, or for any
 * if `spec` is NULL. Fails with 404 if the corpus has none. */
const standardizer *calibrations_find(service *owner, corpus *subject, const kernel_spec *spec,
                                      calibration_id id, work_context *context, failure *why);

/* Keeps the kernel's standardizer, if it has one, so that a reply may name it. */
bool calibrations_keep(service *owner, corpus *subject, const kernel_spec *spec, failure *why);

/* A fit that is not in use, and only borrows the kernel's standardizer. */
corpus_fit fit_holding(const kernel_spec *spec);

/* Empty if it has no standardizer. */
calibration_id kernel_calibration_id(const kernel_spec *spec);

/* Fits `choice` afresh on the corpus, without storing anything. The caller releases the
 * standardizer of `fit`, which starts as {0}. */
bool calibrations_refit(service *owner, const corpus_view *view, kernel_choice *choice,
                        corpus_fit *fit, work_context *context, failure *why);

/* Drops the numbers that a calibration would supply. */
void kernel_make_automatic(kernel_spec *spec);

/* What a fit depends on: fits with equal keys replace one another. */
typedef struct {
    char text[64];
} fit_key;

fit_key fit_key_of(const kernel_spec *spec);

/* The two halves of making a fit the one in use, before and after the commit. Both need the write
 * lock, and the second cannot fail. */
bool calibrations_store(service *owner, corpus *subject, const corpus_fit *fit, failure *why);
void calibrations_publish(corpus *subject, const corpus_fit *fit);

/* Stores the fits that their queries could not. */
bool calibrations_save(service *owner, corpus *subject, failure *why);

bool calibrations_load(store *source, corpus *loaded, failure *why);
