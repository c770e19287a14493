/* The parameters of the mapping distance kernels, and what the engine reads from a spec. */
#pragma once

#include "core/engines/mapping/model.h"

extern const parameter PARAMETER_SIGMA, PARAMETER_FORM, PARAMETER_STANDARDIZER;

/* A mapping distance kernel's `definition`. */
typedef struct {
    const mapping_cost *cost;
    bool bounds_edits; /* its distance and its mapping bound the graph edit distance */
} mapping_definition;

static inline const mapping_definition *mapping_definition_of(const kernel_spec *spec) {
    return spec->kernel->definition;
}

mapping_model mapping_model_of(const kernel_spec *spec);

/* How the levels' distances become a value. It borrows from its spec. */
typedef struct {
    uint32_t level_count;
    const double *sigma;
    bool laplacian, normalize;
} value_rule;

value_rule value_rule_of(const kernel_spec *spec);

/* It never rises when a distance does, so lower bounds on the distances bound it from above. */
double mapping_value(const value_rule *rule, const double *distances);
