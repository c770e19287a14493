#include "core/interface/block.h"

#include <string.h>

/* Even features of no bytes take room, so that no two graphs' ranges start at one place. */
static size_t room_for(span features) { return roundup(MAX(features.size, 1), 8); }

static byte_range append(char *bytes, size_t *used, span features) {
    byte_range range = {*used, features.size};
    if (features.size) memcpy(bytes + *used, features.data, features.size);
    *used += room_for(features);
    return range;
}

feature_block *block_new(const graph_entry *entries, uint32_t count, span stand_in,
                         work_context *context, failure *why) {
    size_t size = sizeof(feature_block) + count * (sizeof(graph *) + sizeof(byte_range));
    uint32_t missing_count = 0;
    for (uint32_t i = 0; i < count; i++)
        if (entries[i].features.data)
            size += room_for(entries[i].features);
        else
            missing_count++;
    if (missing_count) size += room_for(stand_in);
    if (!context_reserve(context, size, why)) return NULL;
    feature_block *self = malloc(size);
    if (!self) {
        context_unreserve(context, size);
        return failure_no_memory(why), NULL;
    }

    const graph **graphs = (const graph **)(self + 1);
    byte_range *ranges = (byte_range *)(graphs + count), missing = {SIZE_MAX};
    char *bytes = (char *)(ranges + count);
    size_t used = 0;
    if (missing_count) missing = append(bytes, &used, stand_in);
    for (uint32_t i = 0; i < count; i++) {
        graphs[i] = graph_retain(entries[i].graph);
        ranges[i] = entries[i].features.data ? append(bytes, &used, entries[i].features) : missing;
    }
    *self = (feature_block){1,      count, missing_count, graphs,
                            ranges, bytes, missing.start, .size = size};
    return self;
}

feature_block *block_of_graphs(const graph *const *graphs, uint32_t count) {
    size_t size = sizeof(feature_block) + count * sizeof(graph *);
    feature_block *self = malloc(size);
    if (!self) return NULL;
    *self = (feature_block){1, count, .graphs = (const graph **)(self + 1), .size = size};
    for (uint32_t i = 0; i < count; i++) self->graphs[i] = graph_retain(graphs[i]);
    return self;
}

const feature_block *block_retain(const feature_block *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void block_release(const feature_block *self) {
    if (!self || !refcount_release(&self->references)) return;
    for (uint32_t i = 0; i < self->count; i++) graph_release(self->graphs[i]);
    if (self->budget) self->budget->used -= self->size;
    free(self->index);
    free((void *)self);
}

void block_discard(const feature_block *self, work_context *context) {
    if (self) context_unreserve(context, self->size);
    block_release(self);
}
