#include <math.h>

#include "core/learn/smo.h"
#include "core/simd/lanes.h"

/* The greatest value that each lane has seen, and the first row that had it. */
typedef struct {
    float_lanes values;
    lanes rows;
} leaders;

LANES_INLINE float_lanes greater_of(float_lanes a, float_lanes b) {
    return (float_lanes)lanes_select(a > b, (lanes)a, (lanes)b);
}

LANES_INLINE void offer(leaders *self, float_lanes values, uint32_t vector) {
    self->rows = lanes_select(values > self->values, lanes_positions(vector), self->rows);
    self->values = greater_of(values, self->values);
}

LANES_INLINE float_lanes greatest_lane(float_lanes x) {
    if (LANES > 8) x = greater_of(x, LANES_SWAPPED(x, 8));
    if (LANES > 4) x = greater_of(x, LANES_SWAPPED(x, 4));
    x = greater_of(x, LANES_SWAPPED(x, 2));
    return greater_of(x, LANES_SWAPPED(x, 1));
}

/* Ties go to the first row, so that the number of lanes does not matter. */
LANES_INLINE uint32_t leading_row(const leaders *self) {
    signed_lanes leads = self->values == greatest_lane(self->values);
    return lanes_least(lanes_select(leads, self->rows, lanes_of(UINT32_MAX)))[0];
}

LANES_INLINE float_lanes *vectors(float *aligned) { return (float_lanes *)(void *)aligned; }

smo_pair LANES_NAME(smo_advance)(const smo_state *self, smo_pair moved, float step) {
    uint32_t count = gram_stride(self->matrix->size) / LANES;
    float_lanes *residuals = vectors(self->residuals);
    const float_lanes *rise = vectors(self->rise), *fall = vectors(self->fall);
    const float_lanes *diagonal = vectors(self->diagonal);

    const float_lanes *raised = vectors(gram_row(self->matrix, moved.up));
    const float_lanes *lowered = vectors(gram_row(self->matrix, moved.down));
    leaders rising = {lanes_of_float(-INFINITY)};
    for (uint32_t v = 0; v < count; v++) {
        residuals[v] -= step * (raised[v] - lowered[v]);
        offer(&rising, residuals[v] + rise[v], v);
    }

    uint32_t up = leading_row(&rising);
    float slope = self->residuals[up] + self->rise[up], own = self->diagonal[up];
    const float_lanes *row = vectors(gram_row(self->matrix, up));
    float_lanes violations = {0};
    leaders falling = {0};
    for (uint32_t v = 0; v < count; v++) {
        float_lanes gap = greater_of(slope - (residuals[v] + fall[v]), (float_lanes){0});
        float_lanes curvature =
            greater_of(own + diagonal[v] - 2 * row[v], lanes_of_float(SMO_LEAST_CURVATURE));
        violations = greater_of(gap, violations);
        offer(&falling, gap * gap / curvature, v);
    }
    return (smo_pair){up, leading_row(&falling), greatest_lane(violations)[0]};
}

void LANES_NAME(smo_add_row)(const gram *matrix, size_t row, double weight, double *restrict sums) {
    const float *cells = gram_row(matrix, row);
    for (size_t i = 0, size = matrix->size; i < size; i++) sums[i] += weight * cells[i];
}
