/* The third stage: a lower bound on one level's Euclidean mapping distance that compares every two
 * points, but solves no matching.
 *
 * Every matching takes one cost from each row and each column of the cost matrix. So subtracting a
 * number from a whole row or column lowers all matchings' totals by that number, and if no cost is
 * left negative, no matching costs less than all that was subtracted. Those numbers are a feasible
 * solution of the dual problem.
 *
 * The columns start with the duals that would be optimal if one graph's points were the other's,
 * shifted. Then each row gives up its least cost, and then each column does, as at the start of the
 * Hungarian method (Kuhn, 1955). A row is used once, so the matrix is never held. */
#pragma once

#include "core/assign/arena.h"
#include "core/engines/mapping/model.h"

/* One of the query's distinct points. Here all coordinates are divided by their deviations. */
typedef struct {
    uint32_t copies, term_count;
    float square; /* of its length */
} dual_row;

/* A coordinate that is not 0. */
typedef struct {
    uint32_t label;
    float value;
} dual_term;

/* The query's points at one level. */
typedef struct {
    point_space space;
    label_histogram histogram;
    uint32_t count;
    double greatest_square;
    double *sums; /* by label; the start of the one allocation */
    dual_row *rows;
    dual_term *terms; /* those of each row in turn */
} dual_rows;

/* Borrows `features`. Whether or not this succeeds, the rows are fit for dual_rows_close. */
bool dual_rows_open(dual_rows *self, point_space space, span features, growing_claim *claim,
                    failure *why);
void dual_rows_close(dual_rows *self);

/* Gives a number that is not above the exact distance. It is 0 where floats would overflow. */
typedef bool dual_bounder(const dual_rows *query, span features, double *bound, arena *memory,
                          failure *why);
SIMD_DECLARE(dual_bounder, duals_bound);
