#include "core/graph/merge.h"

#include "core/base/hash.h"

#define EMPTY UINT32_MAX

/* A hash table of positions in `edges`, with linear probing. It is at most half full. */
typedef struct {
    given_edge *edges;
    size_t count;
    uint32_t *slots;
    size_t slot_count;
    bool ordered, by_label; /* what tells two edges apart, beside their ends */
} edge_table;

static void empty_table(edge_table *self, bool ordered, bool by_label) {
    memset(self->slots, 0xff, self->slot_count * sizeof *self->slots);
    self->ordered = ordered;
    self->by_label = by_label;
}

static inline uint64_t ends_of(const edge_table *self, graph_edge edge) {
    return self->ordered ? (uint64_t)edge.from << 32 | edge.to : edge_pair(edge);
}

/* The slot that holds an edge like this one, or the empty one where it belongs. */
static inline uint32_t *slot_of(const edge_table *self, graph_edge edge) {
    uint64_t ends = ends_of(self, edge);
    for (uint64_t probe = hash_mix(ends + (self->by_label ? hash_mix(edge.label) : 0));; probe++) {
        uint32_t *slot = &self->slots[probe & (self->slot_count - 1)];
        if (*slot == EMPTY) return slot;
        graph_edge seen = self->edges[*slot].edge;
        if (ends_of(self, seen) == ends && (!self->by_label || seen.label == edge.label))
            return slot;
    }
}

static graph_edge reversed(graph_edge edge) { return (graph_edge){edge.to, edge.from, edge.label}; }

static size_t count_edges_to_double(const buffer *edges, bool *any_arc) {
    const given_edge *given = BUFFER_ITEMS(edges, given_edge);
    size_t doubled = 0;
    for (size_t i = 0; i < BUFFER_COUNT(edges, given_edge); i++) {
        *any_arc |= given[i].is_arc;
        doubled += !given[i].is_arc && given[i].edge.from != given[i].edge.to;
    }
    return *any_arc ? doubled : 0;
}

/* Puts the opposite arc right after each undirected edge but a loop. The buffer has grown by one
 * place for each, and is filled from the back so that nothing is overwritten before it is read. */
static void double_edges(given_edge *edges, size_t given, size_t total) {
    while (given < total) {
        given_edge next = edges[--given];
        if (!next.is_arc && next.edge.from != next.edge.to)
            edges[--total] = (given_edge){reversed(next.edge), true, next.weight};
        edges[--total] = next;
    }
}

/* Returns how many it merged away, and leaves the rest in the table. */
static size_t merge_repeats(edge_table *self, bool ordered, bool weighted) {
    empty_table(self, ordered, true);
    size_t given = self->count;
    self->count = 0;
    for (size_t i = 0; i < given; i++) {
        given_edge next = self->edges[i];
        uint32_t *slot = slot_of(self, next.edge);
        if (*slot == EMPTY)
            self->edges[ *slot = self->count++] = next;
        else if (weighted)
            self->edges[*slot].weight += next.weight;
    }
    return given - self->count;
}

/* Clears `is_arc` in the later of each two equal opposite arcs, and sets it in all others. Returns
 * how many arcs have no equal opposite. A loop is its own. */
static size_t match_opposites(edge_table *self) {
    size_t lone = 0;
    for (size_t i = 0; i < self->count; i++) {
        given_edge *arc = &self->edges[i];
        uint32_t opposite = *slot_of(self, reversed(arc->edge));
        bool matched = opposite != EMPTY && self->edges[opposite].weight == arc->weight;
        arc->is_arc = !matched || opposite >= i;
        lone += !matched;
    }
    return lone;
}

static void drop_later_opposites(edge_table *self) {
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->edges[i].is_arc) self->edges[kept++] = self->edges[i];
    self->count = kept;
}

static size_t count_pairs(edge_table *self) {
    empty_table(self, false, false);
    size_t pairs = 0;
    for (size_t i = 0; i < self->count; i++) {
        uint32_t *slot = slot_of(self, self->edges[i].edge);
        pairs += *slot == EMPTY;
        *slot = i;
    }
    return pairs;
}

static bool has_two_labels(const edge_table *self) {
    for (size_t i = 1; i < self->count; i++)
        if (self->edges[i].edge.label != self->edges->edge.label) return true;
    return false;
}

bool merge_edges(buffer *edges, bool weighted, opposite_arcs rule, merge_outcome *outcome) {
    merge_outcome found = {0};
    size_t given = BUFFER_COUNT(edges, given_edge);
    size_t doubled = count_edges_to_double(edges, &found.directed);
    if (doubled && !buffer_extend(edges, doubled * sizeof(given_edge))) return false;
    edge_table table = {BUFFER_ITEMS(edges, given_edge), given + doubled, .slot_count = 1};
    double_edges(table.edges, given, table.count);
    while (table.slot_count < 2 * table.count) table.slot_count *= 2;
    if (!(table.slots = ALLOCATE(uint32_t, table.slot_count))) return false;

    found.repeats = merge_repeats(&table, found.directed, weighted);
    if (found.directed && rule != OPPOSITE_ARCS_KEPT) {
        found.lone_arcs = match_opposites(&table);
        found.directed = found.lone_arcs && rule == OPPOSITE_ARCS_JOINED_IF_ALL;
        if (!found.directed) drop_later_opposites(&table);
        if (!found.directed && found.lone_arcs)
            found.repeats += merge_repeats(&table, false, weighted);
    }
    found.pair_count = found.directed || has_two_labels(&table) ? count_pairs(&table) : table.count;
    if (!found.directed) found.repeats += table.count - found.pair_count;

    edges->size = table.count * sizeof(given_edge);
    free(table.slots);
    *outcome = found;
    return true;
}
