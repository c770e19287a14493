#include "core/graph/graph.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/base/varint.h"

static const char *read_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static const graph *graph_from_parts(span head, span middle, span tail) {
    size_t size = head.size + middle.size + tail.size;
    graph *self = size <= UINT32_MAX ? malloc(sizeof *self + size) : NULL;
    if (!self) return NULL;
    char *end = mempcpy(self->packed, head.data, head.size);
    memcpy(mempcpy(end, middle.data, middle.size), tail.data, tail.size);
    atomic_init(&self->references, 1);
    self->size = size;
    self->hash = hash_bytes(self->packed, size, 0);
    const char *at = self->packed;
    read_text(&at);
    self->vertex_count = varint_read(&at);
    self->edge_count = varint_read(&at);
    self->flags = varint_read(&at);
    self->measurement_count = self->flags & GRAPH_HAS_MEASUREMENTS ? varint_read(&at) : 0;
    self->class_offset = at - self->packed;
    return self;
}

const graph *graph_from_packed(span packed) {
    return graph_from_parts(packed, (span){""}, (span){""});
}

const graph *graph_with_id(const graph *self, const char *id) {
    size_t old = strlen(graph_id(self)) + 1;
    return graph_from_parts((span){id, strlen(id) + 1}, (span){""},
                            (span){self->packed + old, self->size - old});
}

const graph *graph_retain(const graph *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void graph_release(const graph *self) {
    if (self && refcount_release(&self->references)) free((void *)self);
}

span graph_metadata(const graph *self) {
    const char *at = self->packed + self->class_offset;
    if (self->flags & GRAPH_HAS_CLASS) read_text(&at);
    size_t size = varint_read(&at);
    return (span){at, size};
}

/* What follows the metadata. */
static span packed_structure(const graph *self) {
    span metadata = graph_metadata(self);
    const char *start = metadata.data + metadata.size;
    return (span){start, self->packed + self->size - start};
}

const graph *graph_with_description(const graph *self, const graph *source) {
    buffer head = {0};
    buffer_append(&head, graph_id(self), strlen(graph_id(self)) + 1);
    varint_append(&head, self->vertex_count);
    varint_append(&head, self->edge_count);
    varint_append(&head, (self->flags & ~GRAPH_HAS_CLASS) | (source->flags & GRAPH_HAS_CLASS));
    if (self->flags & GRAPH_HAS_MEASUREMENTS) varint_append(&head, self->measurement_count);
    const char *start = source->packed + source->class_offset;
    span description = {start, packed_structure(source).data - start};
    const graph *copy = NULL;
    if (head.data && !head.failed)
        copy = graph_from_parts(buffer_span(&head), description, packed_structure(self));
    buffer_free(&head);
    return copy;
}

/* What the packed structure cannot be read without. The edge count follows from it. */
static uint64_t structure_shape(const graph *self) {
    return (uint64_t)self->vertex_count << 32 | (uint64_t)self->measurement_count << 16 |
           (self->flags & ~GRAPH_HAS_CLASS);
}

bool graph_same_structure(const graph *a, const graph *b) {
    if (a == b) return true;
    span x = packed_structure(a), y = packed_structure(b);
    return structure_shape(a) == structure_shape(b) && x.size == y.size &&
           !memcmp(x.data, y.data, x.size);
}

uint64_t graph_structure_hash(const graph *self) {
    span structure = packed_structure(self);
    return hash_bytes(structure.data, structure.size, structure_shape(self));
}

bool metadata_next(span *rest, metadata_field *entry) {
    if (!rest->size) return false;
    const char *at = rest->data;
    *entry = (metadata_field){.key = read_text(&at)};
    uint64_t type = varint_read(&at);
    entry->type = type & ~METADATA_HAS_SPELLING;
    entry->text = read_text(&at);
    if (entry->type == METADATA_NUMBER) {
        memcpy(&entry->number, at, sizeof entry->number);
        at += sizeof entry->number;
    }
    if (type & METADATA_HAS_SPELLING) entry->spelling = read_text(&at);
    *rest = (span){at, rest->size - (at - rest->data)};
    return true;
}

static const char **read_texts(const char **at, uint32_t count) {
    const char **texts = ALLOCATE(const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *text = read_text(at);
        if (texts) texts[i] = text;
    }
    return texts;
}

/* A copy, since the packed bytes are not aligned. */
static double *read_doubles(const char **at, size_t count) {
    double *values = ALLOCATE(double, count);
    if (values) memcpy(values, *at, count * sizeof *values);
    *at += count * sizeof *values;
    return values;
}

bool graph_unpack(const graph *self, graph_contents *contents, failure *why) {
    const char *at = packed_structure(self).data;
    graph_contents found = {.vertex_count = self->vertex_count,
                            .measurement_count = self->measurement_count};
    found.label_count = varint_read(&at);
    found.labels = read_texts(&at, found.label_count);
    found.edge_label_count = varint_read(&at);
    found.edge_labels = read_texts(&at, found.edge_label_count);
    found.label_of = ALLOCATE(uint32_t, found.vertex_count);
    if (!found.labels || !found.edge_labels || !found.label_of) goto no_memory;
    for (uint32_t v = 0; v < found.vertex_count; v++) found.label_of[v] = varint_read(&at);

    found.listed_edge_count = varint_read(&at);
    found.edges = ALLOCATE(graph_edge, found.listed_edge_count);
    if (!found.edges) goto no_memory;
    for (graph_edge *edge = found.edges; edge < found.edges + found.listed_edge_count; edge++) {
        edge->from = varint_read(&at);
        edge->to = varint_read(&at);
        edge->label = varint_read(&at);
    }
    if (self->flags & GRAPH_HAS_VERTEX_IDS) {
        found.vertex_ids = read_texts(&at, found.vertex_count);
        if (!found.vertex_ids) goto no_memory;
    }
    if (self->flags & GRAPH_HAS_WEIGHTS) {
        found.weights = read_doubles(&at, found.listed_edge_count);
        if (!found.weights) goto no_memory;
    }
    if (self->flags & GRAPH_HAS_MEASUREMENTS) {
        found.measurements =
            read_doubles(&at, (size_t)found.vertex_count * found.measurement_count);
        if (!found.measurements) goto no_memory;
    }
    *contents = found;
    return true;

no_memory:
    graph_contents_free(&found);
    return failure_no_memory(why);
}

void graph_contents_free(graph_contents *contents) {
    free(contents->labels);
    free(contents->edge_labels);
    free(contents->vertex_ids);
    free(contents->label_of);
    free(contents->edges);
    free(contents->weights);
    free(contents->measurements);
    *contents = (graph_contents){0};
}
