/* Bounds on the graph edit distance from a cheapest mapping of stars, and the edits themselves. */
#pragma once

#include "core/engines/mapping/match.h"

/* Turns a cheapest mapping of stars into one of the same cost, and in the same order, that tends to
 * need fewer edits. Quadratic in the vertices. */
bool align_stars(const adjacency *a, const adjacency *b, mapped_pair *mapping,
                 work_context *context, failure *why);

/* Appends the edits that a mapping implies, in an order in which they can be made. Each costs 1, so
 * their number is an upper bound on the edit distance. Their memory stays claimed in `context`. */
bool edit_path(const adjacency *a, const adjacency *b, const mapped_pair *mapping, buffer *edits,
               work_context *context, failure *why);

/* A lower bound on the edit distance, from the mapping distance of the stars (Zeng et al., 2009).
 */
double edit_lower_bound(const adjacency *a, const adjacency *b, double star_distance);
