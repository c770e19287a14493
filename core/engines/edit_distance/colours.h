/* What colour refinement says about the edit distance. A vertex's colour after some rounds is a
 * hash of all that lies within that many edges of it. */
#pragma once

#include "core/engines/edit_distance/pair.h"

/* A hash that graphs at distance 0 share. */
bool edit_graph_hash(const edit_costs *costs, const edit_graph *subject, uint64_t *hash,
                     failure *why);

enum { NO_SEED = -1 };

/* Gives a row a column if the two have a colour that no other vertex has, and else NO_SEED. In
 * graphs that are nearly the same, most such pairs belong together. `seeds` has the pair's size. */
bool edit_pair_seeds(const edit_pair *pair, int32_t *seeds, uint32_t *count, failure *why);
