#include "core/interface/parameter.h"

#include "core/graph/graph.h"

const parameter PARAMETER_H = {DEPTH_PARAMETER};

const parameter PARAMETER_NORMALIZE = {
    .name = "normalize",
    .summary = "Scale values so that a graph scores 1 against itself.",
    .type = TYPE_BOOLEAN,
    .effect = AFFECTS_VALUE,
    .default_value = true,
};

const parameter PARAMETER_EDGE_LABELS = {
    .name = "edge_labels",
    .summary = "Turn each edge into a vertex that carries its label.",
    .type = TYPE_BOOLEAN,
    .effect = AFFECTS_FEATURES,
    .fine_grid = NUMBER_LIST(false, true),
    .graph_flags = GRAPH_HAS_EDGE_LABELS,
};

const calibration *calibration_retain(const calibration *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void calibration_release(const calibration *self) {
    if (self && refcount_release(&self->references)) free((void *)self);
}
