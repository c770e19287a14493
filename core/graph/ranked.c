#include "core/graph/ranked.h"

#include <string.h>

size_t ranked_size(size_t vertices, size_t edges) {
    return (3 * edges + vertices) * sizeof(uint64_t) +
           (4 * edges + 5 * vertices + 1) * sizeof(uint32_t);
}

bool ranked_open(ranked_graph *self, size_t vertices, size_t edges) {
    *self = (ranked_graph){.edges = calloc(1, ranked_size(vertices, edges))};
    if (!self->edges) return false;
    self->edge_triangles = self->edges + edges;
    self->edge_squares = self->edge_triangles + edges;
    self->vertex_triangles = self->edge_squares + edges;
    self->neighbours = (uint32_t *)(self->vertex_triangles + vertices);
    self->edge_of = self->neighbours + 2 * edges;
    self->paths = self->edge_of + 2 * edges;
    self->reached = self->paths + vertices;
    self->marks = self->reached + vertices;
    self->upper = self->marks + vertices;
    self->first = self->upper + vertices;
    return true;
}

void ranked_copy(ranked_graph *self, const adjacency *source) {
    uint32_t count = self->vertex_count = source->vertex_count, *rank = self->reached;
    uint64_t *by_degree = self->vertex_triangles;
    for (uint32_t v = 0; v < count; v++)
        by_degree[v] = (uint64_t)adjacency_degree(source, v) << 32 | v;
    qsort(by_degree, count, sizeof *by_degree, compare_uint64);
    for (uint32_t i = 0; i < count; i++) rank[(uint32_t)by_degree[i]] = i;
    self->edge_count = 0;
    for (uint32_t v = 0; v < count; v++)
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            if (source->neighbours[i] < v)
                self->edges[self->edge_count++] =
                    edge_pair((graph_edge){rank[v], rank[source->neighbours[i]]});
    qsort(self->edges, self->edge_count, sizeof *self->edges, compare_uint64);
    ranked_link(self);
}

/* Each list is filled from its end, so going through the edges backwards leaves it ascending. */
void ranked_link(ranked_graph *self) {
    uint32_t *first = memset(self->first, 0, (self->vertex_count + 1) * sizeof *first);
    memset(self->upper, 0, self->vertex_count * sizeof *self->upper);
    for (uint32_t e = 0; e < self->edge_count; e++) {
        first[self->edges[e] >> 32]++;
        first[(uint32_t)self->edges[e]]++;
        self->upper[(uint32_t)self->edges[e]]++;
    }
    for (uint32_t v = 0; v < self->vertex_count; v++) first[v + 1] += first[v];
    for (uint32_t e = self->edge_count; e--;) {
        uint32_t ends[2] = {self->edges[e] >> 32, self->edges[e]};
        for (int side = 0; side < 2; side++) {
            uint32_t i = --first[ends[side]];
            self->neighbours[i] = ends[!side];
            self->edge_of[i] = e;
        }
    }
    for (uint32_t v = 0; v < self->vertex_count; v++) self->upper[v] += first[v];
}

uint32_t ranked_count_paths(const ranked_graph *self, uint32_t v, uint32_t end) {
    uint32_t count = 0;
    /* v is in each middle's list, which ends the inner loop. */
    for (uint32_t i = self->first[v]; i < end; i++)
        for (const uint32_t *w = self->neighbours + self->first[self->neighbours[i]]; *w < v; w++) {
            self->reached[count] = *w;
            count += !self->paths[*w]++;
        }
    return count;
}

/* A pentagon whose highest vertex is v is an edge a-b with a path from v to each end. Neither path
 * may pass through the other end, and they may not share their middle, as they do once for each
 * triangle below v at a neighbour of v. */
static uint64_t pentagons_below(const ranked_graph *self, uint32_t v, uint32_t reached_count) {
    uint64_t count = 0;
    for (uint32_t r = 0; r < reached_count; r++) {
        uint32_t a = self->reached[r];
        for (uint32_t i = self->upper[a]; i < self->first[a + 1] && self->neighbours[i] < v; i++) {
            uint32_t b = self->neighbours[i];
            count +=
                (uint64_t)(self->paths[a] - self->marks[b]) * (self->paths[b] - self->marks[a]);
        }
    }
    for (uint32_t i = self->first[v]; i < self->upper[v]; i++)
        count -= self->vertex_triangles[self->neighbours[i]];
    return count;
}

/* The path v-u-w makes a square with each other path to w, and a triangle if w is next to v. */
static void add_cycles_below(const ranked_graph *self, uint32_t v) {
    uint64_t triangle_sides = 0;
    for (uint32_t i = self->first[v]; i < self->upper[v]; i++) {
        uint32_t u = self->neighbours[i];
        uint64_t squares = 0;
        for (uint32_t j = self->first[u], w; (w = self->neighbours[j]) < v; j++) {
            squares += self->paths[w] - 1;
            self->edge_squares[self->edge_of[j]] += self->paths[w] - 1;
            self->edge_triangles[self->edge_of[j]] += self->marks[w] & (w < u);
        }
        self->edge_squares[self->edge_of[i]] = squares;
        self->edge_triangles[self->edge_of[i]] = self->paths[u];
        self->vertex_triangles[u] += self->paths[u];
        triangle_sides += self->paths[u];
    }
    self->vertex_triangles[v] = triangle_sides / 2;
}

bool ranked_count_cycles(ranked_graph *self, bool pentagons, work_context *context, failure *why) {
    self->pentagons = 0;
    for (uint32_t v = 0; v < self->vertex_count; v++) {
        uint32_t reached_count = ranked_count_paths(self, v, self->upper[v]);
        ranked_mark(self, v, true);
        if (pentagons) self->pentagons += pentagons_below(self, v, reached_count);
        add_cycles_below(self, v);
        ranked_mark(self, v, false);
        for (uint32_t r = 0; r < reached_count; r++) self->paths[self->reached[r]] = 0;
        if (reached_count > 8 && !context_continue(context, why)) return false;
    }
    return true;
}
