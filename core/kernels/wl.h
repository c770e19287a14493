#pragma once

#include "core/features/histogram.h"

extern const feature_type WL_SUBTREES;
histogram_counter wl_count_subtrees;
