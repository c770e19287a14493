/* {"h": [1, 2, 3], "sigma": [5, "auto"], "form": ["laplacian"], "edge_labels": true, "C": [1, 10]}
 */
#pragma once

#include "core/learn/grid.h"
#include "server/json/write.h"

typedef struct {
    char text[64];
} axis_key;

/* The parameter's name or, for a scale's factors, that name followed by "_scale". */
axis_key axis_name(const axis *self);

/* Fills the axes that `value` lists, checked against the grid's base kernel. */
bool read_axes(const json_t *value, grid *space, failure *why);

/* Whether the grid has an axis for every key of `value`. */
bool grid_takes(const grid *space, const json_t *value);

/* read_axes for each grid. Every key must be that of some grid's axis. `value` may be NULL. */
bool read_grid(const json_t *value, search_space *space, failure *why);

/* Whether to search an axis when a request has no grid: whether `kernel_given`, which may be NULL,
 * and the kernel that was read from it leave the axis open. */
bool axis_is_open(const grid *space, const axis *asked, const json_t *kernel_given);

void write_grid(json_writer *out, const grid *space);

/* The same with one value on each axis. Where there are several kernels it names its own, and a
 * sum's second term is under "plus". */
void write_candidate(json_writer *out, const search_space *space, const recipe *terms,
                     size_t penalty);
