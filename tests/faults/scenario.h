/* What the tests ask of the server: each kind of write, and each kind of read. */
#pragma once

#include "tests/faults/rig.h"

typedef struct {
    const char *request;
    enum { READS, READS_COLD, WRITES } effect; /* a cold read leaves something in a cache */
    enum { SMALL, LARGE } corpus;              /* a fit on the small one is provisional */
    bool varies;                               /* its reply differs from one time to the next */
    bool takes_write_lock; /* it stores a job or a model, and so waits for other writers */
} step;

/* They end at a NULL request. */
extern const step STEPS[];

/* Trains the model "m" as a job. */
extern const step TRAINING_JOB;

/* Asserts that the model is stored exactly if a job, which can only be that one, has succeeded. */
bool training_job_succeeded(service *subject);

/* Brings the server to the state from which the step starts. */
void step_prepare(rig *server, const step *self);
