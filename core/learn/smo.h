/* Sequential minimal optimization on a whole kernel matrix, with the second-order choice of pairs
 * of Fan, Chen and Lin (2005). It solves the problems of LIBSVM's C-SVC and epsilon-SVR to the same
 * tolerance. Unlike LIBSVM it starts warm, and reads the shared matrix in place.
 *
 * With signed weights w, both problems are one: minimize ½ wᵀKw − targetsᵀw + ε Σ|w|, where the
 * weights sum to 0 and none is larger in size than its row's C. In a classification ε is 0, and a
 * weight has the sign of its target. */
#pragma once

#include "core/base/context.h"
#include "core/learn/gram.h"
#include "core/learn/problem.h"
#include "core/simd/simd.h"

/* The memory that smo_solve takes, which the caller claims. */
size_t smo_bytes(size_t rows);

/* Gives the same bits on every instruction set. */
bool smo_solve(const gram *matrix, const svm_problem *problem, double penalty,
               svm_solution *solution, work_context *context, failure *why);

/* ---- The passes over all rows, in smo_lanes.c. Arrays are aligned and padded like a row. ---- */

/* The objective falls by residual + rise for each unit that a weight rises, and climbs by
 * residual + fall for each unit that it falls. `rise` and `fall` hold the slope of ε|w|, or an
 * infinity that rules out the move. */
typedef struct {
    const gram *matrix;
    float *residuals; /* targets − Kw */
    float *rise, *fall, *diagonal;
} smo_state;

/* An indefinite kernel, or two equal graphs, can make the curvature 0 or less. */
#define SMO_LEAST_CURVATURE 1e-12F

typedef struct {
    uint32_t up, down;
    float violation; /* the greatest gain a unit that any pair offers; 0 at the optimum */
} smo_pair;

/* Accounts for `step` having moved to the weight `up` from the weight `down`, and chooses the next
 * pair: the weight that gains most by rising, and the partner with which it gains most in all. */
typedef smo_pair smo_advance_function(const smo_state *self, smo_pair moved, float step);
SIMD_DECLARE(smo_advance_function, smo_advance);

/* Adds `weight` times a row of the matrix to `sums`, which need be neither aligned nor padded. */
typedef void smo_add_row_function(const gram *matrix, size_t row, double weight, double *sums);
SIMD_DECLARE(smo_add_row_function, smo_add_row);
