/* Resolves a request's kernel: fills in the scales and calibrations that it leaves open.
 *
 * On a corpus they come from the fit in use. That is made at first use, and stays through ordinary
 * writes, so that a training matrix and later rows agree. Once the corpus has become a different
 * one, the next request fits it again. Every call is thread-safe. */
#pragma once

#include "core/interface/graph_list.h"
#include "server/service/service.h"

/* Whoever holds it releases `spec`. */
typedef struct {
    kernel_spec spec;
    fit_basis basis; /* of the corpus's fit that it took numbers from; otherwise {0} */
    bool
        provisional; /* a later request may get another fit, though little or nothing has changed */
    bool nameable;   /* the corpus keeps its calibration, so a reply may give the id alone */
} kernel_choice;

/* Whether the request may use the corpus of this name. */
typedef bool corpus_permission(const void *closure, const char *name);

/* Looks up a calibration that the request named by its id: in `own`, which may be NULL, and then in
 * the other corpora that are permitted. If none keeps it, the choice stays as it is. */
bool resolve_named(service *owner, corpus *own, corpus_permission *permitted, const void *closure,
                   kernel_choice *choice, work_context *context, failure *why);

/* Fails if that found nothing. */
bool resolve_check_named(const kernel_choice *choice, failure *why);

bool resolve_on_corpus(service *owner, const corpus_view *view, kernel_choice *choice,
                       work_context *context, failure *why);

/* From a fit on these graphs, which is not kept. */
bool resolve_on_graphs(const graph_list *graphs, kernel_choice *choice, work_context *context,
                       failure *why);

/* Drops the kernel's own numbers, and resolves it from a new fit, which is not yet stored. The
 * caller releases the spec of `fit`, which starts as {0}. */
bool resolve_afresh(service *owner, const corpus_view *view, kernel_choice *choice, corpus_fit *fit,
                    work_context *context, failure *why);
