/* The switch of the kernels that are published both with and without vertex labels. */
#pragma once

#include "core/interface/kernel.h"

extern const parameter PARAMETER_NODE_LABELS;

typedef bool feature_extractor(const kernel_spec *spec, const adjacency *source, buffer *out,
                               work_context *context, failure *why);

/* Calls `extract`, on a graph whose own vertices all have one label if the switch is off. */
bool node_labels_extract(feature_extractor *extract, const kernel_spec *spec,
                         const adjacency *source, buffer *out, work_context *context, failure *why);
