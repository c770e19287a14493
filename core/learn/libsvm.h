/* One call of LIBSVM's solver, made safe for a server: it can be cancelled, survives a failed
 * allocation, stays within a stated amount of memory and prints nothing. Thread-safe. */
#pragma once

#include <libsvm/svm.h>

#include "core/base/context.h"

/* The decision function is offset + the sum over the rows of weights[i] * kernel(row i, x). */
typedef struct {
    double *weights; /* the caller's, with room for one a row of the problem */
    double offset;
    bool converged; /* false if the solver stopped at its limit of iterations */
} libsvm_solution;

/* The most memory that libsvm_solve holds for a problem of that many rows. The caller claims it. */
size_t libsvm_bytes(size_t rows);

/* Solves C_SVC for targets of 1 and -1, or EPSILON_SVR, on rows of a precomputed kernel. */
bool libsvm_solve(const struct svm_problem *problem, int type, double penalty,
                  libsvm_solution *solution, work_context *context, failure *why);
