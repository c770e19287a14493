/* If a kernel has `combine_levels`, a level's distances depend neither on the depth nor on the
 * parameters that affect only the value. They are then computed once for each variant, which is a
 * combination of the other parameters, at the grid's greatest depth. The kernel matrices of all of
 * the variant's candidates are made from them. */
#pragma once

#include "core/learn/gram.h"
#include "core/learn/grid.h"

/* Starts with its first four members set. */
typedef struct {
    const grid *space;
    const graph *const *graphs;
    size_t count;
    feature_source features;

    size_t reserved;
    bool counts_steps;
    struct cached_variant {
        kernel_spec fit;
        size_t levels;
        double *distances; /* the lower triangle, row by row, each cell with all of its levels */
    } * variants;
} distance_cache;

/* Makes the distances of all variants a part of the progress that the work reports. */
void distance_cache_plan_steps(distance_cache *self, work_context *context);

/* Computes the candidate's distances, if its kernel has such and they fit in `bytes_left`, which it
 * lowers. While no thread does this, any number may use the cache. */
bool distance_cache_fill(distance_cache *self, size_t candidate, size_t *bytes_left,
                         work_context *context, failure *why);
bool distance_cache_has(const distance_cache *self, size_t candidate);
void distance_cache_free(distance_cache *self, work_context *context);

/* For a candidate that it has. Resolves `spec`, multiplies `scale` by the mean of the diagonal, and
 * adds the kernel's values over that scale to `out`. */
bool distance_cache_add(const distance_cache *self, size_t candidate, kernel_spec *spec,
                        double *scale, gram *out, work_context *context, failure *why);
