/* A request to learn from a corpus, which evaluating and training share. */
#pragma once

#include "core/learn/dataset.h"
#include "core/learn/evaluate.h"
#include "server/api/query.h"

typedef struct {
    query *query;
    dataset data;
    bool has_whole_graphs;
    cross_validation plan; /* borrows from the two above */
    evaluation outcome;
} training_request;

/* training_request.c. Reads the request and checks that there is something to learn. Starts as {0},
 * and is closed whether this succeeds or not. */
bool training_request_open(training_request *self, http_request *request, failure *why);
void training_request_close(training_request *self);

/* report.c. Both write members of an open object. */
void training_request_write_report(json_writer *out, const training_request *self);
void training_request_write_predictions(json_writer *out, const training_request *self);
