/* The parameters of the edit distance kernels, and the step from a distance to a value. */
#pragma once

#include "core/engines/edit_distance/pair.h"
#include "core/interface/kernel.h"

extern const parameter PARAMETER_VERTEX_COST, PARAMETER_VERTEX_LABEL_COST, PARAMETER_EDGE_COST,
    PARAMETER_EDGE_LABEL_COST, PARAMETER_EDIT_SIGMA;

/* Costs are whole thousandths. The unit is their greatest common divisor, so that all arithmetic is
 * exact and a bound can be rounded up to the next distance that is possible. */
typedef struct {
    edit_costs costs;
    int32_t thousandths_a_unit;
    double sigma;
} edit_model;

edit_model edit_model_of(const kernel_spec *spec);

#define UNIT_COST_MODEL ((edit_model){{1, 1, 1, 1}, 1000})

double edit_distance(const edit_model *self, int32_t units);
double edit_value(const edit_model *self, double distance);
pair_score edit_score(const edit_model *self, int32_t units);

/* The most units whose score is as good as the cutoff, which may be NULL. Negative if none is. */
int32_t edit_limit(const edit_model *self, const pair_score *cutoff);

/* Fails for graphs that cost more than MOST_EDIT_UNITS to insert. */
bool edit_check_size(int64_t units, failure *why);
