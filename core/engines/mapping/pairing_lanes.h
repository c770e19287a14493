/* What a cost's *_lanes.c file needs to turn a dense pair into an assignment problem. */
#pragma once

#include "core/assign/shape.h"
#include "core/engines/mapping/model.h"

enum { PAIRING_SCRATCH_ROWS = 3 };

typedef struct {
    const point_set *rows, *columns;
    assignment *problem;
    uint32_t dummies;
    float scale;          /* from the point sets' unit to the solver's */
    float_lanes *scratch; /* PAIRING_SCRATCH_ROWS rows, each as wide as the problem */
} pairing;

LANES_INLINE const float_lanes *axis_lanes(const point_set *source, uint32_t axis) {
    return (const float_lanes *)point_set_lanes(source, axis);
}

LANES_INLINE lanes rounded_cost(float_lanes distance, float scale) {
    /* The product is exact, so fusing it changes nothing. */
    float_lanes units = lanes_add_product(lanes_of_float(0.5f), distance, lanes_of_float(scale));
    return lanes_from_float(units) * ASSIGN_UNIT;
}

/* The first guess at the duals. If the columns were the rows moved by some shift, the optimal duals
 * would fall linearly in the direction of that shift. So a cost projects the columns onto the
 * difference between the two sets' sums, an axis at a time, and the duals fall along that. */

LANES_INLINE void add_projection(shape size, float_lanes *projection,
                                 const float_lanes *coordinates, float slope) {
    float_lanes factor = lanes_of_float(slope);
    EACH_VECTOR(v, size) projection[v] = lanes_add_product(projection[v], coordinates[v], factor);
}

LANES_INLINE void guess_duals(shape size, const pairing *pair, const float_lanes *projection,
                              float rate) {
    lanes *duals = row_of(size, pair->problem, ASSIGN_DUALS);
    EACH_VECTOR(v, size) {
        lanes guess = lanes_from_float(ASSIGN_MAX_UNITS - projection[v] * rate);
        guess = lanes_min(guess, lanes_of(2 * ASSIGN_MAX_UNITS)) * ASSIGN_UNIT;
        duals[v] = lanes_select(is_absent(duals[v]), duals[v], guess);
    }
}
