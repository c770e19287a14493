/* Long work that outlives its request. One thread runs the jobs in turn, each on the whole pool,
 * and writes each one's stream to a file. Their records are in the database, so after a crash a job
 * either has its result or says that it failed. Every call is thread-safe. */
#pragma once

#include "server/json/write.h"
#include "server/service/files.h"

typedef struct jobs jobs;

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED } job_state;

enum { JOB_STATE_COUNT = JOB_CANCELLED + 1 };
extern const char *const JOB_STATES[JOB_STATE_COUNT + 1];

typedef struct {
    const char *kind;
    const char *corpus; /* may be NULL */
    bool privileged;    /* the read key may not cancel or remove it */
    stream *source;
    work_context *context; /* lives as long as the stream */
} job_order;

jobs *jobs_start(service *owner, failure *why);
void jobs_stop(jobs *self);

/* Takes the stream, whether it succeeds or not. */
bool jobs_submit(jobs *self, const job_order *order, file_name *id, failure *why);

/* Appends one job as JSON, or a list of all, newest first. */
bool jobs_describe(jobs *self, const char *id, json_writer *out, failure *why);
void jobs_describe_all(jobs *self, json_writer *out);

/* Cancels a job that has not ended, and removes one that has. Appends what it then is. */
bool jobs_end(jobs *self, const char *id, bool privileged, json_writer *out, failure *why);

/* The result, and through `add_header` the headers that go with it. */
stream *jobs_result(jobs *self, const char *id,
                    void (*add_header)(void *closure, const char *name, const char *value),
                    void *closure, failure *why);

size_t jobs_count(jobs *self, job_state state);
