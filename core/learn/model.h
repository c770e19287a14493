/* All that it takes to predict: a kernel, the training graphs with their features, and an SVM on
 * them. It borrows nothing, and any number of threads may predict with it. Starts as {0}. */
#pragma once

#include "core/base/counter.h"
#include "core/learn/kernel_sum.h"
#include "core/learn/sigmoid.h"
#include "core/learn/svm.h"
#include "core/query/ranking.h"

typedef struct {
    kernel_sum kernel;
    term_lists graphs;
    svm machine;

    /* A model of format 1 has none of what follows, and so gives no probabilities or neighbours. */
    targets truth;
    sigmoid calibration;
    double least_similarity; /* a graph with no neighbour this near is unlike the training graphs */

    /* From model_prepare. */
    double *diagonal;
    counter labels; /* the codes of the graphs' vertex labels */
} model;

static inline bool model_knows_graphs(const model *self) { return self->truth.values; }

/* Computes what follows from the kernel, the graphs and their targets' values. */
bool model_prepare(model *self, work_context *context, failure *why);
void model_free(model *self);

/* A similarity is the kernel's value over the geometric mean of the two graphs' own values. */
double model_similarity(const model *self, size_t row, double value, double own_value);

/* Predicts a list of queries, one at a time. It borrows all that it is opened with. */
typedef struct {
    const model *trained;
    const graph *const *graphs; /* the queries, whole */
    sum_rows values;
    double *diagonal;

    /* Of the latest query. */
    class_score *verdict;
    ranking neighbours; /* by similarity, which is their `value`; nearest first */
    bool outside_domain;
} predictor;

/* Close it whether this succeeds or not. It finds at least one neighbour. */
bool predictor_open(predictor *self, const model *trained, const graph *const *graphs,
                    const term_lists *queries, size_t neighbours, work_context *context,
                    failure *why);
bool predictor_next(predictor *self, failure *why);
void predictor_close(predictor *self);
