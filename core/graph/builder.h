/* The one way to make a graph: every reader of every format feeds a builder.
 *
 * Starts as {0}, belongs to one thread, and can be used again and again. Texts are copied. Running
 * out of memory is reported once, by builder_finish. */
#pragma once

#include "core/base/names.h"
#include "core/graph/graph.h"

typedef struct {
    names labels, edge_labels;
    buffer label_of;   /* uint32_t */
    buffer edges;      /* graph_edge */
    buffer metadata;   /* packed */
    buffer vertex_ids; /* packed */
    buffer packed;
    size_t repeated_edges; /* how many the last builder_finish merged away */
} graph_builder;

/* Vertices take the positions 0, 1, 2... Either all of them have an id or none has (NULL). */
void builder_add_vertex(graph_builder *self, const char *label, const char *id);

static inline size_t builder_vertex_count(const graph_builder *self) {
    return BUFFER_COUNT(&self->label_of, uint32_t);
}

/* Both ends must be vertices by the time of builder_finish. The label "" is no label. */
void builder_add_edge(graph_builder *self, uint32_t from, uint32_t to, const char *label);

void builder_add_metadata(graph_builder *self, const metadata_field *entry);

/* The graph, with repeated and reversed edges merged. `id` may be "" and `class` NULL. Leaves the
 * builder empty, whether it succeeds or not. */
const graph *builder_finish(graph_builder *self, const char *id, const char *class, failure *why);

void builder_clear(graph_builder *self);
void builder_free(graph_builder *self);
