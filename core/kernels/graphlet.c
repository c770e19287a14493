/* The graphlet kernel (Shervashidze et al., 2009), over connected graphlets and without sampling:
 * counts the induced subgraphs of each shape. */
#include "core/engines/histogram/operations.h"
#include "core/graph/graphlets.h"

static const parameter SIZE = {
    .name = "size",
    .summary = "How many vertices each graphlet has.",
    .type = TYPE_INTEGER,
    .default_value = 5,
    .minimum = 3,
    .maximum = 5,
    .fine_grid = NUMBER_LIST(3, 4, 5),
};

/* Two sums over a graph's degrees. The first bounds its counts, and the second the time to find
 * them. */
static const double MOST_COUNT = 1e17, MOST_STEPS = 4e9;

static void sum_degrees(const adjacency *source, int64_t size, double *count, double *steps) {
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        double degree = adjacency_degree(source, v), power = 1;
        for (int64_t i = 1; i < size; i++) power *= degree;
        *count += power;
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            double smaller = MIN(degree, adjacency_degree(source, source->neighbours[i]));
            if (source->neighbours[i] < v) *steps += size == 5 ? smaller * smaller : smaller;
        }
    }
}

static bool check_degrees(const adjacency *source, int size, failure *why) {
    double count = 0, steps = 0;
    sum_degrees(source, size, &count, &steps);
    return (count <= MOST_COUNT && steps <= MOST_STEPS) ||
           failure_set(why, FAILURE_LIMIT, "kernel_limit",
                       "A graph %s for graphlets of %d vertices. Use a smaller size or a kernel "
                       "such as wl, or filter the graph out.",
                       steps > MOST_STEPS ? "is too dense" : "has too large a hub", size);
}

static bool count_graphlets(histogram_writer *writer, failure *why) {
    uint64_t counts[MOST_GRAPHLETS];
    int size = (int)spec_integer(writer->spec, &SIZE);
    if (!check_degrees(writer->source, size, why) ||
        !graphlets_count(writer->source, size, counts, writer->context, why))
        return false;
    counter_start(&writer->level, MOST_GRAPHLETS);
    for (uint32_t shape = 0; shape < MOST_GRAPHLETS; shape++)
        if (counts[shape])
            histogram_add(writer, (occurrence){.key = hash_mix(shape + 1),
                                               .count = counts[shape],
                                               .vertex = WHOLE_GRAPH,
                                               .detail = {"shape", shape}});
    return histogram_end_level(writer, why);
}

const kernel KERNEL_GRAPHLET = {
    .name = "graphlet",
    .summary = "Graphlet: counts pairs of small connected subgraphs of the same shape",
    .features_name = "graphlets-1",
    .ignores_node_labels = true,
    .parameters = {&SIZE, &PARAMETER_NORMALIZE, &PARAMETER_SIMILARITY, &PARAMETER_RARITY,
                   &PARAMETER_RARITY_WEIGHTS},
    HISTOGRAM_KERNEL(count_graphlets, SIMILARITY_DOT_PRODUCT, .large_counts = true),
};
