/* The edit distance of one pair: exactly, or quickly from above. */
#pragma once

#include "core/assign/arena.h"
#include "core/engines/edit_distance/pair.h"

enum { NO_EDIT_LIMIT = MOST_EDIT_UNITS };

/* Leaves the distance in both bounds, or a lower bound above `limit`. `mapping` is the caller's
 * room for the pair's size. The pair's ceiling is at most MOST_EDIT_UNITS, and `memory` borrows. */
typedef bool edit_solver(const edit_pair *pair, int32_t limit, edit_bounds *bounds, arena *memory,
                         failure *why);

/* A hard pair takes all of the work's threads. If time runs out, this succeeds with the bounds that
 * it has proved; without a limit, `upper` is then the cost of the mapping. */
edit_solver edit_solve_exactly;

/* `upper` is the cost of a good mapping, which depends on nothing but the pair. `lower` is a true
 * bound, and may stay below it. */
edit_solver edit_solve_quickly;

/* The same, starting from the caller's mapping, on which it can only improve. For large pairs it
 * takes far less time and memory. Takes no limit. */
edit_solver edit_solve_from_mapping;

/* About the cost of one edit: the step by which searches widen their limit. */
static inline int32_t edit_step(const edit_costs *costs) {
    return (costs->vertex + costs->edge) / 2;
}
