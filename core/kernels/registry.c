#include "core/kernels/registry.h"

/* The tests build a program with kernels of their own. */
#ifndef EACH_EXTRA_KERNEL
#define EACH_EXTRA_KERNEL(X)
#endif

#define EACH_KERNEL(X)                                                                             \
    X(KERNEL_MDKV)                                                                                 \
    X(KERNEL_MDKS)                                                                                 \
    X(KERNEL_ST_MDKV)                                                                              \
    X(KERNEL_MDKA)                                                                                 \
    X(KERNEL_LAK)                                                                                  \
    X(KERNEL_WL)                                                                                   \
    X(KERNEL_WL_OA)                                                                                \
    X(KERNEL_NH)                                                                                   \
    X(KERNEL_CSNH)                                                                                 \
    X(KERNEL_SHORTEST_PATH)                                                                        \
    X(KERNEL_NSPD)                                                                                 \
    X(KERNEL_EDGE_HISTOGRAM)                                                                       \
    X(KERNEL_GRAPHLET)                                                                             \
    X(KERNEL_PYRAMID_MATCH)                                                                        \
    X(KERNEL_PROPAGATION)                                                                          \
    X(KERNEL_CORE)                                                                                 \
    X(KERNEL_RANDOM_WALK)                                                                          \
    X(KERNEL_GRAPH_HOPPER)                                                                         \
    X(KERNEL_WWL)                                                                                  \
    X(KERNEL_GED)                                                                                  \
    X(KERNEL_GED_UPPER)                                                                            \
    EACH_EXTRA_KERNEL(X)

#define DECLARE(descriptor) extern const kernel descriptor;
#define ADDRESS(descriptor) &(descriptor),

EACH_KERNEL(DECLARE)
const kernel *const KERNELS[] = {EACH_KERNEL(ADDRESS) NULL};

const kernel *kernel_named(const char *name) {
    for (const kernel *const *each = KERNELS; *each; each++)
        if (!strcmp(name, (*each)->name) || ((*each)->alias && !strcmp(name, (*each)->alias)))
            return *each;
    return NULL;
}
