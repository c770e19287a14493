/* Colour refinement, also known as the one-dimensional Weisfeiler-Lehman algorithm. */
#pragma once

#include "core/graph/adjacency.h"

/* One round: gives each vertex a code that stands for its own code and the multiset of its
 * neighbours' codes. Linear in the size of the graph. */
void refine_labels(const adjacency *source, const uint64_t *codes, uint64_t *next);
