/* A graph as its sender wrote it: immutable, packed into one allocation, and shared between threads
 * by reference count. A drug-sized molecule takes about 200 bytes.
 *
 * `packed` is also the stored form, so its layout is part of the database format. Counts and
 * positions are varints, and texts end in a NUL:
 *
 *   id, vertex count, edge count, flags
 *   the number of measurements a vertex (if GRAPH_HAS_MEASUREMENTS), class (if GRAPH_HAS_CLASS)
 *   the byte size of the metadata, then each field as: key, type, text, the number (if it is one)
 *     and the text as sent (if the type has the bit METADATA_HAS_SPELLING)
 *   the label count, then each distinct vertex label; the same for edge labels
 *   each vertex's label
 *   the number of edges listed, then each as: end, end, label
 *   each vertex's id (if GRAPH_HAS_VERTEX_IDS)
 *   each listed edge's weight, as a double (if GRAPH_HAS_WEIGHTS)
 *   each vertex's measurements, as doubles (if GRAPH_HAS_MEASUREMENTS)
 *
 * Everything up to the end of the metadata is its description, and the rest is its structure, which
 * is all that a kernel may see. Of a stored graph, memory holds only a stub: one whose `packed`
 * ends with the description. That is enough to list, filter and size it. */
#pragma once

#include "core/base/common.h"
#include "core/base/failure.h"

enum {
    GRAPH_HAS_CLASS = 1,
    GRAPH_HAS_VERTEX_IDS = 2,
    GRAPH_HAS_EDGE_LABELS = 4,
    /* One pair of vertices is listed more than once: with two labels, or as two opposite arcs. */
    GRAPH_REPEATS_A_PAIR = 8,
    GRAPH_DIRECTED = 16,    /* each listed edge is an arc, which runs from `from` to `to` */
    GRAPH_HAS_WEIGHTS = 32, /* some listed edge weighs other than 1 */
    GRAPH_HAS_MEASUREMENTS = 64,
};

/* No weight or measurement is larger in size, so that their sums and squares stay finite. */
#define GRAPH_MAX_NUMBER 1e30

typedef struct graph {
    refcount references;
    uint32_t size; /* of the whole packed form, even in a stub */
    uint32_t vertex_count;
    uint32_t edge_count; /* distinct unordered pairs, loops included */
    uint16_t flags;
    uint16_t measurement_count; /* numbers a vertex */
    uint16_t class_offset;
    bool is_stub;
    uint64_t structure_hash;

    /* For a stub whose row a write replaces or deletes, so that queries under way can still read
     * it. This alone is mutable: see server/service/paging.h. */
    const struct graph *superseded;

    char packed[];
} graph;

/* These take back the packed form of an earlier graph, which they trust. They, and the two that
 * copy a whole graph, give NULL when memory runs out. */
const graph *graph_from_packed(span packed);
const graph *graph_stub_from_packed(span packed);
const graph *graph_with_id(const graph *self, const char *id);

/* A copy with the class and the metadata of `source`. */
const graph *graph_with_description(const graph *self, const graph *source);

/* Of a graph that is not a stub. */
static inline span graph_packed(const graph *self) { return (span){self->packed, self->size}; }
uint64_t graph_hash(const graph *self);

size_t graph_description_size(const graph *self);

/* In both comparisons, either graph may be a stub. */
static inline bool graph_same_structure(const graph *a, const graph *b) {
    return a->structure_hash == b->structure_hash;
}
bool graph_equal(const graph *a, const graph *b);

/* The memory of a graph with so many packed bytes, with room for malloc's header and for its place
 * in the lists that hold it. */
static inline size_t graph_footprint(size_t packed_size) {
    return sizeof(graph) + packed_size + 64;
}

/* Both pass NULL through. */
const graph *graph_retain(const graph *self);
void graph_release(const graph *self);

/* Empty for a graph that was written out without one. */
static inline const char *graph_id(const graph *self) { return self->packed; }

/* NULL when it has none. */
static inline const char *graph_class(const graph *self) {
    return self->flags & GRAPH_HAS_CLASS ? self->packed + self->class_offset : NULL;
}

/* One field of a graph's `meta`. The values of the enumerations are stored. */
typedef struct {
    const char *key;
    enum { METADATA_TEXT, METADATA_NUMBER, METADATA_JSON } type;
    const char *text; /* the text itself, or any other value as JSON in which 1.0 is written 1 */
    double number;    /* for METADATA_NUMBER */
    const char *spelling; /* that JSON as it was sent, or NULL where it equals `text` */
} metadata_field;

enum { METADATA_HAS_SPELLING = 4 };

/* for (span rest = graph_metadata(g); metadata_next(&rest, &entry);) */
span graph_metadata(const graph *self);
bool metadata_next(span *rest, metadata_field *entry);

typedef struct {
    uint32_t from, to, label;
} graph_edge;

/* Its two ends, the lower in the high half: the same whichever way round they were given. */
static inline uint64_t edge_pair(graph_edge edge) {
    return (uint64_t)MIN(edge.from, edge.to) << 32 | MAX(edge.from, edge.to);
}

/* A graph unpacked. Its texts point into the graph, which must outlive it. */
typedef struct {
    uint32_t vertex_count, label_count, edge_label_count, measurement_count;
    uint32_t listed_edge_count; /* above `edge_count` only with GRAPH_REPEATS_A_PAIR */
    const char **labels, **edge_labels;
    const char **vertex_ids; /* NULL when vertices are known by position */
    uint32_t *label_of;
    graph_edge *edges;    /* in the order and direction first given; label "" is no label */
    double *weights;      /* one for each listed edge, or NULL when all are 1 */
    double *measurements; /* `measurement_count` for each vertex in turn, or NULL when it is 0 */
} graph_contents;

/* Not for a stub. */
bool graph_unpack(const graph *self, graph_contents *contents, failure *why);
void graph_contents_free(graph_contents *contents);
