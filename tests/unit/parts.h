/* Random direction, weights and measurements for a graph. */
#pragma once

#include "core/base/hash.h"
#include "core/graph/builder.h"
#include "tests/unit/support.h"

static inline double random_between(uint64_t *seed, double least, double most) {
    return least + (most - least) * (double)random_below(seed, 1 << 20) / (1 << 20);
}

/* Releases `plain`. `parts` holds GRAPH_DIRECTED, GRAPH_HAS_WEIGHTS and GRAPH_HAS_MEASUREMENTS. The
 * number of measurements varies from graph to graph, and some have none. */
static inline const graph *with_parts(uint64_t *seed, const graph *plain, unsigned parts) {
    graph_contents contents;
    assert_ok(graph_unpack(plain, &contents, &why));
    graph_builder builder = {0};
    size_t measured = parts & GRAPH_HAS_MEASUREMENTS ? random_below(seed, 4) : 0;
    for (uint32_t v = 0; v < contents.vertex_count; v++) {
        double values[] = {random_between(seed, -1, 1), random_between(seed, 900, 1000), 7};
        builder_add_vertex(&builder, contents.labels[contents.label_of[v]], NULL);
        if (measured) builder_measure_vertex(&builder, values, measured);
    }
    for (uint32_t e = 0; e < contents.listed_edge_count; e++) {
        graph_edge edge = contents.edges[e];
        double weight = random_between(seed, -1, 4);
        builder_add_link(&builder, edge.from, edge.to, contents.edge_labels[edge.label],
                         parts & GRAPH_DIRECTED, parts & GRAPH_HAS_WEIGHTS ? &weight : NULL);
    }
    const graph *built = NULL;
    assert_ok(built = builder_finish(&builder, graph_id(plain), NULL, &why));
    builder_free(&builder);
    graph_contents_free(&contents);
    graph_release(plain);
    return built;
}
