#include "core/graph/graph.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/base/varint.h"

static const char *read_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static const graph *graph_from_parts(span head, span tail) {
    size_t size = head.size + tail.size;
    graph *self = size <= UINT32_MAX ? malloc(sizeof *self + size) : NULL;
    if (!self) return NULL;
    memcpy(mempcpy(self->packed, head.data, head.size), tail.data, tail.size);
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

const graph *graph_from_packed(span packed) { return graph_from_parts(packed, (span){"", 0}); }

const graph *graph_with_id(const graph *self, const char *id) {
    size_t old = strlen(graph_id(self)) + 1;
    return graph_from_parts((span){id, strlen(id) + 1},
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
    span metadata = graph_metadata(self);
    const char *at = metadata.data + metadata.size;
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
