/* The parameters of the mapping distance kernels, and what the engine reads from a spec. */
#pragma once

#include "core/engines/mapping/model.h"

extern const parameter PARAMETER_STANDARDIZER, PARAMETER_SCALER;

/* A kernel takes one of these two pairs, which differ in their defaults and their grids. */
extern const parameter PARAMETER_SIGMA, PARAMETER_FORM;
extern const parameter PARAMETER_LAPLACIAN_SIGMA, PARAMETER_LAPLACIAN_FORM;

/* A mapping distance kernel's `definition`. */
typedef struct {
    const mapping_cost *cost;
    const parameter *sigma, *form;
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

static inline pair_score mapping_score(const value_rule *rule, const double *distances) {
    pair_score score = {mapping_value(rule, distances)};
    for (uint32_t level = 0; level < rule->level_count; level++) score.distance += distances[level];
    return score;
}
