#pragma once

#include "core/engines/mapping/match.h"

/* Turns a cheapest mapping of stars into one of the same cost, and in the same order, that tends to
 * need fewer edits. Quadratic in the vertices. */
bool align_stars(const adjacency *a, const adjacency *b, mapped_pair *mapping,
                 work_context *context, failure *why);
