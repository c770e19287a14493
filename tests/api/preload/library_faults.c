/* Loaded into the server with LD_PRELOAD, this fails one allocation, whichever library asks for it.
 * The file named by COUNTDOWN holds how many to let through first, and the test sets it while the
 * server runs. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static atomic_long *countdown;

__attribute__((constructor)) static void map_countdown(void) {
    const char *path = getenv("COUNTDOWN");
    int file = path ? open(path, O_RDWR) : -1;
    if (file < 0) abort();
    countdown = mmap(NULL, sizeof *countdown, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static bool fails(void) {
    if (!countdown || (*countdown)-- != 0) return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) { return fails() ? NULL : __libc_malloc(size); }

void *calloc(size_t nmemb, size_t size) { return fails() ? NULL : __libc_calloc(nmemb, size); }

void *realloc(void *ptr, size_t size) { return fails() ? NULL : __libc_realloc(ptr, size); }
