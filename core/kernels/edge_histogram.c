/* The edge label histogram kernel (Sugiyama and Borgwardt, 2015): counts the arcs of each label. An
 * undirected edge is two arcs. */
#include "core/engines/histogram/operations.h"

static bool count_arcs(histogram_writer *writer, failure *why) {
    enum { ARCS_BETWEEN_CHECKS = 1 << 14 };
    const adjacency *source = writer->source;
    counter_start(&writer->level, 4);
    for (uint32_t v = 0; v < source->vertex_count; v++)
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            const char *label = adjacency_arc(source, i, false).label;
            if (label)
                histogram_add(writer, (occurrence){.key = label_code(label, true),
                                                   .count = 1,
                                                   .vertex = source->neighbours[i],
                                                   .length = 1,
                                                   .start = v,
                                                   .is_pair = true});
            if ((i + 1) % ARCS_BETWEEN_CHECKS == 0 && !histogram_continue(writer, why))
                return false;
        }
    return histogram_end_level(writer, why);
}

const kernel KERNEL_EDGE_HISTOGRAM = {
    .name = "edge-histogram",
    .summary = "Edge histogram: counts pairs of edges with equal labels",
    .features_name = "arcs-1",
    .never_subdivides = true,
    .ignores_node_labels = true,
    .parameters = {HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_arcs, SIMILARITY_DOT_PRODUCT),
};
