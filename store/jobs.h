/* What is known of each job, as JSON. */
#pragma once

#include "store/store.h"

typedef struct {
    const char *id;
    span record;
} job_row;

/* Each is a transaction of its own. */
bool store_put_job(store *self, job_row row, failure *why);
bool store_delete_job(store *self, const char *id, failure *why);

/* Between store_begin and store_end. */
bool store_put_job_in_write(store *self, job_row row, failure *why);

/* Oldest first. */
bool store_each_job(store *self, text_visitor *visit, void *closure, failure *why);
