/* The cheapest matchings of stars and of label vectors. docs/solver.md says how they are found. */
#pragma once

#include "core/kernels/kernel.h"

/* The `match` of mdks. */
bool stars_match(const kernel_spec *spec, const tile *pairs, double *distances,
                 work_context *context, failure *why);

/* The `match` of mdkv, and of st-mdkv when the spec has a standardizer. */
bool vectors_match(const kernel_spec *spec, const tile *pairs, double *distances,
                   work_context *context, failure *why);

#define MAPPED_DUMMY UINT32_MAX

/* Vertex `u` of the first graph goes to vertex `v` of the second. One of them may be a dummy. */
typedef struct {
    uint32_t u, v;
    double cost;
} mapped_pair;

/* One level's cheapest matching, as one pair for each vertex of the larger graph: by ascending `u`,
 * then the dummies by ascending `v`. The costs add up to what `match` gives, but for the rounding
 * of that sum. */
typedef bool vertex_mapper(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                           uint32_t level, mapped_pair *mapping, work_context *context,
                           failure *why);
vertex_mapper stars_map, vectors_map;
