/* The units of a corpus's weights and measurements. It is the calibration of mdka, wwl and
 * graph-hopper, and makes their values the same whichever units the numbers were given in. */
#pragma once

#include "core/interface/parameter.h"

typedef struct {
    double mean, deviation;
} column_moments;

typedef struct {
    calibration header;
    double weight_unit; /* positive; each weight is divided by it */
    uint32_t column_count;
    column_moments columns[]; /* one for each of a vertex's measurements */
} scaler;

extern const calibration_type SCALER_TYPE;

/* Copies `columns`. NULL when memory runs out. */
const scaler *scaler_new(double weight_unit, const column_moments *columns, uint32_t column_count);

/* A measurement in a column that the scaler does not know stays as it is. */
static inline column_moments scaler_moments(const scaler *self, uint32_t column) {
    return self && column < self->column_count ? self->columns[column] : (column_moments){0, 1};
}

static inline double scaler_standardize(const scaler *self, uint32_t column, double value) {
    column_moments moments = scaler_moments(self, column);
    return (value - moments.mean) / moments.deviation;
}
