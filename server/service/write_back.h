/* The thread that does the writing which no request should wait for. It stores what queries have
 * relabeled or fitted, and evicts the kinds of features least recently used when there are too many
 * or they pass --max-cache. A corpus's default kernel is never evicted. What fails is retried. */
#pragma once

#include "server/service/service.h"

typedef struct write_back write_back;

write_back *write_back_start(service *owner, failure *why);
void write_back_wake(write_back *self);

/* One round of its work, on the caller's thread. */
bool write_back_tend(service *owner, failure *why);

/* Finishes what is outstanding first. */
void write_back_stop(write_back *self);
