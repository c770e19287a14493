/* What is known of each job, as JSON. Each write is a transaction of its own. */
#pragma once

#include "store/store.h"

bool store_put_job(store *self, const char *id, span record, failure *why);
bool store_delete_job(store *self, const char *id, failure *why);

/* Oldest first. */
bool store_each_job(store *self, text_visitor *visit, void *closure, failure *why);
