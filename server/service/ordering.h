/* Keeps slow writes from undoing newer ones.
 *
 * Calibrating and training compute for a long time before they write. Each takes a ticket when its
 * request arrives. A corpus remembers the ticket of the last write to each of its parts, and
 * refuses a write whose ticket is older. Tickets last no longer than the process, as requests do.
 */
#pragma once

#include "server/service/corpus.h"
#include "server/service/service.h"

typedef uint64_t ticket;

/* Each ticket that is taken must be returned, once its write has ended either way. */
ticket ticket_take(service *owner);
void ticket_return(service *owner);

/* For a write that computes nothing first: it counts as arriving when it has the write lock. */
#define TICKET_NOW UINT64_MAX

/* A part of a corpus, such as {"model", "toxicity"}. */
typedef struct {
    const char *kind, *name;
} corpus_part;

#define DEFAULT_KERNEL_PART ((corpus_part){"default kernel", ""})

/* Both need the write lock. The first fails with 409 if a later request has written the part. If it
 * succeeds the second cannot fail, so that can follow the commit. */
bool ordering_check(corpus *subject, corpus_part part, ticket arrival, failure *why);
void ordering_record(service *owner, corpus *subject, corpus_part part, ticket arrival);
