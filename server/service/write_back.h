/* The thread that does the writing which no request should wait for. For each corpus in the write
 * queue, it stores the features and synopses that queries have computed and the calibrations that
 * they could not store, deletes the sets that were evicted, and merges short segments. What fails
 * is tried again. */
#pragma once

#include "server/service/service.h"

typedef struct write_back write_back;

write_back *write_back_start(service *owner, failure *why);

/* Empties the queue, on the caller's thread, or stops at the first failure. */
bool write_back_run(service *owner, failure *why);

/* Goes on for a few seconds at most. What is left undone is only a cache. */
void write_back_stop(write_back *self);
