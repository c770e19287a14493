/* The vectors of a graph's vertices, level by level. x_0(v) is the one-hot vector of v's label,
 * followed by its standardized measurements, and
 *
 *   x_t(v) = x_{t-1}(v) + Σ w(u, v) · (x_{t-1}(u) + e(v, u)),
 *
 * over v's neighbours u, where e is the one-hot vector of the edge's type, or 0 for a plain edge.
 * Without weights and measurements these are counts, and exact up to 2^53. Sums that round do so in
 * a way that does not depend on how the vertices are numbered. */
#pragma once

#include "core/engines/mapping/axes.h"
#include "core/engines/mapping/scaler.h"

/* A graph whose labels, types of edge and measurements have axes. It borrows all of its arrays. */
typedef struct {
    label_histogram histogram;
    const uint32_t *label_axes;         /* by vertex */
    const uint32_t *first, *neighbours; /* as in an adjacency */
    const uint32_t *type_axes;          /* by half-edge; NULL when all are NO_AXIS */

    /* By half-edge, and ascending at each vertex; NULL when all are 1. */
    const double *weights;

    /* The first `measured_count` vertices each have `measurement_count` measurements. */
    uint32_t measured_count, measurement_count;
    const uint32_t *measurement_axes;
    const double *measurements;

    const scaler *scaler; /* NULL leaves weights and measurements as they are */
} vector_graph;

static inline double vector_graph_weight(const vector_graph *self, uint32_t half_edge) {
    double weight = self->weights ? self->weights[half_edge] : 1;
    return self->scaler ? coordinate_clamped(weight / self->scaler->weight_unit) : weight;
}

static inline double vector_graph_measurement(const vector_graph *self, uint32_t vertex,
                                              uint32_t column) {
    double value = self->measurements[(size_t)vertex * self->measurement_count + column];
    return coordinate_clamped(scaler_standardize(self->scaler, column, value));
}

/* The ranked vectors of one level. The caller frees `vectors`, even on failure. */
bool aggregate_to_level(const vector_graph *source, uint32_t level, point_list *vectors,
                        work_context *context, failure *why);

/* Appends the label histogram, and a point table for each level from `first_level` on. */
bool aggregate_into_tables(const vector_graph *source, uint32_t first_level, uint32_t level_count,
                           buffer *out, work_context *context, failure *why);
