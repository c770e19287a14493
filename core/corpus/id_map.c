#include "core/corpus/id_map.h"

#include <string.h>

#include "core/base/hash.h"

/* An entry is the hash's top bits above a sequence number. Its top bit is clear, unlike these. */
static const uint64_t EMPTY = UINT64_MAX, REMOVED = UINT64_MAX - 1;

typedef struct id_shard {
    refcount references;
    size_t count, mask;
    uint64_t entries[];
} id_shard;

uint64_t id_hash(const char *id) { return hash_text(id, 0) >> 1; }

static uint64_t tag_of(uint64_t hash_or_entry) { return hash_or_entry >> SEQUENCE_BITS; }

/* The first slot that holds `wanted`, along the path of `entry`. */
static uint64_t *slot_holding(id_shard *shard, uint64_t entry, uint64_t wanted) {
    size_t slot = tag_of(entry);
    while (shard->entries[slot & shard->mask] != wanted) slot++;
    return &shard->entries[slot & shard->mask];
}

static id_shard *copy_with_room(const id_shard *old, size_t more) {
    size_t count = old ? old->count : 0, slots = 2;
    while (2 * slots < 3 * (count + more)) slots *= 2;
    id_shard *shard = malloc(sizeof *shard + slots * sizeof *shard->entries);
    if (!shard) return NULL;
    atomic_init(&shard->references, 1);
    shard->count = count;
    shard->mask = slots - 1;
    memset(shard->entries, 0xff, slots * sizeof *shard->entries);
    for (size_t i = 0; old && i <= old->mask; i++)
        if (old->entries[i] < REMOVED)
            *slot_holding(shard, old->entries[i], EMPTY) = old->entries[i];
    return shard;
}

bool id_map_apply(const id_map *old, const id_change *changes, size_t count, id_map *next) {
    size_t touches[ID_SHARDS] = {0};
    id_shard *fresh[ID_SHARDS] = {0};
    for (size_t i = 0; i < count; i++) touches[changes[i].hash % ID_SHARDS]++;
    *next = (id_map){0};
    for (size_t s = 0; s < ID_SHARDS; s++) {
        if (touches[s]) {
            next->shards[s] = fresh[s] = copy_with_room(old->shards[s], touches[s]);
            if (fresh[s]) continue;
            id_map_free(next);
            return false;
        }
        if ((next->shards[s] = old->shards[s])) refcount_retain(&old->shards[s]->references);
    }
    for (size_t i = 0; i < count; i++) {
        const id_change *change = &changes[i];
        id_shard *shard = fresh[change->hash % ID_SHARDS];
        uint64_t entry = tag_of(change->hash) << SEQUENCE_BITS | change->sequence;
        *slot_holding(shard, entry, change->removed ? entry : EMPTY) =
            change->removed ? REMOVED : entry;
        shard->count += change->removed ? -1 : 1;
    }
    return true;
}

void id_map_free(id_map *self) {
    for (size_t s = 0; s < ID_SHARDS; s++)
        if (self->shards[s] && refcount_release(&self->shards[s]->references))
            free((void *)self->shards[s]);
    *self = (id_map){0};
}

bool id_map_next(const id_map *self, uint64_t hash, size_t *probe, uint64_t *sequence) {
    const id_shard *shard = self->shards[hash % ID_SHARDS];
    for (uint64_t entry;
         shard && (entry = shard->entries[(tag_of(hash) + (*probe)++) & shard->mask]) != EMPTY;) {
        *sequence = entry & (((uint64_t)1 << SEQUENCE_BITS) - 1);
        if (tag_of(entry) == tag_of(hash)) return true;
    }
    return false;
}
