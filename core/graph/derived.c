#include "core/graph/derived.h"

#include <string.h>

#include "core/base/counter.h"

bool derived_relabeled(const adjacency *source, const uint64_t *codes, derived_graph *self) {
    size_t count = source->vertex_count;
    *self = (derived_graph){*source};
    adjacency *out = &self->graph;
    counter distinct = {0};
    counter_start(&distinct, count);
    for (uint32_t v = 0; v < count; v++) counter_add(&distinct, codes[v], 1);
    counter_sort(&distinct);
    if (!distinct.failed)
        self->allocation =
            ALLOCATE(char, distinct.used * sizeof *out->labels + count * sizeof *out->label_of);
    if (self->allocation) {
        out->label_count = distinct.used;
        out->labels = self->allocation;
        out->label_of = (uint32_t *)(out->labels + out->label_count);
    }
    for (uint32_t v = 0; self->allocation && v < count; v++) {
        const counter_entry *found =
            bsearch(&codes[v], distinct.entries, distinct.used, sizeof *found, compare_uint64);
        uint32_t label = out->label_of[v] = found - distinct.entries;
        out->labels[label] = source->labels[source->label_of[v]];
        out->labels[label].code = codes[v];
    }
    counter_free(&distinct);
    return self->allocation;
}

/* Keeps the labels that still occur. `position` is scratch, with room for the source's labels. */
static void drop_unused_labels(const adjacency *source, adjacency *out, uint32_t *position) {
    memset(position, 0, source->label_count * sizeof *position);
    for (uint32_t v = 0; v < out->vertex_count; v++) position[out->label_of[v]] = true;
    out->label_count = 0;
    for (uint32_t label = 0; label < source->label_count; label++)
        if (position[label])
            out->labels[position[label] = out->label_count++] = source->labels[label];
    for (uint32_t v = 0; v < out->vertex_count; v++) out->label_of[v] = position[out->label_of[v]];
}

bool derived_subgraph(const adjacency *source, const uint32_t *ranks, uint32_t least,
                      derived_graph *self) {
    size_t vertices = source->vertex_count, half_edges = source->first[vertices];
    size_t width = source->measurement_count;
    size_t size = source->label_count * sizeof(coded_label) + vertices * width * sizeof(double) +
                  half_edges * sizeof(uint64_t) +
                  (2 * half_edges + 4 * vertices + 1) * sizeof(uint32_t);
    *self = (derived_graph){*source, .allocation = malloc(size)};
    if (!self->allocation) return false;
    adjacency *out = &self->graph;
    out->labels = self->allocation;
    double *measurements = (double *)(out->labels + source->label_count);
    uint64_t *types = (uint64_t *)(measurements + vertices * width), any_type = 0;
    uint32_t *arcs = (uint32_t *)(types + half_edges), *kept = arcs + half_edges;
    uint32_t *position = kept + vertices;
    out->neighbours = position + vertices;
    out->label_of = out->neighbours + half_edges;
    out->first = out->label_of + vertices;

    out->vertex_count = out->first[0] = 0;
    for (uint32_t v = 0; v < vertices; v++)
        if (ranks[v] >= least) kept[position[v] = out->vertex_count++] = v;
    for (uint32_t v = 0, end = 0; v < out->vertex_count; out->first[++v] = end) {
        out->label_of[v] = source->label_of[kept[v]];
        for (size_t i = 0; i < width; i++)
            measurements[v * width + i] = source->measurements[kept[v] * width + i];
        for (uint32_t i = source->first[kept[v]]; i < source->first[kept[v] + 1]; i++) {
            if (ranks[source->neighbours[i]] < least) continue;
            if (source->arcs) arcs[end] = source->arcs[i];
            any_type |= types[end] = adjacency_type(source, i);
            out->neighbours[end++] = position[source->neighbours[i]];
        }
    }
    drop_unused_labels(source, out, position);
    out->edge_types = any_type ? types : NULL;
    out->arcs = source->arcs ? arcs : NULL;
    out->measurements = source->measurements ? measurements : NULL;
    self->source_vertex = kept;
    return true;
}
