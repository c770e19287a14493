/* A request to learn from a corpus, which evaluating and training share. */
#pragma once

#include "core/learn/dataset.h"
#include "core/learn/evaluate.h"
#include "server/api/query.h"

/* The graphs of the folds, where the request lists them. */
typedef struct {
    names ids;
    buffer folds; /* a fold_number for each id */
    fold_number *of_row;
} listed_folds;

typedef struct {
    query *query;
    dataset data;
    bool has_whole_graphs; /* in place of the stubs that `data` gathered */
    listed_folds listed;
    grouping groups;
    uint32_t folds_asked; /* more than there are, if there were too few groups */
    evaluation_plan plan; /* borrows from all of the above */
    evaluation outcome;
} training_request;

/* training_request.c. Reads the request and checks that there is something to learn. Starts as {0},
 * and is closed whether this succeeds or not. */
bool training_request_open(training_request *self, http_request *request, failure *why);
void training_request_close(training_request *self);

/* The value of "groups" that asks for the grouping in use. */
const char *training_request_groups(const training_request *self);

/* The next three write members of an open object. In report.c: */
void training_request_write_report(json_writer *out, const training_request *self);
void training_request_write_predictions(json_writer *out, const training_request *self);

/* In report_warnings.c: */
void training_request_write_warnings(json_writer *out, const training_request *self);
