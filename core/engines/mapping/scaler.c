#include "core/engines/mapping/scaler.h"

#include "core/base/hash.h"

/* A scaler has no levels, so it is never truncated. */
const calibration_type SCALER_TYPE = {NULL};

const scaler *scaler_new(double weight_unit, const column_moments *columns, uint32_t column_count) {
    size_t size = column_count * sizeof *columns;
    scaler *self = malloc(sizeof *self + size);
    if (!self) return NULL;
    self->weight_unit = weight_unit;
    self->column_count = column_count;
    for (uint32_t i = 0; i < column_count; i++) /* adding 0 leaves no -0, which JSON would lose */
        self->columns[i] = (column_moments){columns[i].mean + 0.0, columns[i].deviation};
    uint64_t id = hash_bytes(self->columns, size, hash_bytes(&weight_unit, sizeof weight_unit, 0));
    self->header = (calibration){1, &SCALER_TYPE, id};
    return self;
}
