#include "core/graph/adjacency.h"

#include <string.h>

#include "core/base/hash.h"

uint64_t label_code(const char *text, bool of_edge) { return hash_text(text, of_edge); }

typedef struct {
    adjacency *result;
    graph_contents contents;
    graph_parts parts; /* those that are asked for and that the graph has */
    uint32_t dyad_count;
} conversion;

static bool subdivides(graph_parts parts) { return parts.edge_labels == EDGE_LABELS_AS_VERTICES; }

/* ---- Vertices ---- */

typedef struct {
    coded_label label;
    uint32_t given_position;
} ranked_label;

static int by_code(const void *a, const void *b) {
    return COMPARE(((const ranked_label *)a)->label.code, ((const ranked_label *)b)->label.code);
}

/* Labels are first numbered as given, with the edges' after the vertices', and then by rank. */
static bool code_labels(const conversion *self) {
    adjacency *out = self->result;
    const graph_contents *contents = &self->contents;
    uint32_t own = contents->label_count, count = own + out->dyads.label_count;
    ranked_label *ranked = ALLOCATE(ranked_label, count);
    uint32_t *rank_of = ALLOCATE_ZEROED(uint32_t, count);
    out->labels = ALLOCATE(coded_label, count);
    out->label_of = ALLOCATE(uint32_t, out->vertex_count);
    bool allocated = ranked && rank_of && out->labels && out->label_of;
    if (!allocated) goto done;

    for (uint32_t v = 0; v < out->vertex_count; v++) {
        bool of_edge = v >= contents->vertex_count;
        uint32_t given = of_edge ? own + out->dyads.items[v - contents->vertex_count].label
                                 : contents->label_of[v];
        out->label_of[v] = given;
        if (rank_of[given]) continue;
        rank_of[given] = true;
        const char *text = of_edge ? out->dyads.labels[given - own] : contents->labels[given];
        ranked[out->label_count++] =
            (ranked_label){{label_code(text, of_edge), text, of_edge}, given};
    }
    qsort(ranked, out->label_count, sizeof *ranked, by_code);
    for (uint32_t i = 0; i < out->label_count; i++) {
        out->labels[i] = ranked[i].label;
        rank_of[ranked[i].given_position] = i;
    }
    for (uint32_t v = 0; v < out->vertex_count; v++) out->label_of[v] = rank_of[out->label_of[v]];
done:
    free(ranked);
    free(rank_of);
    return allocated;
}

static bool copy_measurements(const conversion *self) {
    adjacency *out = self->result;
    size_t each = out->measurement_count = self->contents.measurement_count;
    if (!(out->measurements = ALLOCATE_ZEROED(double, each * out->vertex_count))) return false;
    memcpy(out->measurements, self->contents.measurements,
           each * self->contents.vertex_count * sizeof(double));
    return true;
}

/* ---- Edges ---- */

/* Filling walks each list's end down to its start, so `first` needs no copy. */
static inline void add_half_edge(adjacency *out, uint32_t from, uint32_t to, uint32_t arc,
                                 bool filling) {
    if (!filling) {
        out->first[from]++;
        return;
    }
    uint32_t half_edge = --out->first[from];
    out->neighbours[half_edge] = to;
    if (out->arcs) out->arcs[half_edge] = arc;
}

/* `arc` is the one that runs from u to v. */
static inline void join(adjacency *out, uint32_t u, uint32_t v, uint32_t arc, bool filling) {
    add_half_edge(out, u, v, arc, filling);
    if (u != v) add_half_edge(out, v, u, arc ^ 1, filling);
}

static inline void join_all(const conversion *self, bool filling) {
    bool subdivide = subdivides(self->parts);
    for (uint32_t d = 0; d < self->dyad_count; d++) {
        const uint32_t *ends = self->result->dyads.items[d].ends;
        uint32_t middle = self->contents.vertex_count + d;
        join(self->result, ends[0], subdivide ? middle : ends[1], 2 * d, filling);
        if (subdivide && ends[0] != ends[1])
            join(self->result, ends[1], middle, 2 * d + 1, filling);
    }
}

static bool list_neighbours(const conversion *self, bool with_arcs) {
    adjacency *out = self->result;
    size_t most = (size_t)(subdivides(self->parts) ? 4 : 2) * self->dyad_count;
    out->first = ALLOCATE_ZEROED(uint32_t, out->vertex_count + 1);
    out->neighbours = ALLOCATE(uint32_t, most);
    if (with_arcs) out->arcs = ALLOCATE(uint32_t, most);
    if (!out->first || !out->neighbours || (with_arcs && !out->arcs)) return false;
    join_all(self, false);
    for (uint32_t v = 0; v < out->vertex_count; v++) out->first[v + 1] += out->first[v];
    join_all(self, true);
    return true;
}

static uint64_t arc_code(const char *label) { return *label ? label_code(label, true) : 0; }

/* hash_mix takes 0 to 0, so a plain edge gets PLAIN_EDGE. */
static uint64_t combine_arcs(const uint64_t shown[2], uint64_t missing) {
    return hash_mix(hash_mix(shown[0] + missing) + shown[1]) << 3 | missing |
           (shown[0] || shown[1] ? EDGE_HAS_LABEL : 0);
}

uint64_t edge_type_of(shown_arc leaving, shown_arc arriving) {
    uint64_t shown[2] = {0}, missing = 0;
    for (uint32_t side = 0; side < 2; side++) {
        shown_arc arc = side ? arriving : leaving;
        if (!arc.label)
            missing = side ? EDGE_HAS_NO_ARC_IN : EDGE_HAS_NO_ARC_OUT;
        else
            shown[side] = arc.partial ? ~arc_code(arc.label) : arc_code(arc.label);
    }
    return combine_arcs(shown, missing);
}

shown_arc adjacency_arc(const adjacency *self, uint32_t half_edge, bool arriving) {
    if (!self->edge_types) return (shown_arc){""};
    uint32_t arc = self->arcs[half_edge] ^ arriving;
    const dyad *pair = &self->dyads.items[arc / 2];
    uint32_t label = pair->arc_labels[arc % 2];
    if (label == NO_ARC) return (shown_arc){NULL};
    bool partial = self->subdivided && label != pair->label;
    return (shown_arc){partial || self->shows_edge_labels ? self->dyads.labels[label] : "",
                       partial};
}

/* edge_type_of() the two arcs, from the arc_code() of each label. A label that has become a vertex
 * is left out of the type, which needs only what that vertex cannot say: which arc has which part
 * of the label. */
static uint64_t type_of_edge(const dyad *pair, uint32_t leaving, graph_parts parts,
                             const uint64_t *codes) {
    uint64_t shown[2] = {0}, missing = 0;
    for (uint32_t arriving = 0; arriving < 2; arriving++) {
        uint32_t label = pair->arc_labels[leaving ^ arriving];
        if (label == NO_ARC)
            missing = arriving ? EDGE_HAS_NO_ARC_IN : EDGE_HAS_NO_ARC_OUT;
        else if (parts.edge_labels == EDGE_LABELS_NATIVE)
            shown[arriving] = codes[label];
        else if (subdivides(parts) && label != pair->label)
            shown[arriving] = ~codes[label];
    }
    return combine_arcs(shown, missing);
}

static bool type_edges(const conversion *self) {
    adjacency *out = self->result;
    const dyad_list *dyads = &out->dyads;
    uint32_t count = out->first[out->vertex_count];
    uint64_t *codes = ALLOCATE(uint64_t, dyads->label_count), any = 0;
    uint64_t *types = ALLOCATE(uint64_t, count);
    bool allocated = codes && types;
    for (uint32_t i = 0; allocated && i < dyads->label_count; i++)
        codes[i] = arc_code(dyads->labels[i]);
    for (uint32_t i = 0; allocated && i < count; i++)
        any |= types[i] =
            type_of_edge(&dyads->items[out->arcs[i] / 2], out->arcs[i] % 2, self->parts, codes);
    if (any)
        out->edge_types = types;
    else
        free(types);
    free(codes);
    return allocated;
}

/* ---- The whole ---- */

static graph_parts parts_present(const graph *source, graph_parts parts) {
    if (parts.edge_labels == EDGE_LABELS_NATIVE && !(source->flags & GRAPH_HAS_EDGE_LABELS))
        parts.edge_labels = EDGE_LABELS_IGNORED;
    parts.direction = parts.direction && source->flags & GRAPH_DIRECTED;
    parts.weights = parts.weights && source->flags & GRAPH_HAS_WEIGHTS;
    parts.measurements = parts.measurements && source->flags & GRAPH_HAS_MEASUREMENTS;
    return parts;
}

bool adjacency_of(const graph *source, graph_parts parts, adjacency *self, failure *why) {
    parts = parts_present(source, parts);
    conversion work = {self, .parts = parts, .dyad_count = source->edge_count};
    if (!graph_unpack(source, &work.contents, why)) return false;
    *self = (adjacency){source->vertex_count + (subdivides(parts) ? source->edge_count : 0),
                        .weighted = parts.weights,
                        .shows_edge_labels = parts.edge_labels == EDGE_LABELS_NATIVE,
                        .subdivided = subdivides(parts)};
    bool typed = parts.direction || parts.edge_labels == EDGE_LABELS_NATIVE;
    bool built = dyads_of(source, &work.contents, parts.direction, &self->dyads) &&
                 code_labels(&work) && list_neighbours(&work, typed || parts.weights) &&
                 (!typed || type_edges(&work)) && (!parts.measurements || copy_measurements(&work));
    graph_contents_free(&work.contents);
    if (!built) adjacency_free(self);
    return built || failure_no_memory(why);
}

void adjacency_free(adjacency *self) {
    free(self->labels);
    free(self->label_of);
    free(self->first);
    free(self->neighbours);
    free(self->edge_types);
    free(self->arcs);
    free(self->measurements);
    dyads_free(&self->dyads);
    *self = (adjacency){0};
}

/* The packed size bounds the weights and measurements. It also bounds the edges that are listed
 * beyond `edge_count`, since each takes at least 3 bytes. */
size_t adjacency_size(const graph *source, graph_parts parts) {
    size_t edges = source->edge_count;
    size_t vertices = source->vertex_count + (subdivides(parts) ? edges : 0);
    size_t measured = parts.measurements ? source->measurement_count * sizeof(double) : 0;
    return (96 + measured) * vertices + 96 * edges +
           (size_t)source->size * (source->flags & GRAPH_REPEATS_A_PAIR ? 32 : 1);
}
