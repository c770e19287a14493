/* The Weisfeiler-Lehman subtree kernel (Shervashidze et al., 2011), and the optimal assignment
 * kernel over the same labels (Kriege, Giscard and Wilson, 2016). Each level refines the one
 * before, so the best assignment is the intersection of the histograms.
 *
 * With a base, wl is the framework of the first paper: the base kernel, summed over the graph as it
 * is labeled at each level. */
#include "core/engines/histogram/operations.h"
#include "core/graph/derived.h"
#include "core/graph/refinement.h"
#include "core/kernels/framework.h"

static bool refine(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    refine_labels(writer->source, codes, next);
    return true;
}

static bool count_subtrees(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, NULL, refine, why);
}

static bool visit_levels(const kernel_spec *spec, const adjacency *source, stage_visitor *visit,
                         void *closure, failure *why) {
    size_t count = source->vertex_count;
    uint64_t *codes = ALLOCATE(uint64_t, 2 * count);
    if (!codes) return failure_no_memory(why);
    uint64_t *next = codes + count;
    for (uint32_t v = 0; v < count; v++) codes[v] = adjacency_code(source, v);
    bool going = visit(closure, &(stage){source, .last = 0}, why);
    for (uint32_t level = 1; going && level <= spec_depth(spec); level++) {
        refine_labels(source, codes, next);
        memcpy(codes, next, count * sizeof *codes);
        derived_graph relabeled;
        going = (derived_relabeled(source, codes, &relabeled) || failure_no_memory(why)) &&
                visit(closure, &(stage){&relabeled.graph, .first = level, .last = level}, why);
        derived_free(&relabeled);
    }
    free(codes);
    return going;
}

static const kernel *wl_over(const kernel_spec *base);

static const parameter BASE = {BASE_PARAMETER, .descriptor_over = wl_over};

#define WL_FRAMEWORK                                                                               \
    .name = "wl", .parameters = {&PARAMETER_H, &PARAMETER_NORMALIZE, &BASE},                       \
    FRAMEWORK(visit_levels, "round")

static const kernel WL_JOINED = {WL_FRAMEWORK, JOINED("wl-joined-1")};
static const kernel WL_SUMMED = {WL_FRAMEWORK, SUMMED("wl-summed-1")};

static const kernel *wl_over(const kernel_spec *base) {
    return framework_can_join(base) ? &WL_JOINED : &WL_SUMMED;
}

const kernel KERNEL_WL = {
    .name = "wl",
    .summary = "Weisfeiler-Lehman subtree: counts pairs of vertices with equal neighbourhoods",
    .features_name = "subtrees-1",
    .parameters = {&PARAMETER_H, HISTOGRAM_PARAMETERS, &BASE},
    HISTOGRAM_KERNEL(count_subtrees, SIMILARITY_DOT_PRODUCT),
};

const kernel KERNEL_WL_OA = {
    .name = "wl-oa",
    .summary = "Weisfeiler-Lehman optimal assignment: matches equal neighbourhoods one to one",
    .features_name = "subtrees-1",
    .parameters = {&PARAMETER_H, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_subtrees, SIMILARITY_INTERSECTION),
};
