/* The kernel for those who name none. docs/kernels.md gives the rule and the evidence for it. */
#pragma once

#include "core/graph/totals.h"
#include "core/interface/kernel.h"

/* It uses every part of the graphs, accepts them all, and takes near-linear time on each. */
const kernel *automatic_kernel(const graph_totals *graphs, const kernel_limits *limits);
