/* A corpus's graphs at one moment: immutable, and shared between threads by reference count.
 *
 * A write makes the next snapshot, which shares every segment that it does not touch, so it costs
 * what it changes and not what the corpus holds. */
#pragma once

#include "core/corpus/id_map.h"
#include "core/corpus/segment.h"

typedef struct {
    refcount references;
    size_t graph_count, segment_count;
    graph_totals totals;
    id_map ids;
    size_t *starts;      /* by segment: how many graphs come before it */
    segment *segments[]; /* in corpus order; none is empty */
} snapshot;

/* Where a graph is. */
typedef struct {
    size_t segment;
    uint32_t offset;
} place;

/* `old`, which may be NULL, with the changes made: see segment_apply. A new graph must have a new
 * id and a sequence above all others. NULL when memory runs out. */
const snapshot *snapshot_apply(const snapshot *old, const graph_change *changes, size_t count);

/* Deletions leave short segments, each of which costs a search as much as a full one. Merging gives
 * the same graphs with neighbours joined wherever they fit in one. NULL when memory runs out. */
bool snapshot_is_fragmented(const snapshot *self);
const snapshot *snapshot_merge(const snapshot *old);

/* Both pass NULL through. */
const snapshot *snapshot_retain(const snapshot *self);
void snapshot_release(const snapshot *self);

bool snapshot_find(const snapshot *self, const char *id, place *found);

/* Finds the graph with this one's id and structure. `at` may hold the place of the graph that was
 * found before, since trying the next place first saves a lookup. */
bool snapshot_locate(const snapshot *self, const graph *subject, place *at);

/* The first graph whose sequence is at least this. With snapshot_holds and snapshot_advance:
 * for (place at = snapshot_seek(s, 0); snapshot_holds(s, at); snapshot_advance(s, &at)) */
place snapshot_seek(const snapshot *self, uint64_t sequence);

static inline bool snapshot_holds(const snapshot *self, place at) {
    return at.segment < self->segment_count;
}

static inline void snapshot_advance(const snapshot *self, place *at) {
    if (++at->offset == self->segments[at->segment]->count) *at = (place){at->segment + 1, 0};
}

static inline size_t snapshot_position(const snapshot *self, place at) {
    return self->starts[at.segment] + at.offset;
}

/* A stub. */
static inline const graph *snapshot_graph(const snapshot *self, place at) {
    return self->segments[at.segment]->graphs[at.offset];
}

static inline uint64_t snapshot_sequence(const snapshot *self, place at) {
    return self->segments[at.segment]->sequences[at.offset];
}
