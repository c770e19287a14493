/* Trained models: in the database, and the most recently used also in memory, ready to predict.
 *
 * Those in memory are known by the digest of their stored form, which is looked up afresh at every
 * use, so none of them can be stale. Every call is thread-safe. */
#pragma once

#include "server/service/model_format.h"
#include "server/service/ordering.h"
#include "store/jobs.h"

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

/* A request to store or delete a model. The caller prepares its reply first, since nothing in it
 * depends on what the write finds. */
typedef struct {
    corpus *corpus;
    const char *name;
    preconditions conditions;
    ticket arrival;
} model_edit;

/* A trained model in its stored form. */
typedef struct {
    uint64_t tag; /* from models_new_tag */
    const kernel_spec *kernel;
    const reading_options *reading;
    span summary, report, body;
    job_row job; /* of the job that trained it, to commit with it; otherwise {0} */
} model_record;

uint64_t models_new_tag(void);

/* Tests the conditions now, so that a training that is bound to be refused need not start. */
bool models_check(service *owner, const model_edit *edit, failure *why);

bool models_put(service *owner, const model_edit *edit, const model_record *record,
                work_context *context, failure *why);
bool models_delete(service *owner, const model_edit *edit, work_context *context, failure *why);

/* Appends a model's report. */
bool models_describe(service *owner, const corpus *subject, const char *name, json_writer *out,
                     etag *tag, work_context *context, failure *why);

/* Appends the summary of the first model whose name comes after `name`, and puts its name there.
 * If there is none, `name` becomes empty. */
bool models_describe_next(service *owner, const corpus *subject,
                          char name[static MAX_NAME_BYTES + 1], json_writer *out,
                          work_context *context, failure *why);

/* Also gives the options with which the model reads graphs. */
ready_model *models_open(service *owner, const corpus *subject, const char *name,
                         reading_options *reading, work_context *context, failure *why);
void ready_model_release(ready_model *self);
