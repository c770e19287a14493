#include "core/engines/edit_distance/features.h"

#include "core/base/counter.h"
#include "core/base/hash.h"

/* The counter wants mixed keys, and hash_mix keeps different types different. */
static uint64_t type_code(const adjacency *source, uint32_t position) {
    return hash_mix(adjacency_type(source, position));
}

static void list_edges(const adjacency *source, const edit_graph *out) {
    counted_code *labels = (counted_code *)out->labels;
    edit_vertex *vertices = (edit_vertex *)out->vertices;
    half_edge *edges = (half_edge *)out->half_edges, *loops = (half_edge *)out->loops;
    for (uint32_t i = 0; i < source->label_count; i++)
        labels[i] = (counted_code){source->labels[i].code};
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        vertices[v] = (edit_vertex){edges - out->half_edges, source->label_of[v], v};
        labels[source->label_of[v]].count++;
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            const counted_code *type = bsearch(&(uint64_t){type_code(source, i)}, out->types,
                                               out->type_count, sizeof *type, compare_uint64);
            uint32_t to = source->neighbours[i];
            *(to == v ? loops++ : edges++) = (half_edge){v, to, type - out->types};
        }
    }
    vertices[source->vertex_count] = (edit_vertex){out->half_edge_count};
}

/* Copies each half-edge's type to its opposite. Without direction the two are the same. */
static bool find_back_types(const adjacency *source, const edit_graph *out) {
    uint32_t listed = source->first[source->vertex_count];
    uint32_t *by_arc = source->edge_types ? ALLOCATE(uint32_t, 2 * (size_t)listed) : NULL;
    for (int reading = 0; by_arc && reading < 2; reading++) {
        half_edge *edge = (half_edge *)out->half_edges;
        for (uint32_t v = 0; v < source->vertex_count; v++)
            for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
                if (source->neighbours[i] == v) continue;
                if (reading) edge->back_type = by_arc[source->arcs[i] ^ 1];
                by_arc[source->arcs[i]] = edge++->type;
            }
    }
    bool found = by_arc || !source->edge_types;
    free(by_arc);
    return found;
}

/* ---- Twins ---- */

static uint64_t hash_half_edge(uint32_t to, uint32_t type) {
    return hash_mix(((uint64_t)type << 32 | to) + 1);
}

/* A sum over all that tells each vertex apart: its label, its loop and its half-edges. */
static void hash_surroundings(const edit_graph *self, uint64_t *hashes) {
    enum { LABEL = UINT16_MAX + 1, LOOP }; /* no vertex has these numbers */
    for (uint32_t v = 0; v < self->vertex_count; v++)
        hashes[v] = hash_half_edge(LABEL, self->vertices[v].label);
    for (const half_edge *edge = self->half_edges; edge < self->loops + self->loop_count; edge++)
        hashes[edge->from] += hash_half_edge(edge < self->loops ? edge->to : LOOP, edge->type);
}

/* Twins that are not neighbours have equal surroundings. Twins that are neighbours have equal ones
 * but for the edge between them. Each vertex joins the ring of one earlier twin. */
static bool link_twins(const edit_graph *self, counter *seen) {
    edit_vertex *vertices = (edit_vertex *)self->vertices;
    uint64_t *hashes = ALLOCATE(uint64_t, self->vertex_count);
    if (!hashes) return false;
    hash_surroundings(self, hashes);
    counter_start(seen, self->vertex_count);
    for (uint32_t v = 0; v < self->vertex_count; v++) {
        counter_entry *first = counter_entry_of(seen, hashes[v]);
        if (!first) break;
        if (!first->count) first->count = v + 1;
        uint32_t twin = first->count - 1;
        EACH_HALF_EDGE(edge, self, v) {
            if (edge->to < v && hashes[v] - hash_half_edge(edge->to, edge->type) ==
                                    hashes[edge->to] - hash_half_edge(v, edge->type))
                twin = edge->to;
        }
        vertices[v].next_twin = vertices[twin].next_twin;
        vertices[twin].next_twin = v;
    }
    free(hashes);
    return !seen->failed;
}

bool edit_features_extract(const adjacency *source, buffer *out, failure *why) {
    uint32_t listed = source->first[source->vertex_count], loops = 0;
    counter types = {0};
    counter_start(&types, 8);
    for (uint32_t v = 0; v < source->vertex_count; v++)
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            loops += source->neighbours[i] == v;
            counter_add(&types, type_code(source, i), 1);
        }
    if (!types.failed) counter_sort(&types);
    uint32_t header[EDIT_HEADER_WORDS] = {source->vertex_count, listed - loops, loops,
                                          source->label_count, types.used};
    void *room = buffer_extend(
        out, sizeof header + (source->label_count + types.used) * sizeof(counted_code) +
                 (source->vertex_count + 1) * sizeof(edit_vertex) + listed * sizeof(half_edge));
    bool extracted = !types.failed && room;
    if (extracted) {
        memcpy(room, header, sizeof header);
        edit_graph written = edit_graph_of((span){room, out->size});
        for (size_t i = 0; i < types.used; i++)
            ((counted_code *)written.types)[i] =
                (counted_code){types.entries[i].key, types.entries[i].count};
        list_edges(source, &written);
        extracted = find_back_types(source, &written) && link_twins(&written, &types);
    }
    counter_free(&types);
    return extracted || failure_no_memory(why);
}
