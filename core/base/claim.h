/* The memory claim of a structure that grows a little at a time. Starts as {context}, where NULL
 * means no limit, and belongs to one thread. */
#pragma once

#include "core/base/context.h"

/* How far a structure may outgrow its claim. This lets small work pass while others hold the whole
 * budget, and spares large work an atomic operation for each item. */
enum { CLAIM_SLACK = 128 << 10 };

typedef struct {
    work_context *context;
    size_t needed, reserved;
} growing_claim;

/* Call before taking `bytes` more. Also fails once the work is cancelled. */
static inline bool claim_grow(growing_claim *self, size_t bytes, failure *why) {
    size_t needed = self->needed + bytes;
    if (needed > self->reserved + CLAIM_SLACK && self->context) {
        if (!context_continue(self->context, why) ||
            !context_reserve(self->context, needed - self->reserved, why))
            return false;
        self->reserved = needed;
    }
    self->needed = needed;
    return true;
}

/* The same, for a structure that is about to hold `size` bytes in all. The claim never shrinks. */
static inline bool claim_cover(growing_claim *self, size_t size, failure *why) {
    return size <= self->needed || claim_grow(self, size - self->needed, why);
}

/* Gives everything back. The claim can then grow again. */
static inline void claim_release(growing_claim *self) {
    if (self->reserved) context_unreserve(self->context, self->reserved);
    self->needed = self->reserved = 0;
}
