/* libarchive exits, and libtasn1, which encodes ECDSA's signatures for TLS, crashes, when a small
 * allocation fails. Neither lets its allocator be replaced. So the program defines malloc, which
 * every library then calls, and passes each call on. When one of those two is refused, it waits
 * until other work has given some memory back. Any other caller gets its NULL. */
#include <dlfcn.h>
#include <string.h>
#include <time.h>

#include "core/base/common.h"

/* A sanitizer must own malloc. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)

/* libarchive checks the allocations that are larger than this. */
static const size_t LARGEST_UNCHECKED = MEBIBYTE;

static bool waited_to_retry(const void *caller, size_t size) {
    Dl_info library;
    if (!size || size > LARGEST_UNCHECKED || !dladdr(caller, &library)) return false;
    const char *name = basename(library.dli_fname);
    if (!strstr(name, "libarchive") && !strstr(name, "libtasn1")) return false;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    return true;
}

/* The body of an allocation function. It looks up the next definition at its first call, which
 * comes before main() and so before there are threads. */
#define PASS_ON(function, size, ...)                                                               \
    static typeof(function) *next;                                                                 \
    if (!next) next = dlsym(RTLD_NEXT, #function);                                                 \
    void *memory;                                                                                  \
    do memory = next(__VA_ARGS__);                                                                 \
    while (!memory && waited_to_retry(__builtin_return_address(0), size));                         \
    return memory

void *malloc(size_t size) { PASS_ON(malloc, size, size); }

void *calloc(size_t nmemb, size_t size) { PASS_ON(calloc, (nmemb * size), nmemb, size); }

void *realloc(void *ptr, size_t size) { PASS_ON(realloc, size, ptr, size); }

#endif
