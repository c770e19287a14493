#include "core/graph/builder.h"

#include <math.h>

#include "core/base/varint.h"

static void append_text(buffer *out, const char *text) {
    buffer_append(out, text, strlen(text) + 1);
}

/* The most memory that one item takes, in the builder and again in `packed`. A varint of 32 bits
 * has up to 5 bytes, and merge_edges has up to 4 slots for an edge. A text is held in those two
 * places and in the caller's scratch. */
#define VARINT_BYTES ((size_t)5)
enum {
    VERTEX_BYTES = sizeof(uint32_t) + VARINT_BYTES,
    EDGE_BYTES = sizeof(given_edge) + sizeof(double) + 4 * sizeof(uint32_t) + 3 * VARINT_BYTES,
    TEXT_COPIES = 3,
};

static size_t text_bytes(const char *text) {
    return text ? TEXT_COPIES * (strlen(text) + 1) + NAMES_ENTRY_BYTES : 0;
}

bool builder_claim(graph_builder *self, size_t bytes) {
    return !self->refusal.kind && claim_grow(&self->claim, bytes, &self->refusal);
}

static uint32_t number_label(graph_builder *self, names *labels, const char *label) {
    uint32_t number = names_find(labels, label);
    return number == NAMES_ABSENT && builder_claim(self, text_bytes(label))
               ? names_add(labels, label)
               : number;
}

void builder_add_vertex(graph_builder *self, const char *label, const char *id) {
    if (!builder_claim(self, VERTEX_BYTES + text_bytes(id))) return;
    BUFFER_PUSH(&self->label_of, uint32_t, number_label(self, &self->labels, label));
    if (id) append_text(&self->vertex_ids, id);
}

static bool check_number(double value, const char *what, failure *why) {
    return fabs(value) <= GRAPH_MAX_NUMBER ||
           failure_set(why, FAILURE_INVALID, "invalid_value",
                       "Expected %s to be a finite number of at most %g in size, but found %g.",
                       what, GRAPH_MAX_NUMBER, value);
}

void builder_add_link(graph_builder *self, uint32_t from, uint32_t to, const char *label,
                      bool is_arc, const double *weight) {
    if (!builder_claim(self, EDGE_BYTES) ||
        (weight && !check_number(*weight, "a weight", &self->refusal)))
        return;
    self->weighted |= weight != NULL;
    graph_edge edge = {from, to, number_label(self, &self->edge_labels, label)};
    /* Adding 0 turns -0 into 0, so that equal numbers have equal bytes. */
    BUFFER_PUSH(&self->edges, given_edge, {edge, is_arc, weight ? *weight + 0.0 : 1});
}

void builder_add_edge(graph_builder *self, uint32_t from, uint32_t to, const char *label) {
    builder_add_link(self, from, to, label, false, NULL);
}

static bool check_measurement_count(const graph_builder *self, size_t count, failure *why) {
    if (count > UINT16_MAX)
        return failure_set(why, FAILURE_LIMIT, "too_many_measurements",
                           "A vertex has %zu measurements, and the limit is %d.", count,
                           UINT16_MAX);
    return count == self->measurement_count ||
           failure_set(
               why, FAILURE_INVALID, "invalid_value",
               "This vertex has %zu measurements, and the first has %zu. Give every vertex the "
               "same number.",
               count, self->measurement_count);
}

void builder_measure_vertex(graph_builder *self, const double *values, size_t count) {
    if (builder_vertex_count(self) == 1) self->measurement_count = count;
    if (!builder_claim(self, 2 * count * sizeof *values) ||
        !check_measurement_count(self, count, &self->refusal))
        return;
    for (size_t i = 0; i < count && check_number(values[i], "a measurement", &self->refusal); i++)
        BUFFER_PUSH(&self->measurements, double, values[i] + 0.0);
}

void builder_add_metadata(graph_builder *self, const metadata_field *entry) {
    if (!builder_claim(self, text_bytes(entry->key) + text_bytes(entry->text) +
                                 text_bytes(entry->spelling)))
        return;
    append_text(&self->metadata, entry->key);
    varint_append(&self->metadata, entry->type | (entry->spelling ? METADATA_HAS_SPELLING : 0));
    append_text(&self->metadata, entry->text);
    if (entry->type == METADATA_NUMBER)
        buffer_append(&self->metadata, &entry->number, sizeof entry->number);
    if (entry->spelling) append_text(&self->metadata, entry->spelling);
}

static bool check_all_measured(const graph_builder *self, failure *why) {
    return BUFFER_COUNT(&self->measurements, double) ==
               builder_vertex_count(self) * self->measurement_count ||
           check_measurement_count(self, 0, why);
}

/* Leaves `weighted` set only if some merged edge weighs other than 1. */
static bool merge(graph_builder *self, failure *why) {
    const given_edge *edges = BUFFER_ITEMS(&self->edges, given_edge);
    size_t given = BUFFER_COUNT(&self->edges, given_edge), arcs = 0;
    for (size_t e = 0; e < given; e++) arcs += edges[e].is_arc;
    /* Among arcs, each undirected edge becomes two. */
    if (arcs && !builder_claim(self, (given - arcs) * EDGE_BYTES)) return builder_check(self, why);
    if (!merge_edges(&self->edges, self->weighted, self->opposites, &self->merged))
        return failure_no_memory(why);
    edges = BUFFER_ITEMS(&self->edges, given_edge);
    bool varies = false;
    for (size_t e = 0; self->weighted && e < BUFFER_COUNT(&self->edges, given_edge); e++) {
        if (!check_number(edges[e].weight, "the sum of a repeated edge's weights", why))
            return false;
        varies |= edges[e].weight != 1;
    }
    self->weighted = varies;
    return true;
}

static void append_names(buffer *out, const names *texts) {
    varint_append(out, texts->count);
    buffer_append(out, texts->texts.data, texts->texts.size);
}

static unsigned flags_of(const graph_builder *self, const char *class) {
    bool labeled_edges = self->edge_labels.texts.size > 1; /* more than the one text "" */
    size_t listed = BUFFER_COUNT(&self->edges, given_edge);
    return (class ? GRAPH_HAS_CLASS : 0) | (self->vertex_ids.size ? GRAPH_HAS_VERTEX_IDS : 0) |
           (labeled_edges ? GRAPH_HAS_EDGE_LABELS : 0) |
           (listed > self->merged.pair_count ? GRAPH_REPEATS_A_PAIR : 0) |
           (self->merged.directed || (self->directed && !listed) ? GRAPH_DIRECTED : 0) |
           (self->weighted ? GRAPH_HAS_WEIGHTS : 0) |
           (self->measurement_count ? GRAPH_HAS_MEASUREMENTS : 0);
}

static void pack(graph_builder *self, const char *id, const char *class) {
    const given_edge *edges = BUFFER_ITEMS(&self->edges, given_edge);
    size_t listed = BUFFER_COUNT(&self->edges, given_edge);
    buffer *out = &self->packed;

    append_text(out, id);
    varint_append(out, builder_vertex_count(self));
    varint_append(out, self->merged.pair_count);
    varint_append(out, flags_of(self, class));
    if (self->measurement_count) varint_append(out, self->measurement_count);
    if (class) append_text(out, class);
    varint_append(out, self->metadata.size);
    buffer_append(out, self->metadata.data, self->metadata.size);
    append_names(out, &self->labels);
    append_names(out, &self->edge_labels);
    for (size_t v = 0; v < builder_vertex_count(self); v++)
        varint_append(out, BUFFER_ITEMS(&self->label_of, uint32_t)[v]);
    varint_append(out, listed);
    for (size_t e = 0; e < listed; e++) {
        varint_append(out, edges[e].edge.from);
        varint_append(out, edges[e].edge.to);
        varint_append(out, edges[e].edge.label);
    }
    buffer_append(out, self->vertex_ids.data, self->vertex_ids.size);
    for (size_t e = 0; self->weighted && e < listed; e++) BUFFER_PUSH(out, double, edges[e].weight);
    buffer_append(out, self->measurements.data, self->measurements.size);
}

static bool out_of_memory(const graph_builder *self) {
    return self->labels.failed || self->edge_labels.failed || self->label_of.failed ||
           self->edges.failed || self->metadata.failed || self->vertex_ids.failed ||
           self->measurements.failed || self->packed.failed;
}

bool builder_check(const graph_builder *self, failure *why) {
    if (out_of_memory(self)) return failure_no_memory(why);
    if (self->refusal.kind) *why = self->refusal;
    return !self->refusal.kind;
}

static const graph *copy_packed(const graph_builder *self, failure *why) {
    work_context *context = self->claim.context;
    size_t bytes = graph_footprint(self->packed.size);
    if (context && !context_reserve(context, bytes, why)) return NULL;
    const graph *built = graph_from_packed(buffer_span(&self->packed));
    if (built) return built;
    if (context) context_unreserve(context, bytes);
    failure_no_memory(why);
    return NULL;
}

const graph *builder_finish(graph_builder *self, const char *id, const char *class, failure *why) {
    const graph *built = NULL;
    builder_claim(self, text_bytes(id) + text_bytes(class));
    if (builder_check(self, why) && check_all_measured(self, why) && merge(self, why)) {
        pack(self, id, class);
        if (builder_check(self, why)) built = copy_packed(self, why);
    }
    builder_clear(self);
    return built;
}

void builder_clear(graph_builder *self) {
    /* Buffers that are too small to have been claimed are kept for the next graph. */
    if (out_of_memory(self) || self->claim.reserved) builder_free(self);
    claim_release(&self->claim);
    self->refusal.kind = FAILURE_NONE;
    names_clear(&self->labels);
    names_clear(&self->edge_labels);
    self->label_of.size = self->edges.size = self->metadata.size = 0;
    self->vertex_ids.size = self->packed.size = 0;
    builder_drop_measurements(self);
    self->weighted = self->directed = false;
    self->opposites = OPPOSITE_ARCS_KEPT;
}

void builder_free(graph_builder *self) {
    names_free(&self->labels);
    names_free(&self->edge_labels);
    buffer_free(&self->label_of);
    buffer_free(&self->edges);
    buffer_free(&self->metadata);
    buffer_free(&self->vertex_ids);
    buffer_free(&self->measurements);
    buffer_free(&self->packed);
    claim_release(&self->claim);
}
