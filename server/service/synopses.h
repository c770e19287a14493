/* Finds the synopses of a corpus's segments: in memory, else in the database, else from their
 * features. Those of the default kernel, under the fit in use, stay in memory and count against no
 * limit. Any others are cached as features are. */
#pragma once

#include "core/interface/graph_list.h"
#include "server/service/features.h"

/* Gives a synopsis to each wanted part of the list that is the view's segment of the same number.
 * Thread-safe. */
bool synopses_add(const feature_lookup *features, const kernel_spec *resolved,
                  const graph_list *list, const bool *wanted, work_context *context, failure *why);
