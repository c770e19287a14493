/* Kernels that only the tests register, to show that nothing else need know of a new one. */
#include <math.h>

#include "core/interface/fit.h"

/* ---- Only `extract` and `score`, and a parameter of its own ---- */

static const parameter EDGE_WORTH = {
    .name = "edge_worth",
    .summary = "How many vertices an edge counts for.",
    .type = TYPE_NUMBER,
    .effect = AFFECTS_FEATURES,
    .default_value = 1,
    .maximum = 100,
    .fine_grid = NUMBER_LIST(0, 1, 4),
};

static bool extract_size(const kernel_spec *spec, const adjacency *source, buffer *out,
                         work_context *context, failure *why) {
    (void)context, (void)why;
    double edges = source->first[source->vertex_count] / 2.0;
    BUFFER_PUSH(out, double, source->vertex_count + spec_number(spec, &EDGE_WORTH) * edges);
    return true;
}

static double size_at(block_slice graphs, uint32_t position) {
    return *(const double *)(const void *)slice_features(graphs, position).data;
}

static bool score_sizes(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                        work_context *context, failure *why) {
    (void)spec, (void)context, (void)why;
    for (uint32_t r = 0; r < pairs->rows.count; r++)
        for (uint32_t c = 0; c < pairs->columns.count; c++) {
            double gap = fabs(size_at(pairs->rows, r) - size_at(pairs->columns, c));
            tile_scores_set(out, r, c, (pair_score){1 / (1 + gap), gap});
        }
    return true;
}

const kernel KERNEL_SIZE = {
    .name = "size",
    .summary = "Compares nothing but the graphs' sizes.",
    .family = "other",
    .features_name = "size-1",
    .parameters = {&EDGE_WORTH},
    .operations = &(const kernel_operations){extract_size, score_sizes},
};

/* ---- A framework: the square of another kernel ---- */

static const parameter BASE = {
    .name = "base",
    .summary = "The kernel to square.",
    .type = TYPE_KERNEL,
    .effect = AFFECTS_FEATURES,
    .default_kernel = &KERNEL_SIZE,
};

static bool extract_base(const kernel_spec *spec, const adjacency *source, buffer *out,
                         work_context *context, failure *why) {
    kernel_spec base = spec_base(spec, &BASE);
    return operations_of(&base)->extract(&base, source, out, context, why);
}

static bool score_squares(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                          work_context *context, failure *why) {
    kernel_spec base = spec_base(spec, &BASE);
    tile uncut = {pairs->rows, pairs->columns};
    if (!operations_of(&base)->score(&base, &uncut, out, context, why)) return false;
    for (size_t r = 0; out->values && r < pairs->rows.count; r++)
        for (size_t c = 0; c < pairs->columns.count; c++)
            out->values[r * out->stride + c] *= out->values[r * out->stride + c];
    return true;
}

static bool base_accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                         failure *why) {
    kernel_spec base = spec_base(spec, &BASE);
    return kernel_accepts(&base, subject, limits, why);
}

static bool fit_base(kernel_spec *spec, const graph_list *graphs, work_context *context,
                     failure *why) {
    kernel_spec base = spec_base(spec, &BASE), fit;
    if (!fit_of(&base, graphs, &fit, context, why)) return false;
    bool set = spec_set_base(spec, &BASE, &fit);
    spec_release(&fit);
    return set || failure_no_memory(why);
}

const kernel KERNEL_SQUARE = {
    .name = "square",
    .summary = "The square of another kernel's value.",
    .family = "framework",
    .features_name = "square-1",
    .parameters = {&BASE},
    .operations =
        &(const kernel_operations){extract_base, score_squares, base_accepts, .fit = fit_base},
};
