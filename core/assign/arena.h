/* Scratch memory that is carved up anew for each problem, aligned for any instruction set, and
 * claimed from the work's budget once it is large. Starts as {.context = ...}. */
#pragma once

#include "core/base/context.h"

enum { ARENA_ALIGNMENT = 64 };

typedef struct {
    work_context *context;
    bool borrows; /* by context_borrow, so nothing else may be claimed while it holds a claim */
    void *allocation;
    uintptr_t start, next, end;
    size_t claimed;
} arena;

static inline void *arena_take(arena *self, size_t size) {
    uintptr_t taken = self->next;
    self->next += (size + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
    return (void *)taken; // NOLINT(performance-no-int-to-ptr): it may lie past the allocation
}

#define ARENA_TAKE(self, type, count) ((type *)arena_take(self, sizeof(type) * (size_t)(count)))

/* The address that many 32-bit words on. Unlike `+`, it is defined for what did not fit. */
static inline void *arena_offset(const void *taken, size_t words) {
    return (void *)((uintptr_t)taken + 4 * words); // NOLINT(performance-no-int-to-ptr)
}

/* Makes room for all that was taken. What the arena held is lost. */
bool arena_grow(arena *self, failure *why);

/* Empties the arena and runs a statement that takes arrays from it without touching them. If they
 * did not fit, grows the arena and runs it again. Returns false from the caller on failure. */
#define ARENA_LAY_OUT(self, statement, why)                                                        \
    for (;;) {                                                                                     \
        if (!(self)->allocation && !arena_grow(self, why)) return false;                           \
        (self)->next = (self)->start;                                                              \
        statement;                                                                                 \
        if ((self)->next <= (self)->end) break;                                                    \
        if (!arena_grow(self, why)) return false;                                                  \
    }

void arena_free(arena *self);
