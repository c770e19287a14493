/* Fits SVMs on some of a sample's graphs, and gives their verdicts on others. */
#pragma once

#include "core/learn/sample.h"
#include "core/learn/svm.h"

/* What a fit does with one graph. */
typedef struct {
    bool trains;
    class_score *verdict; /* where to put that for the first C, or NULL */
} row_use;

typedef struct {
    const sample *source;
    const training_matrix *matrix;

    /* Asked once for each of the sample's graphs. */
    row_use (*use_of)(const void *closure, size_t row);
    const void *closure;

    number_list penalties;    /* values of C. Each fit starts from the one before */
    size_t penalty_stride;    /* from a graph's verdict for one C to that for the next */
    atomic_bool *unconverged; /* for each C, set if a solver stopped at its limit of iterations */
    svm *kept;                /* NULL, or for a single C an empty machine to fill */
} fit_order;

/* The memory that svm_fit takes, which the caller claims. */
size_t svm_fit_bytes(size_t rows);

/* Every number that it gives is finite. It runs on the calling thread. */
bool svm_fit(const fit_order *order, failure *why);
