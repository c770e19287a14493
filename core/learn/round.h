/* One round of a search: scores entrants on a sample, with every C. */
#pragma once

#include "core/learn/search.h"

/* The most that a round on so many graphs holds, beside a feature matrix. */
size_t round_bytes(const evaluation_plan *plan, size_t graphs, const work_context *context);

/* Scores the entrants that any chooser wants and that the sample has not scored yet. Counts `steps`
 * as done. */
bool round_run(search *contest, sample *source, const fold_assignment *folds, uint64_t steps,
               failure *why);
