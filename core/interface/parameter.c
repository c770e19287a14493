#include "core/interface/parameter.h"

#include "core/graph/adjacency.h"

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
    .summary = "native tells neighbours apart by the edge that leads to them. true turns each edge "
               "into a vertex that carries its label, and false leaves the labels out.",
    .type = TYPE_CHOICE,
    .effect = AFFECTS_FEATURES,
    .choices = (const char *const[]){[EDGE_LABELS_IGNORED] = "false",
                                     [EDGE_LABELS_AS_VERTICES] = "true",
                                     [EDGE_LABELS_NATIVE] = "native",
                                     NULL},
    .default_value = EDGE_LABELS_NATIVE,
    .fine_grid = NUMBER_LIST(EDGE_LABELS_IGNORED, EDGE_LABELS_NATIVE),
    .graph_part = GRAPH_HAS_EDGE_LABELS,
};

#define PART_SWITCH .type = TYPE_BOOLEAN, .effect = AFFECTS_FEATURES, .default_value = true

const parameter PARAMETER_DIRECTION = {
    .name = "direction",
    .summary = "Tell the arcs that leave a vertex from those that arrive.",
    .graph_part = GRAPH_DIRECTED,
    PART_SWITCH,
};

const parameter PARAMETER_EDGE_WEIGHTS = {
    .name = "edge_weights",
    .summary = "Use the edges' weights.",
    .graph_part = GRAPH_HAS_WEIGHTS,
    PART_SWITCH,
};

const parameter PARAMETER_NODE_ATTRIBUTES = {
    .name = "node_attributes",
    .summary = "Use the vertices' measurements.",
    .graph_part = GRAPH_HAS_MEASUREMENTS,
    PART_SWITCH,
};

const calibration *calibration_retain(const calibration *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void calibration_release(const calibration *self) {
    if (self && refcount_release(&self->references)) free((void *)self);
}
