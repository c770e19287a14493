/* Trained models: in the database, and the most recently used also in memory, ready to predict.
 *
 * Those in memory are known by the digest of their stored form, which is looked up afresh at every
 * use, so none of them can be stale. Every call is thread-safe. */
#pragma once

#include "server/json/model.h"
#include "server/service/corpus.h"
#include "server/service/service.h"

typedef struct models models;

typedef struct {
    refcount references;
    char digest[MODEL_DIGEST_SIZE];
    size_t bytes;
    model trained;
    names classes;
} ready_model;

models *models_new(failure *why);
void models_free(models *self);

bool models_put(service *owner, corpus *subject, const char *name, span summary, span body,
                work_context *context, failure *why);
bool models_delete(service *owner, corpus *subject, const char *name, failure *why);

/* Appends one model's summary, or a list with a short one for each. */
bool models_describe(service *owner, const corpus *subject, const char *name, json_writer *out,
                     failure *why);
bool models_describe_all(service *owner, const corpus *subject, json_writer *out, failure *why);

ready_model *models_open(service *owner, const corpus *subject, const char *name,
                         work_context *context, failure *why);
void ready_model_release(ready_model *self);
