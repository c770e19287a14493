#include "core/graph/dyads.h"

static double weight_of(const graph_contents *contents, uint32_t edge) {
    return contents->weights ? contents->weights[edge] : 1;
}

static void list_edges(const graph_contents *contents, bool are_arcs, dyad *out) {
    for (uint32_t e = 0; e < contents->listed_edge_count; e++) {
        graph_edge edge = contents->edges[e];
        double weight = weight_of(contents, e);
        bool returns = !are_arcs || edge.from == edge.to;
        out[e] = (dyad){{edge.from, edge.to},
                        edge.label,
                        {edge.label, returns ? edge.label : NO_ARC},
                        {weight, returns ? weight : 0}};
    }
}

/* ---- Graphs that list a pair more than once ---- */

enum { FORWARDS = 1, BACKWARDS = 2, EITHER_WAY = FORWARDS | BACKWARDS };

typedef struct {
    uint64_t pair;
    const char *label;
    double weight;
    unsigned ways; /* forwards is from the lower end */
} listed_edge;

static int by_pair_and_label(const void *first, const void *second) {
    const listed_edge *a = first, *b = second;
    return a->pair != b->pair ? COMPARE(a->pair, b->pair) : strcmp(a->label, b->label);
}

/* The set of the labels of those edges that run one of these ways. */
static uint32_t join_labels(const listed_edge *edges, size_t count, unsigned ways, names *sets,
                            buffer *text) {
    const char *last = NULL;
    text->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(edges[i].ways & ways) || edges[i].label == last) continue;
        if (last) buffer_append_text(text, "\x1f");
        buffer_append_text(text, last = edges[i].label);
    }
    buffer_append(text, "", 1);
    return last && !text->failed ? names_add(sets, text->data) : NO_ARC;
}

static dyad join_edges(const listed_edge *edges, size_t count, bool weighted, names *sets,
                       buffer *text) {
    dyad joined = {{edges->pair >> 32, (uint32_t)edges->pair},
                   join_labels(edges, count, EITHER_WAY, sets, text)};
    for (int arc = 0; arc < 2; arc++) {
        unsigned way = arc ? BACKWARDS : FORWARDS;
        joined.arc_labels[arc] = join_labels(edges, count, way, sets, text);
        for (size_t i = 0; i < count; i++)
            if (edges[i].ways & way)
                joined.arc_weights[arc] = weighted ? joined.arc_weights[arc] + edges[i].weight : 1;
    }
    return joined;
}

static bool join_repeats(const graph_contents *contents, bool are_arcs, dyad_list *self) {
    size_t count = contents->listed_edge_count;
    listed_edge *edges = ALLOCATE(listed_edge, count);
    if (!edges) return false;
    for (uint32_t e = 0; e < count; e++) {
        graph_edge edge = contents->edges[e];
        unsigned way = edge.from < edge.to ? FORWARDS : BACKWARDS;
        edges[e] = (listed_edge){edge_pair(edge), contents->edge_labels[edge.label],
                                 weight_of(contents, e),
                                 are_arcs && edge.from != edge.to ? way : EITHER_WAY};
    }
    qsort(edges, count, sizeof *edges, by_pair_and_label);
    buffer text = {0};
    dyad *next = self->items;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && edges[end].pair == edges[first].pair) end++;
        *next++ = join_edges(edges + first, end - first, contents->weights, &self->sets, &text);
    }
    bool joined = !text.failed && !self->sets.failed;
    buffer_free(&text);
    free(edges);
    return joined;
}

static void drop_direction(dyad *self) {
    double *weights = self->arc_weights;
    if (weights[0] != weights[1]) weights[0] = weights[1] = weights[0] + weights[1];
    self->arc_labels[0] = self->arc_labels[1] = self->label;
}

bool dyads_of(const graph *source, const graph_contents *contents, bool direction, dyad_list *out) {
    bool are_arcs = source->flags & GRAPH_DIRECTED, repeats = source->flags & GRAPH_REPEATS_A_PAIR;
    *out = (dyad_list){ALLOCATE(dyad, source->edge_count)};
    if (!out->items || (repeats && !join_repeats(contents, are_arcs, out))) return false;
    if (!repeats) list_edges(contents, are_arcs, out->items);
    for (uint32_t d = 0; are_arcs && !direction && d < source->edge_count; d++)
        drop_direction(&out->items[d]);

    out->label_count = repeats ? out->sets.count : contents->edge_label_count;
    if (!(out->labels = ALLOCATE(const char *, out->label_count))) return false;
    for (uint32_t i = 0; i < out->label_count; i++)
        out->labels[i] = repeats ? names_text(&out->sets, i) : contents->edge_labels[i];
    return true;
}

void dyads_free(dyad_list *self) {
    free(self->items);
    free(self->labels);
    names_free(&self->sets);
    *self = (dyad_list){0};
}
