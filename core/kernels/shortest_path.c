/* The shortest-path kernel (Borgwardt and Kriegel, 2005): counts (label, label, length).
 * Paths follow the arcs, and a vertex's label takes in the labels of its edges.
 *
 * One breadth-first search serves up to 64 starting vertices of one label, a bit each (multi-source
 * BFS: Then et al., 2014). It touches only what it reaches, so that many small components cost what
 * they hold. */
#include "core/base/hash.h"
#include "core/engines/histogram/operations.h"
#include "core/graph/incident_labels.h"

enum { MAX_STARTS = 64 };

typedef struct {
    uint64_t seen, fresh, arriving; /* the starts that are at most, just, and one more step away */
} start_sets;

typedef struct {
    histogram_writer *writer;
    uint64_t *codes; /* by vertex */
    start_sets *starts;
    uint32_t *frontier, *next, *visited;
    uint32_t frontier_count, visited_count;
    size_t steps; /* since the last check for cancellation */
} bfs;

static void advance(bfs *self) {
    const adjacency *source = self->writer->source;
    uint32_t *next = self->next, next_count = 0;
    for (uint32_t f = 0; f < self->frontier_count; f++) {
        uint32_t v = self->frontier[f];
        uint64_t fresh = self->starts[v].fresh;
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            if (adjacency_type(source, i) & EDGE_HAS_NO_ARC_OUT) continue;
            start_sets *near = &self->starts[source->neighbours[i]];
            uint64_t arriving = fresh & ~near->seen;
            next[next_count] = source->neighbours[i];
            next_count += (arriving != 0) & (near->arriving == 0);
            near->arriving |= arriving;
        }
        self->steps += 1 + adjacency_degree(source, v);
    }
    self->next = self->frontier;
    self->frontier = next;
    self->frontier_count = next_count;
}

/* Marks the starts that have just reached the frontier as seen, and counts their paths. */
static void settle(bfs *self, uint32_t any_start, uint32_t length) {
    uint64_t stem = hash_mix(hash_mix(self->codes[any_start]) + length);
    for (uint32_t f = 0; f < self->frontier_count; f++) {
        uint32_t v = self->frontier[f];
        start_sets *here = &self->starts[v];
        self->visited[self->visited_count] = v;
        self->visited_count += !here->seen;
        *here = (start_sets){here->seen | here->arriving, here->arriving, 0};
        if (length)
            histogram_add(self->writer, (occurrence){.key = hash_mix(stem + self->codes[v]),
                                                     .count = __builtin_popcountll(here->fresh),
                                                     .vertex = v,
                                                     .length = length,
                                                     .start = any_start});
    }
}

/* The frontier holds the starts. */
static bool search(bfs *self, failure *why) {
    uint32_t any_start = self->frontier[0];
    for (uint32_t f = 0; f < self->frontier_count; f++)
        self->starts[self->frontier[f]].arriving = (uint64_t)1 << f;
    for (uint32_t length = 0; self->frontier_count; length++) {
        settle(self, any_start, length);
        advance(self);
        if (self->steps < 1 << 14) continue;
        self->steps = 0;
        if (!histogram_continue(self->writer, why)) return false;
    }
    while (self->visited_count) self->starts[self->visited[--self->visited_count]].seen = 0;
    return true;
}

static bool count_paths(histogram_writer *writer, failure *why) {
    const adjacency *source = writer->source;
    size_t room = source->vertex_count + 1; /* lists are written one past their end */
    uint32_t *lists = ALLOCATE_ZEROED(uint32_t, 6 * room);
    bfs self = {writer, ALLOCATE(uint64_t, room), ALLOCATE_ZEROED(start_sets, room)};
    bool counted = (lists && self.codes && self.starts) || failure_no_memory(why);
    if (!counted) goto done;
    self.frontier = lists;
    self.next = lists + room;
    self.visited = lists + 2 * room;

    /* The vertices of one code form a chain of positions plus one, which ends at 0. `last` is a
     * hash table of the chains' heads, with linear probing. */
    uint32_t *earlier = lists + 3 * room, *last = lists + 4 * room;
    size_t slots = 2 * room, distinct = 0;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        self.codes[v] = code_with_edge_labels(source, v);
        size_t slot = slot_of_key(self.codes[v], slots);
        while (last[slot] && self.codes[last[slot] - 1] != self.codes[v]) slot = (slot + 1) % slots;
        distinct += !last[slot];
        earlier[v] = last[slot];
        last[slot] = v + 1;
    }
    counter_start(&writer->level, MIN(MAX(distinct, 4) * room, distinct > 4 ? 1 << 13 : 1 << 10));
    for (size_t slot = 0; slot < slots; slot++)
        for (uint32_t link = last[slot]; counted && link;) {
            for (; link && self.frontier_count < MAX_STARTS; link = earlier[link - 1])
                self.frontier[self.frontier_count++] = link - 1;
            counted = search(&self, why);
        }
    counted = counted && histogram_end_level(writer, why);
done:
    free(lists);
    free(self.codes);
    free(self.starts);
    return counted;
}

const kernel KERNEL_SHORTEST_PATH = {
    .name = "shortest-path",
    .summary = "Shortest path: counts pairs of paths with equal end labels and length",
    .features_name = "paths-1",
    .parameters = {HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_paths, SIMILARITY_DOT_PRODUCT),
};
