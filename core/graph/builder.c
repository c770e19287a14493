#include "core/graph/builder.h"

#include "core/base/hash.h"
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
    EDGE_BYTES = sizeof(graph_edge) + 4 * sizeof(uint32_t) + 3 * VARINT_BYTES,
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

void builder_add_edge(graph_builder *self, uint32_t from, uint32_t to, const char *label) {
    if (!builder_claim(self, EDGE_BYTES)) return;
    BUFFER_PUSH(&self->edges, graph_edge,
                {from, to, number_label(self, &self->edge_labels, label)});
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

/* Moves the first of each kind of edge to the front, in order, and counts them. Edges are of one
 * kind when their ends agree and, if `by_label`, their labels too; otherwise it only counts. */
static size_t count_distinct(graph_edge *edges, size_t count, bool by_label, uint32_t *slots,
                             size_t slot_count) {
    memset(slots, 0xff, slot_count * sizeof *slots);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        graph_edge edge = edges[i];
        for (uint64_t probe = hash_mix(edge_pair(edge) + (by_label ? hash_mix(edge.label) : 0));;
             probe++) {
            uint32_t *slot = &slots[probe & (slot_count - 1)];
            if (*slot == UINT32_MAX) {
                *slot = by_label ? distinct : i;
                edges[*slot] = edge;
                distinct++;
                break;
            }
            graph_edge seen = edges[*slot];
            if (edge_pair(seen) == edge_pair(edge) && (!by_label || seen.label == edge.label))
                break;
        }
    }
    return distinct;
}

static bool merge_edges(graph_builder *self, size_t *pair_count) {
    graph_edge *edges = BUFFER_ITEMS(&self->edges, graph_edge);
    size_t given = BUFFER_COUNT(&self->edges, graph_edge), slot_count = 1;
    while (slot_count < 2 * given) slot_count *= 2;
    uint32_t *slots = ALLOCATE(uint32_t, slot_count);
    if (!slots) return false;
    size_t listed = count_distinct(edges, given, true, slots, slot_count);
    *pair_count = self->edge_labels.count > 1
                      ? count_distinct(edges, listed, false, slots, slot_count)
                      : listed;
    self->edges.size = listed * sizeof *edges;
    self->repeated_edges = given - *pair_count;
    free(slots);
    return true;
}

static void append_names(buffer *out, const names *texts) {
    varint_append(out, texts->count);
    buffer_append(out, texts->texts.data, texts->texts.size);
}

static void pack(graph_builder *self, const char *id, const char *class, size_t pair_count) {
    const graph_edge *edges = BUFFER_ITEMS(&self->edges, graph_edge);
    size_t listed = BUFFER_COUNT(&self->edges, graph_edge);
    bool labeled_edges = self->edge_labels.texts.size > 1; /* more than the one text "" */
    buffer *out = &self->packed;

    append_text(out, id);
    varint_append(out, builder_vertex_count(self));
    varint_append(out, pair_count);
    varint_append(out, (class ? GRAPH_HAS_CLASS : 0) |
                           (self->vertex_ids.size ? GRAPH_HAS_VERTEX_IDS : 0) |
                           (labeled_edges ? GRAPH_HAS_EDGE_LABELS : 0) |
                           (listed > pair_count ? GRAPH_HAS_AMBIGUOUS_EDGE : 0));
    if (class) append_text(out, class);
    varint_append(out, self->metadata.size);
    buffer_append(out, self->metadata.data, self->metadata.size);
    append_names(out, &self->labels);
    append_names(out, &self->edge_labels);
    for (size_t v = 0; v < builder_vertex_count(self); v++)
        varint_append(out, BUFFER_ITEMS(&self->label_of, uint32_t)[v]);
    varint_append(out, listed);
    for (size_t e = 0; e < listed; e++) {
        varint_append(out, edges[e].from);
        varint_append(out, edges[e].to);
        varint_append(out, edges[e].label);
    }
    buffer_append(out, self->vertex_ids.data, self->vertex_ids.size);
}

static bool out_of_memory(const graph_builder *self) {
    return self->labels.failed || self->edge_labels.failed || self->label_of.failed ||
           self->edges.failed || self->metadata.failed || self->vertex_ids.failed ||
           self->packed.failed;
}

bool builder_check(const graph_builder *self, failure *why) {
    if (!self->refusal.kind) return !out_of_memory(self) || failure_no_memory(why);
    *why = self->refusal;
    return false;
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
    size_t pair_count;
    builder_claim(self, text_bytes(id) + text_bytes(class));
    if (builder_check(self, why) && (merge_edges(self, &pair_count) || failure_no_memory(why))) {
        pack(self, id, class, pair_count);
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
}

void builder_free(graph_builder *self) {
    names_free(&self->labels);
    names_free(&self->edge_labels);
    buffer_free(&self->label_of);
    buffer_free(&self->edges);
    buffer_free(&self->metadata);
    buffer_free(&self->vertex_ids);
    buffer_free(&self->packed);
    claim_release(&self->claim);
}
