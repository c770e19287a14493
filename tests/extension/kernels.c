/* A kernel that only the tests register, to show that nothing else need know of a new one. */
#include <math.h>

#include "core/interface/kernel.h"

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
