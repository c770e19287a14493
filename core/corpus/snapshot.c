#include "core/corpus/snapshot.h"

static const snapshot NOTHING;

static uint64_t last_sequence(const segment *part) { return part->sequences[part->count - 1]; }

place snapshot_seek(const snapshot *self, uint64_t sequence) {
    size_t low = 0, high = self->segment_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (last_sequence(self->segments[middle]) < sequence)
            low = middle + 1;
        else
            high = middle;
    }
    return (place){low,
                   low < self->segment_count ? segment_seek(self->segments[low], sequence) : 0};
}

bool snapshot_find(const snapshot *self, const char *id, place *found) {
    uint64_t hash = id_hash(id), sequence;
    for (size_t probe = 0; id_map_next(&self->ids, hash, &probe, &sequence);) {
        *found = snapshot_seek(self, sequence);
        if (!strcmp(graph_id(snapshot_graph(self, *found)), id)) return true;
    }
    return false;
}

bool snapshot_locate(const snapshot *self, const graph *subject, place *at) {
    if (snapshot_holds(self, *at)) snapshot_advance(self, at);
    return (snapshot_holds(self, *at) && snapshot_graph(self, *at) == subject) ||
           (snapshot_find(self, graph_id(subject), at) &&
            graph_same_structure(snapshot_graph(self, *at), subject));
}

static bool apply_to_ids(const snapshot *old, const graph_change *changes, size_t count,
                         id_map *next) {
    id_change *renamed = ALLOCATE(id_change, count);
    if (!renamed) return false;
    size_t renamed_count = 0;
    for (const graph_change *change = changes; change < changes + count; change++) {
        place at = snapshot_seek(old, change->sequence);
        if (change->graph && snapshot_holds(old, at)) continue; /* a replacement keeps its id */
        const graph *subject = change->graph ? change->graph : snapshot_graph(old, at);
        renamed[renamed_count++] =
            (id_change){id_hash(graph_id(subject)), change->sequence, .removed = !change->graph};
    }
    bool applied = id_map_apply(&old->ids, renamed, renamed_count, next);
    free(renamed);
    return applied;
}

/* Takes over the caller's reference. False for NULL. */
static bool append_segment(snapshot *self, segment *part) {
    if (!part) return false;
    self->starts[self->segment_count] = self->graph_count;
    self->graph_count += part->count;
    graph_totals_merge(&self->totals, &part->totals);
    if (part->count)
        self->segments[self->segment_count++] = part;
    else
        segment_release(part);
    return true;
}

static snapshot *snapshot_new(size_t most_segments) {
    snapshot *self = calloc(1, sizeof *self + most_segments * (sizeof(segment *) + sizeof(size_t)));
    if (!self) return NULL;
    self->starts = (size_t *)(self->segments + most_segments);
    atomic_init(&self->references, 1);
    return self;
}

static size_t size_of_change(const graph_change *change) {
    return change->graph ? change->graph->size : 0;
}

/* How many of the new graphs a segment of this size has room for. */
static size_t room_for(size_t held, size_t packed_size, const graph_change *added, size_t count) {
    size_t taken = 0;
    while (taken < count && !block_is_full(held + taken, packed_size) &&
           !(held + taken && added[taken].starts_segment))
        packed_size += size_of_change(&added[taken++]);
    return taken;
}

const snapshot *snapshot_apply(const snapshot *old, const graph_change *changes, size_t count) {
    if (!old) old = &NOTHING;
    /* Every new segment but the last is full, of graphs or of bytes, or else is cut short. */
    size_t most_segments = old->segment_count + count / BLOCK_CAPACITY + 1, bytes = 0, done = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += size_of_change(&changes[i]);
        most_segments += changes[i].starts_segment;
    }
    snapshot *self = snapshot_new(most_segments + MIN(bytes / BLOCK_PACKED_SIZE, count));
    if (!self) return NULL;
    bool applied = apply_to_ids(old, changes, count, &self->ids);

    for (size_t s = 0; applied && s < old->segment_count; s++) {
        segment *part = old->segments[s];
        size_t end = done;
        while (end < count && changes[end].sequence <= last_sequence(part)) end++;
        if (s + 1 == old->segment_count && end < count)
            end += room_for(part->count, part->packed_size, changes + end, count - end);
        applied = append_segment(self, end > done ? segment_apply(part, changes + done, end - done)
                                                  : segment_retain(part));
        done = end;
    }
    for (size_t taken; applied && done < count; done += taken) {
        taken = room_for(0, 0, changes + done, count - done);
        applied = append_segment(self, segment_apply(NULL, changes + done, taken));
    }
    if (applied) return self;
    snapshot_release(self);
    return NULL;
}

/* How many segments, from this one on, fit in one. */
static size_t joinable_from(const snapshot *self, size_t first) {
    size_t end = first, count = 0, packed_size = 0;
    for (; end < self->segment_count; end++) {
        count += self->segments[end]->count;
        packed_size += self->segments[end]->packed_size;
        if (count > BLOCK_CAPACITY || packed_size > BLOCK_PACKED_SIZE) break;
    }
    return MAX(end - first, 1);
}

bool snapshot_is_fragmented(const snapshot *self) {
    for (size_t s = 0; s < self->segment_count; s++)
        if (joinable_from(self, s) > 1) return true;
    return false;
}

const snapshot *snapshot_merge(const snapshot *old) {
    snapshot *self = snapshot_new(old->segment_count);
    bool merged = self && id_map_apply(&old->ids, NULL, 0, &self->ids);
    for (size_t s = 0, joined; merged && s < old->segment_count; s += joined) {
        joined = joinable_from(old, s);
        merged = append_segment(self, joined > 1 ? segment_join(old->segments + s, joined)
                                                 : segment_retain(old->segments[s]));
    }
    if (merged) return self;
    snapshot_release(self);
    return NULL;
}

const snapshot *snapshot_retain(const snapshot *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void snapshot_release(const snapshot *self) {
    if (!self || !refcount_release(&self->references)) return;
    for (size_t s = 0; s < self->segment_count; s++) segment_release(self->segments[s]);
    id_map_free(&((snapshot *)self)->ids);
    free((void *)self);
}
