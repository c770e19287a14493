/* From a mapping to its edits. */
#pragma once

#include "core/engines/edit_distance/parameters.h"

/* Lists the edits that `self->mapping` implies, in an order in which they can be made. Charges each
 * to the mapping's pairs: a vertex's to its own, and an edge's half to each end's. */
bool edit_path(const edit_model *model, const adjacency *a, const adjacency *b,
               edit_explanation *self, failure *why);
