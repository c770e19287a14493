#include "core/interface/synopsis.h"

#include <string.h>

synopsis *synopsis_new(size_t size, work_context *context, failure *why) {
    if (!context_reserve(context, size, why)) return NULL;
    synopsis *self =
        aligned_alloc(SYNOPSIS_ALIGNMENT, sizeof *self + roundup(size, SYNOPSIS_ALIGNMENT));
    if (!self) {
        context_unreserve(context, size);
        return failure_no_memory(why), NULL;
    }
    *self = (synopsis){1, size};
    memset(self->bytes, 0, size);
    return self;
}

const synopsis *synopsis_retain(const synopsis *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void synopsis_release(const synopsis *self) {
    if (!self || !refcount_release(&self->references)) return;
    if (self->budget) self->budget->used -= self->size;
    free((void *)self);
}

void synopsis_discard(const synopsis *self, work_context *context) {
    context_unreserve(context, self->size);
    synopsis_release(self);
}

void synopsis_note_missing(synopsis *self, const feature_block *block) {
    self->missing_count = block->missing_count;
    for (uint32_t i = 0; block->missing_count && i < block->count; i++)
        self->missing[i / 64] |= (uint64_t)!block_has(block, i) << i % 64;
}
