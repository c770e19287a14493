/* The Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011). */
#include "core/kernels/wl.h"

#include "core/graph/refinement.h"
#include "core/kernels/overlap.h"

static uint64_t keep(uint64_t code, const feature_options *options) {
    (void)options;
    return code;
}

static bool refine(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    refine_labels(writer->source, codes, next);
    return true;
}

bool wl_count_subtrees(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, 0, keep, refine, why);
}

HISTOGRAM_FEATURES(WL_SUBTREES, "subtrees-1", wl_count_subtrees);

const kernel KERNEL_WL = {
    .name = "wl",
    .summary = "Weisfeiler-Lehman subtree: counts pairs of vertices with equal neighbourhoods",
    .takes = TAKES_H,
    HISTOGRAM_KERNEL(WL_SUBTREES, wl_count_subtrees, OVERLAP_PRODUCT),
};
