/* What both solvers take and give: one class against another, or a regression. Every array has an
 * entry for each row of the matrix, whether it trains or not. */
#pragma once

#include "core/base/common.h"

typedef struct {
    size_t count;
    double *targets; /* 1 and -1, or standardized quantities */
    double *costs; /* multiply C. They are equal within a class, and 0 where a row does not train */
    bool is_regression;
} svm_problem;

/* The error that costs nothing. */
static inline double problem_epsilon(const svm_problem *self) {
    return self->is_regression ? 0.1 : 0;
}

/* A solver starts from the solution that it is given: all zeros, or that for a smaller C. */
typedef struct {
    double *weights; /* one a row from SMO, and one a column from LIBLINEAR */
    double *outputs; /* the decision function at each row, with the offset */
    double offset;
    bool converged; /* false if the solver stopped at its limit of iterations */
} svm_solution;
