/* What a corpus keeps of its fits, in memory and in the database. Every call is thread-safe.
 *
 * Each kernel has one fit in use, which is held in memory. A reply may name a calibration by its
 * id, so those that have gone out of use stay in the database, up to KEPT_CALIBRATION_BYTES a
 * corpus. A fit that a query makes serves from memory until it is saved, so that reads go on beside
 * a large write and on a full disk. */
#pragma once

#include "server/service/service.h"

enum { KEPT_CALIBRATION_BYTES = 16 << 20 };

/* What a fit depends on. Fits with equal keys replace one another. */
typedef struct {
    char text[128];
} fit_key;

fit_key fit_key_of(const kernel_spec *spec);

/* A copy of the fit in use for this kernel, whose spec the caller releases. */
bool calibrations_in_use(corpus *subject, const kernel_spec *spec, corpus_fit *copy);

/* The key of the synopses that a search needs if it names no kernel. Empty if there are none, or
 * the default kernel has not been fitted. */
feature_key calibrations_default_synopses(corpus *subject);

/* Keeps a query's fit, and saves it now or else soon. One that is `in_use` is dropped instead if
 * the kernel has a fit of the same revision or a later one. */
bool calibrations_adopt(service *owner, corpus *subject, const corpus_fit *fit, failure *why);

/* A fit that holds the calibration with this id, for the caller to release. It is one of
 * `preferred`, if that is not NULL and the corpus has one. `fit` is {0} if the corpus has no such
 * calibration. */
bool calibrations_find(service *owner, corpus *subject, uint64_t id, const kernel_spec *preferred,
                       kernel_spec *fit, work_context *context, failure *why);

/* Keeps the kernel's calibration, if it has one, so that a reply may name it. */
bool calibrations_keep(service *owner, corpus *subject, const kernel_spec *spec, failure *why);

/* The same as part of a write, which has the write lock. */
bool calibrations_keep_in_write(service *owner, corpus *subject, const kernel_spec *spec,
                                failure *why);

/* The two halves of putting a fit in use as part of a write, before and after the commit. Both need
 * the write lock, and the second cannot fail. */
bool calibrations_store(service *owner, corpus *subject, const corpus_fit *fit, failure *why);
void calibrations_publish(corpus *subject, const corpus_fit *fit);

/* Stores the fits that their queries could not. */
bool calibrations_save(service *owner, corpus *subject, failure *why);

bool calibrations_load(store *source, corpus *loaded, failure *why);

/* Always false. */
bool failure_no_calibration(failure *why, failure_kind kind, const char *id);
