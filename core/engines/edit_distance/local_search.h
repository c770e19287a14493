/* Improves a mapping by simulated annealing. It is seeded and uses only whole numbers, so a pair
 * and a starting mapping have one outcome. */
#pragma once

#include "core/assign/arena.h"
#include "core/engines/edit_distance/pair.h"

/* Starts from `bounds->mapping`, and leaves the best mapping that it has met there and its cost in
 * `upper`. The number of moves is linear in the pair's size. */
bool local_search(const edit_pair *pair, edit_bounds *bounds, arena *memory, failure *why);
