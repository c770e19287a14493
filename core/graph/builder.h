/* The one way to make a graph: every reader of every format feeds a builder.
 *
 * Starts as {0}, or as {.claim = {context}} to claim its memory before it takes it. It belongs to
 * one thread, and can be used again and again. Texts are copied. After a failure it ignores what it
 * is given, and builder_finish reports the failure. */
#pragma once

#include "core/base/claim.h"
#include "core/base/names.h"
#include "core/graph/merge.h"

typedef struct {
    names labels, edge_labels;
    buffer label_of;     /* uint32_t */
    buffer edges;        /* given_edge */
    buffer metadata;     /* packed */
    buffer vertex_ids;   /* packed */
    buffer measurements; /* double */
    buffer packed;
    size_t measurement_count; /* numbers a vertex */
    bool weighted;            /* some edge was given a weight */

    /* The caller may set these two for each graph. */
    bool directed; /* for a graph with no edges; otherwise its arcs decide */
    opposite_arcs opposites;

    merge_outcome merged; /* of the last builder_finish */
    growing_claim claim;
    failure refusal; /* why the graph cannot be made, if its kind is set */
} graph_builder;

/* Claims memory that the caller takes for this graph, until the builder is cleared. */
bool builder_claim(graph_builder *self, size_t bytes);

/* False once the builder has failed, for a caller that wants to stop early. */
bool builder_check(const graph_builder *self, failure *why);

/* Vertices take the positions 0, 1, 2... Either all of them have an id or none has (NULL). */
void builder_add_vertex(graph_builder *self, const char *label, const char *id);

static inline size_t builder_vertex_count(const graph_builder *self) {
    return BUFFER_COUNT(&self->label_of, uint32_t);
}

/* Both ends must be vertices by the time of builder_finish. The label "" is no label. */
void builder_add_edge(graph_builder *self, uint32_t from, uint32_t to, const char *label);

/* The same for an edge that may be an arc, and may have a `weight`; one without weighs 1. */
void builder_add_link(graph_builder *self, uint32_t from, uint32_t to, const char *label,
                      bool is_arc, const double *weight);

/* Gives the vertex added last its measurements. Every vertex needs as many as the first. */
void builder_measure_vertex(graph_builder *self, const double *values, size_t count);

/* Takes back all the measurements given so far. */
static inline void builder_drop_measurements(graph_builder *self) {
    self->measurements.size = self->measurement_count = 0;
}

void builder_add_metadata(graph_builder *self, const metadata_field *entry);

/* The graph, with its edges merged as merge.h describes. `id` may be "" and `class` NULL. Leaves
 * the builder empty, whether it succeeds or not. The graph_footprint stays claimed. */
const graph *builder_finish(graph_builder *self, const char *id, const char *class, failure *why);

void builder_clear(graph_builder *self);
void builder_free(graph_builder *self);
