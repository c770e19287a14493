/* All that it takes to predict: a kernel, the support graphs with their features, and an SVM on
 * them. It borrows nothing, and any number of threads may predict with it. Starts as {0}. */
#pragma once

#include "core/interface/graph_list.h"
#include "core/learn/svm.h"

typedef struct {
    kernel_spec spec;
    graph_list supports; /* in the order of the machine's rows */
    svm machine;         /* takes the kernel's values as they are, unscaled */
} model;

void model_free(model *self);

/* Writes one prediction a query, and one score a query and class: see svm_decide. */
bool model_predict(const model *self, const graph_list *queries, double *predictions,
                   double *scores, work_context *context, failure *why);
