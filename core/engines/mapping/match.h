/* Mapping distances, and the matchings behind them. docs/solver.md says how they are found. Both
 * functions are thread-safe. */
#pragma once

#include "core/engines/mapping/model.h"

/* Writes distances[(r * column_count + c) * level_count + level], each within 1e-5 of itself. A
 * pair gets the same bits whichever graph is the row, in any tile and on any instruction set. */
bool mapping_match(const mapping_model *model, const tile *pairs, double *distances,
                   work_context *context, failure *why);

/* One level's cheapest matching, as one pair for each vertex of the larger graph: by ascending `u`,
 * then the dummies by ascending `v`. The costs add up to what mapping_match gives, but for the
 * rounding of that sum. */
bool mapping_match_vertices(const mapping_model *model, const adjacency *a, const adjacency *b,
                            uint32_t level, mapped_pair *mapping, work_context *context,
                            failure *why);
