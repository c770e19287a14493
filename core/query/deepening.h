/* The rounds of a search in which verifying a distant graph may take exponential time. Each round
 * also limits the distance that it looks to, as in iterative deepening. A graph that proves to lie
 * further off gets a higher bound, and comes up again in a later round. */
#pragma once

#include "core/query/candidates.h"

/* Every graph must have its quantized bound. */
bool deepening_run_rounds(search_state *self, failure *why);
