/* What is known of one job, and its record in the database. */
#pragma once

#include <jansson.h>

#include "server/json/write.h"
#include "server/service/jobs.h"

struct job {
    struct job *older;
    file_name id;
    job_state state;
    bool privileged;
    json_t *details; /* kind, corpus, content_type, headers and writes; never changes */

    uint64_t result_size; /* a lower bound until the job has ended */

    /* Seconds since 1970; 0 until then. */
    double created, started, finished;
    failure why; /* for JOB_FAILED */
    char code[64];

    /* Until it ends. */
    stream *source;
    work_context *context;
    job_commit *commit;
};

job *job_new(const job_order *order);
job *job_from_record(span record, failure *why);
void job_free(job *self);

static inline bool job_has_ended(const job *self) { return self->state >= JOB_SUCCEEDED; }

/* Sets the state, the time and, if there is one, the failure. */
void job_finish(job *self, job_state state, const failure *why);

void job_write_record(json_writer *out, const job *self);
