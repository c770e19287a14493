#include "core/assign/arena.h"

#include <sys/mman.h>

/* Enough for a few pairs of molecules, and little enough for malloc to keep at hand. */
static const size_t LEAST_SIZE = 32 << 10;
static const size_t HUGE_PAGE = 2 << 20;

bool arena_grow(arena *self, failure *why) {
    size_t size = self->next - self->start;
    size += MIN(MAX(size, LEAST_SIZE), MEBIBYTE); /* the next problem may be a little larger */
    arena_free(self);
    if (size >= MEBIBYTE) {
        if (!(self->borrows ? context_borrow : context_reserve)(self->context, size, why))
            return false;
        self->claimed = size;
    }
    self->allocation = malloc(size + ARENA_ALIGNMENT);
    if (!self->allocation) return failure_no_memory(why);
    self->start = self->next = roundup((uintptr_t)self->allocation, ARENA_ALIGNMENT);
    self->end = self->start + size;

    /* Faulting in a large matrix by small pages takes longer than computing it. */
    size_t skipped = -(uintptr_t)self->allocation % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)self->allocation + skipped, size - skipped, MADV_HUGEPAGE);
    return true;
}

void arena_free(arena *self) {
    if (self->claimed)
        (self->borrows ? context_return : context_unreserve)(self->context, self->claimed);
    free(self->allocation);
    *self = (arena){.context = self->context, .borrows = self->borrows};
}
