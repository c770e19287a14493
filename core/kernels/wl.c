/* The Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011), and the optimal assignment
 * kernel over the same labels (Kriege, Giscard and Wilson, 2016). Each level refines the one
 * before, so the best assignment is the intersection of the histograms. */
#include "core/engines/histogram/operations.h"
#include "core/graph/refinement.h"

static bool refine(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    refine_labels(writer->source, codes, next);
    return true;
}

static bool count_subtrees(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, NULL, refine, why);
}

const kernel KERNEL_WL = {
    .name = "wl",
    .summary = "Weisfeiler-Lehman subtree: counts pairs of vertices with equal neighbourhoods",
    .features_name = "subtrees-1",
    .parameters = {&PARAMETER_H, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_subtrees, SIMILARITY_DOT_PRODUCT),
};

const kernel KERNEL_WL_OA = {
    .name = "wl-oa",
    .summary = "Weisfeiler-Lehman optimal assignment: matches equal neighbourhoods one to one",
    .features_name = "subtrees-1",
    .parameters = {&PARAMETER_H, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_subtrees, SIMILARITY_INTERSECTION),
};
