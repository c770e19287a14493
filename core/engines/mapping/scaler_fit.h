#pragma once

#include "core/engines/mapping/scaler.h"
#include "core/interface/graph_list.h"

/* Fits on features of COST_ATTRIBUTED. A column's mean and population deviation are over the
 * vertices that have it, and one that never varies gets a deviation of 1. */
const scaler *scaler_fit(const graph_list *graphs, work_context *context, failure *why);
