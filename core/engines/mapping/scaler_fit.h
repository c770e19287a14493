#pragma once

#include "core/engines/mapping/scaler.h"
#include "core/interface/graph_list.h"

/* Where a graph's features hold its weights and measurements. */
typedef struct {
    uint32_t half_edges;
    const double *weights; /* NULL when all are 1 */

    /* Vertex v's measurement c is number v * vertex_stride + c * column_stride. */
    uint32_t measured_count, measurement_count;
    const double *measurements;
    size_t vertex_stride, column_stride;
} graph_numbers;

typedef graph_numbers numbers_reader(span features);

/* A column's mean and population deviation are over the vertices that have it, and one that never
 * varies gets a deviation of 1. */
const scaler *scaler_fit(const graph_list *list, numbers_reader *read, work_context *context,
                         failure *why);
