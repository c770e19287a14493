/* Makes the kernel matrix for any candidate of a grid.
 *
 * A mapping kernel's distances at one level depend on neither h, sigma nor form, so they are
 * matched once, at the grid's largest h, and every matrix is made from them. */
#pragma once

#include "core/learn/gram.h"
#include "core/learn/grid.h"
#include "core/query/calibrate.h"

typedef struct {
    const grid *space;
    const graph_entry *graphs; /* without features */
    size_t count;

    /* Without and with edge labels. */
    struct {
        calibration fit;
        double *distances; /* the lower triangle, row by row, each cell with all of its levels */
    } variants[2];
} distance_cache;

/* What distance_cache_fill keeps, which the caller claims, and the steps that it will count as
 * done. */
size_t distance_cache_bytes(const distance_cache *self);
uint64_t distance_cache_steps(const distance_cache *self);

/* Calibrates on these graphs whatever the grid leaves open, and matches them. Once that is done,
 * any number of threads may use the bank. */
bool distance_cache_fill(distance_cache *self, work_context *context, failure *why);
void distance_cache_free(distance_cache *self);

/* Fully resolved. It borrows its standardizer, which may have more levels than it needs. */
kernel_spec distance_cache_kernel(const distance_cache *self, size_t candidate);

gram *distance_cache_gram(const distance_cache *self, size_t candidate, work_context *context,
                          failure *why);
