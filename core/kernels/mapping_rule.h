/* What search and explanations need to know about a mapping kernel. */
#pragma once

#include "core/engines/mapping/bounds/query.h"
#include "core/engines/mapping/match.h"
#include "core/kernels/kernel.h"

struct mapping_rule {
    const mapping_cost *cost;
    bool bounds_edits; /* its distance and its mapping bound the graph edit distance */
};

static inline mapping_model mapping_model_of(const kernel_spec *spec) {
    return (mapping_model){spec->kernel->mapping->cost, kernel_levels(spec), spec->standardizer};
}

static inline bound_order mapping_order_of(const kernel_spec *spec) {
    return (bound_order){spec->form == FORM_LAPLACIAN ? ORDER_BY_LAPLACIAN_VALUE
                                                      : ORDER_BY_GAUSSIAN_VALUE,
                         spec->sigma};
}
