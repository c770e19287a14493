/* {"h": [1, 2, 3], "sigma": [5, "auto"], "form": ["laplacian"], "edge_labels": true, "C": [1, 10]}
 */
#pragma once

#include <jansson.h>

#include "core/learn/grid.h"
#include "server/json/write.h"

/* Fills the axes that `value` lists, checked against `space->base`. */
bool read_grid(const json_t *value, grid *space, failure *why);

/* The axes to search, as a bit set, when a request has no grid: those that `kernel_given`, which
 * may be NULL, and the kernel that was read from it leave open. */
unsigned grid_open_axes(const json_t *kernel_given, const kernel_spec *base);

void write_grid(json_writer *out, const grid *space);

/* The same with one value on each axis. */
void write_candidate(json_writer *out, const grid *space, size_t candidate);
