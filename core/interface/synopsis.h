/* A synopsis is a digest of a block from which a search can bound every graph's score without their
 * features. It is far smaller than they are, so it can stay in memory while they are paged out. Its
 * bytes hold no pointers, so it can be stored. It is immutable once built, and shared between
 * threads by reference count. */
#pragma once

#include "core/interface/block.h"

enum { SYNOPSIS_ALIGNMENT = 128 };

typedef struct {
    refcount references;
    size_t size;           /* of `bytes` */
    memory_budget *budget; /* if not NULL, gets `size` back when it is freed */

    /* The graphs whose bounds mean nothing, a bit each. A synopsis that has any is not stored. */
    uint32_t missing_count;
    uint64_t missing[BLOCK_CAPACITY / 64];

    _Alignas(SYNOPSIS_ALIGNMENT) char bytes[];
} synopsis;

/* So many bytes of zeros, which stay claimed in `context`. */
synopsis *synopsis_new(size_t size, work_context *context, failure *why);

/* The first two pass NULL through. The last also gives back the claim of a new one. */
const synopsis *synopsis_retain(const synopsis *self);
void synopsis_release(const synopsis *self);
void synopsis_discard(const synopsis *self, work_context *context);

/* Notes which graphs' features the block that it was built from lacked. */
void synopsis_note_missing(synopsis *self, const feature_block *block);

static inline bool synopsis_covers(const synopsis *self, uint32_t offset) {
    return !(self->missing[offset / 64] >> offset % 64 & 1);
}
