/* Long work that outlives its request. One thread runs the jobs in turn, each on the whole pool,
 * and writes each one's stream to a file. Their records are in the database, so after a crash a job
 * either has its result or says that it failed. Every call is thread-safe. */
#pragma once

#include "server/service/files.h"
#include "store/jobs.h"

typedef struct jobs jobs;
typedef struct job job;

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELLED } job_state;

enum { JOB_STATE_COUNT = JOB_CANCELLED + 1 };
extern const char *const JOB_STATES[JOB_STATE_COUNT + 1];

/* Stores what a job has computed, once its result is on disk. `success` is the job's record, and
 * must go into the same transaction, so that the job has succeeded exactly when its write has. */
typedef bool job_commit(stream *source, job_row success, failure *why);

typedef struct {
    const char *kind;
    const char *corpus; /* may be NULL */
    bool privileged;    /* the read key may not cancel or remove it */
    stream *source;
    work_context *context; /* lives as long as the stream */
    job_commit *commit;    /* NULL for a job that only reads */
} job_order;

jobs *jobs_start(service *owner, failure *why);
void jobs_stop(jobs *self);

/* Looks at a job, which holds still meanwhile. It must not wait, or call the functions here. */
typedef bool job_visitor(void *closure, const job *subject, failure *why);

/* Visits one job, or all from the newest on. */
bool jobs_visit(jobs *self, const char *id, job_visitor *visit, void *closure, failure *why);
bool jobs_visit_all(jobs *self, job_visitor *visit, void *closure, failure *why);

/* These two call `prepare` before they change anything, and give up if it fails. */

/* Takes the stream, whether it succeeds or not. `sender`, a key's name, joins the job's details. */
bool jobs_submit(jobs *self, const job_order *order, const char *sender, job_visitor *prepare,
                 void *closure, failure *why);

/* Removes a job that has ended. Cancels any other, and waits up to a second for it to end. */
bool jobs_end(jobs *self, const char *id, bool privileged, job_visitor *prepare, void *closure,
              failure *why);

/* The result, and through `add_header` the headers that go with it. */
stream *jobs_result(jobs *self, const char *id,
                    void (*add_header)(void *closure, const char *name, const char *value),
                    void *closure, failure *why);

size_t jobs_count(jobs *self, job_state state);

/* How many have failed since start-up, those that the last stop interrupted included. */
uint64_t jobs_failures(const jobs *self);

/* Says that no job has this id. Always false. */
bool jobs_not_found(const jobs *self, const char *id, failure *why);
