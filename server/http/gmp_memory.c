/* GnuTLS does a handshake's arithmetic in GMP, whose allocator has no way to report a failure and
 * so aborts. This one holds up that one handshake until other work has given some memory back. */
#include <gmp.h>
#include <time.h>

#include "server/http/internal.h"

static void *allocate(size_t size) {
    void *memory;
    while (!(memory = malloc(size))) nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return memory;
}

/* The numbers may be secret, so they are wiped, as GnuTLS's own allocator wipes them. */
static void release(void *memory, size_t size) {
    explicit_bzero(memory, size);
    free(memory);
}

static void *reallocate(void *old, size_t old_size, size_t size) {
    void *memory = memcpy(allocate(size), old, MIN(old_size, size));
    release(old, old_size);
    return memory;
}

void gmp_wait_for_memory(void) { mp_set_memory_functions(allocate, reallocate, release); }
