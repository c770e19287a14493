/* The axes of one graph's points. Each vertex label has one, and a cost may ask for more by their
 * codes: for types of edge, say. Those join the label histogram with a count of 0, so the rest of
 * the engine treats them as labels that no vertex carries. */
#pragma once

#include "core/engines/mapping/points.h"

#define NO_AXIS UINT32_MAX

typedef struct {
    label_histogram histogram;
    const uint32_t *of_vertex; /* the axis of each vertex's label */
    const uint32_t *of_code;   /* the axis of each code that was asked for; NO_AXIS for a 0 */
    void *allocation;
    growing_claim claim;
} graph_axes;

/* `codes` may repeat, and is NULL if there are none; `of_code` is then NULL too. The result borrows
 * from `source`. Whether or not this succeeds, it is fit for graph_axes_close. */
bool graph_axes_open(graph_axes *self, const adjacency *source, const uint64_t *codes, size_t count,
                     work_context *context, failure *why);
void graph_axes_close(graph_axes *self);
