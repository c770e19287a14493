/* One call of LIBLINEAR's solver, made safe for a server: it can be cancelled, survives a failed
 * allocation, claims its memory and prints nothing. Thread-safe.
 *
 * It uses the Newton solvers for the squared hinge and squared epsilon-insensitive losses, which
 * start warm and, unlike the dual solvers, draw no random numbers. */
#pragma once

#include "core/learn/feature_matrix.h"
#include "core/learn/problem.h"

/* Unless `row_weights` is NULL, it also gets the same function as a weight on the kernel's value
 * against each row. That takes a more precise solution. */
bool liblinear_solve(const feature_matrix *features, const svm_problem *problem, double penalty,
                     svm_solution *solution, double *row_weights, work_context *context,
                     failure *why);
