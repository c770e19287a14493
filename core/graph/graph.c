#include "core/graph/graph.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/base/varint.h"

static const char *read_text(const char **at) {
    const char *text = *at;
    *at += strlen(text) + 1;
    return text;
}

static span metadata_at(const char *class, uint16_t flags) {
    if (flags & GRAPH_HAS_CLASS) read_text(&class);
    size_t size = varint_read(&class);
    return (span){class, size};
}

span graph_metadata(const graph *self) {
    return metadata_at(self->packed + self->class_offset, self->flags);
}

size_t graph_description_size(const graph *self) {
    span metadata = graph_metadata(self);
    return metadata.data + metadata.size - self->packed;
}

/* Fills all but `packed`, and returns the size of the description. */
static size_t read_header(graph *self, span packed) {
    const char *at = packed.data;
    read_text(&at);
    *self = (graph){.references = 1, .size = packed.size};
    self->vertex_count = varint_read(&at);
    self->edge_count = varint_read(&at);
    self->flags = varint_read(&at);
    self->measurement_count = self->flags & GRAPH_HAS_MEASUREMENTS ? varint_read(&at) : 0;
    self->class_offset = at - packed.data;

    /* The seed is what the structure cannot be read without. The edge count follows from it. */
    uint64_t seed = (uint64_t)self->vertex_count << 32 | (uint64_t)self->measurement_count << 16 |
                    (self->flags & ~GRAPH_HAS_CLASS);
    span metadata = metadata_at(at, self->flags);
    size_t described = metadata.data + metadata.size - packed.data;
    self->structure_hash = hash_bytes(packed.data + described, packed.size - described, seed);
    return described;
}

static const graph *graph_from_parts(span head, span middle, span tail) {
    size_t size = head.size + middle.size + tail.size;
    graph *self = size <= UINT32_MAX ? malloc(sizeof *self + size) : NULL;
    if (!self) return NULL;
    char *end = mempcpy(self->packed, head.data, head.size);
    memcpy(mempcpy(end, middle.data, middle.size), tail.data, tail.size);
    read_header(self, (span){self->packed, size});
    return self;
}

const graph *graph_from_packed(span packed) {
    return graph_from_parts(packed, (span){""}, (span){""});
}

const graph *graph_stub_from_packed(span packed) {
    graph header;
    size_t described = read_header(&header, packed);
    graph *self = malloc(sizeof *self + described);
    if (!self) return NULL;
    header.is_stub = true;
    memcpy(mempcpy(self, &header, sizeof header), packed.data, described);
    return self;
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
    if (!self || !refcount_release(&self->references)) return;
    graph_release(self->superseded);
    free((void *)self);
}

static span packed_structure(const graph *self) {
    size_t described = graph_description_size(self);
    return (span){self->packed + described, self->size - described};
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

uint64_t graph_hash(const graph *self) { return hash_bytes(self->packed, self->size, 0); }

bool graph_equal(const graph *a, const graph *b) {
    return a == b ||
           (graph_same_structure(a, b) && graph_description_size(a) == graph_description_size(b) &&
            !memcmp(a->packed, b->packed, graph_description_size(a)));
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
    if (self->is_stub)
        return failure_set(why, FAILURE_INTERNAL, "internal_error",
                           "A graph was opened before it was read from the database.");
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
