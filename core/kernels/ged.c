/* The graph edit distance (Sanfeliu and Fu, 1983), and a quick upper bound on it. */
#include "core/engines/edit_distance/operations.h"

const kernel KERNEL_GED = {
    .name = "ged",
    .summary = "Graph edit distance: the cheapest edits that turn one graph into the other. Exact.",
    .operations = &EXACT_EDIT_OPERATIONS,
    EDIT_DISTANCE_KERNEL,
};

const kernel KERNEL_GED_UPPER = {
    .name = "ged-upper",
    .summary = "A quick upper bound on the edit distance, for large graphs and whole matrices.",
    .operations = &UPPER_EDIT_OPERATIONS,
    EDIT_DISTANCE_KERNEL,
};
