/* The cost of vectors.h, on vectors that take in weights and measurements too.
 *
 * Those vectors depend on the scaler, which features may not. So the features are the graph itself,
 * as a vector_graph, and the point tables are derived from them when they are needed. */
#pragma once

#include "core/engines/mapping/costs/aggregation.h"
#include "core/engines/mapping/model.h"

extern const mapping_cost COST_ATTRIBUTED;

/* It borrows from both. */
vector_graph attributed_graph_of(span features, const scaler *units);
