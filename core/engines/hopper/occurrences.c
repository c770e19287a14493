/* The shortest paths from one root form an acyclic graph. A path through v is one from the root to
 * v and then one from v onwards, so two passes over that graph count them all. */
#include "core/engines/hopper/occurrences.h"

#include <string.h>

#define UNREACHED UINT32_MAX

typedef struct {
    const adjacency *source;
    uint32_t longest;
    uint32_t *order, reached; /* the vertices that the root reaches, nearest first */
    uint32_t *depths;
    double *arriving; /* by vertex: the shortest paths from the root */

    /* By vertex: the paths that go on from it, by their number of arcs, up to its height. */
    double *leaving;
    uint32_t *heights;
} path_counter;

static bool has_arc_out(const adjacency *source, uint32_t half_edge) {
    return !(adjacency_type(source, half_edge) & EDGE_HAS_NO_ARC_OUT);
}

/* Breadth-first search. Returns the greatest depth. */
static uint32_t count_arriving(path_counter *self, uint32_t root) {
    const adjacency *source = self->source;
    while (self->reached) self->depths[self->order[--self->reached]] = UNREACHED;
    self->order[self->reached++] = root;
    self->depths[root] = 0;
    self->arriving[root] = 1;
    for (uint32_t i = 0; i < self->reached && self->depths[self->order[i]] < self->longest; i++) {
        uint32_t v = self->order[i], depth = self->depths[v] + 1;
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
            uint32_t next = source->neighbours[e];
            if (!has_arc_out(source, e)) continue;
            if (self->depths[next] == UNREACHED) {
                self->order[self->reached++] = next;
                self->depths[next] = depth;
                self->arriving[next] = 0;
            }
            if (self->depths[next] == depth) self->arriving[next] += self->arriving[v];
        }
    }
    return self->depths[self->order[self->reached - 1]];
}

static void count_leaving(const path_counter *self, uint32_t v) {
    const adjacency *source = self->source;
    size_t stride = self->longest + 1;
    double *counts = self->leaving + v * stride;
    uint32_t height = 0;
    counts[0] = 1;
    for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
        uint32_t next = source->neighbours[e];
        if (self->depths[next] != self->depths[v] + 1 || !has_arc_out(source, e)) continue;
        while (height <= self->heights[next]) counts[++height] = 0;
        for (uint32_t k = 0; k <= self->heights[next]; k++)
            counts[k + 1] += self->leaving[next * stride + k];
    }
    self->heights[v] = height;
}

static size_t triangle(size_t rows) { return rows * (rows + 1) / 2; }

static void add_paths(path_counter *self, uint32_t root, const occurrence_tables *out) {
    count_arriving(self, root);
    for (uint32_t i = self->reached; i--;) {
        uint32_t v = self->order[i], depth = self->depths[v];
        count_leaving(self, v);
        double *table = out->tables + v * out->entry_count;
        const double *leaving = self->leaving + (size_t)v * (self->longest + 1);
        for (uint32_t k = 0; k <= self->heights[v]; k++)
            table[triangle(depth + k) + depth] += self->arriving[v] * leaving[k];
    }
}

/* A first round of searches finds how large the tables must be. */
static bool count_all(path_counter *self, occurrence_tables *out, growing_claim *claim,
                      failure *why) {
    size_t vertices = self->source->vertex_count;
    uint32_t deepest = 0;
    for (uint32_t root = 0; root < vertices && deepest < self->longest; root++) {
        if (!context_continue(claim->context, why)) return false;
        uint32_t depth = count_arriving(self, root);
        deepest = MAX(deepest, depth);
    }
    self->longest = deepest;
    out->entry_count = triangle(deepest + 1);
    if (!claim_grow(claim, vertices * (out->entry_count + deepest + 1) * sizeof(double), why))
        return false;
    out->tables = ALLOCATE_ZEROED(double, (vertices * out->entry_count));
    self->leaving = ALLOCATE(double, (vertices * (deepest + 1)));
    if (!out->tables || !self->leaving) return failure_no_memory(why);
    for (uint32_t root = 0; root < vertices; root++) {
        if (!context_continue(claim->context, why)) return false;
        add_paths(self, root, out);
    }
    return true;
}

bool occurrences_count(const adjacency *source, uint32_t longest, occurrence_tables *self,
                       growing_claim *claim, failure *why) {
    size_t vertices = source->vertex_count;
    *self = (occurrence_tables){0};
    path_counter counter = {source,
                            longest,
                            .order = ALLOCATE(uint32_t, vertices),
                            .depths = ALLOCATE(uint32_t, vertices),
                            .arriving = ALLOCATE(double, vertices),
                            .heights = ALLOCATE(uint32_t, vertices)};
    bool counted = (counter.order && counter.depths && counter.arriving && counter.heights) ||
                   failure_no_memory(why);
    if (counted) memset(counter.depths, 0xff, vertices * sizeof *counter.depths);
    counted = counted && count_all(&counter, self, claim, why);
    free(counter.order);
    free(counter.depths);
    free(counter.arriving);
    free(counter.leaving);
    free(counter.heights);
    return counted;
}
