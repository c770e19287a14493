/* All that decides an evaluation. */
#pragma once

#include "core/learn/folds.h"
#include "core/learn/grid.h"
#include "core/learn/metrics.h"

/* Every kernel must accept every graph, and no fold may be empty. */
typedef struct {
    search_space space;
    protocol rules;
    const graph *const *graphs;
    feature_source features;
    targets truth;
    const grouping *groups;
    const fold_number *given_folds; /* or NULL */
    metric chooses_by;
    bool weighted; /* each class's errors weigh as much in all as any other's */
    bool trains;   /* ends with the final refit: the best candidate, on all of the graphs */
} evaluation_plan;
