/* The mapping distances as their definition reads, in plain C, to check the fast paths against. */
#pragma once

#include "core/engines/mapping/model.h"

/* The least total of a square matrix, by the Hungarian method. */
double plain_assignment(const double *costs, size_t size);

/* One level's costs between the vertices of `a` (rows) and of `b`, padded with dummies to a square
 * of the larger size. The caller frees it. */
double *plain_costs(const mapping_model *model, const adjacency *a, const adjacency *b,
                    uint32_t level);

/* x_level(v) at [v * code_count + label], over the labels with these codes. The caller frees it. */
double *plain_vectors(const adjacency *source, const uint64_t *codes, size_t code_count,
                      uint32_t level);
