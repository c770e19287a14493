/* The edits that turn one graph into another, for any kernel's explanation. */
#pragma once

#include "core/engines/edit_distance/parameters.h"
#include "core/engines/edit_distance/solve.h"

/* Fills in `out->edits`. A `start`, if not NULL, is what the solver finds in its mapping: a pair
 * for each vertex of the larger graph. The result's memory stays claimed in `context`. */
bool edit_explain(const edit_model *model, edit_solver *solver, const adjacency *a,
                  const adjacency *b, const mapped_pair *start, explanation *out,
                  work_context *context, failure *why);
