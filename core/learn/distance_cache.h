/* Makes the kernel matrix for any candidate of a grid.
 *
 * If the kernel has `combine_levels`, a level's distances depend neither on the depth nor on the
 * parameters that affect only the value. They are then computed once for each variant, which is a
 * combination of the other parameters, at the grid's greatest depth. Every matrix is made from
 * them. */
#pragma once

#include "core/interface/graph_list.h"
#include "core/learn/gram.h"
#include "core/learn/grid.h"

/* Where features come from, so that those which are cached need not be extracted again. */
typedef struct {
    bool (*gather)(void *closure, const kernel_spec *spec, const graph *const *graphs, size_t count,
                   graph_list *gathered, work_context *context, failure *why);
    void *closure;
} feature_source;

/* Starts with its first four members set. */
typedef struct {
    const grid *space;
    const graph *const *graphs;
    size_t count;
    feature_source features;

    struct cached_variant {
        kernel_spec fit;
        double *distances; /* the lower triangle, row by row, each cell with all of its levels */
    } * variants;
} distance_cache;

/* What distance_cache_fill keeps, which the caller claims, and the steps that it will count as
 * done. */
size_t distance_cache_bytes(const distance_cache *self);
uint64_t distance_cache_steps(const distance_cache *self);

/* Once this has succeeded, any number of threads may use the cache. */
bool distance_cache_fill(distance_cache *self, work_context *context, failure *why);
void distance_cache_free(distance_cache *self);

/* What the grid leaves open is fitted on the cache's graphs. The caller releases `resolved`, which
 * is the matrix's kernel, also after a failure. */
gram *distance_cache_gram(const distance_cache *self, size_t candidate, kernel_spec *resolved,
                          work_context *context, failure *why);
