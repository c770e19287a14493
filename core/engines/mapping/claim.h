/* Memory that is claimed from the work's budget a mebibyte or more at a time, so that small graphs
 * never touch the shared counter. Starts as {context}. */
#pragma once

#include "core/base/context.h"

typedef struct {
    work_context *context;
    size_t reserved;
} memory_claim;

/* Says that the owner holds, or is about to hold, `size` bytes in all. A claim never shrinks. */
static inline bool claim_cover(memory_claim *self, size_t size, failure *why) {
    if (size < self->reserved + MEBIBYTE) return true;
    if (!context_reserve(self->context, size - self->reserved, why)) return false;
    self->reserved = size;
    return true;
}

static inline void claim_release(memory_claim *self) {
    if (self->reserved) context_unreserve(self->context, self->reserved);
    self->reserved = 0;
}
