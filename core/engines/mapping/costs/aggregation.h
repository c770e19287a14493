/* The vectors of a graph's vertices, level by level. x_0(v) is the one-hot vector of v's label, and
 *
 *   x_t(v) = x_{t-1}(v) + Σ (x_{t-1}(u) + e(v, u)),
 *
 * over v's neighbours u, where e is the one-hot vector of the edge's type, or 0 for a plain edge.
 * Counts are exact up to 2^53. Sums that round do so in a way that does not depend on how the
 * vertices are numbered. */
#pragma once

#include "core/engines/mapping/axes.h"

/* A graph whose labels and types of edge have become axes. It borrows all of its arrays. */
typedef struct {
    label_histogram histogram;
    const uint32_t *label_axes;         /* by vertex */
    const uint32_t *first, *neighbours; /* as in an adjacency */
    const uint32_t *type_axes;          /* by half-edge; NULL when all are NO_AXIS */
} vector_graph;

/* The ranked vectors of one level. The caller frees `vectors`, even on failure. */
bool aggregate_to_level(const vector_graph *source, uint32_t level, point_list *vectors,
                        work_context *context, failure *why);

/* Appends the label histogram, and a point table for each level from `first_level` on. */
bool aggregate_into_tables(const vector_graph *source, uint32_t first_level, uint32_t level_count,
                           buffer *out, work_context *context, failure *why);
