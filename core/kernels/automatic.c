#include "core/kernels/automatic.h"

extern const kernel KERNEL_NSPD, KERNEL_MDKA;

/* Matching vertices takes cubic time, so it is chosen only where that stays small. */
enum { MOST_MEAN_VERTICES = 256, MOST_VERTICES = 1024 };

const kernel *automatic_kernel(const graph_totals *graphs, const kernel_limits *limits) {
    bool small = graphs->vertices <= MOST_MEAN_VERTICES * graphs->graphs &&
                 graphs->most_vertices <= MIN(MOST_VERTICES, limits->matched_vertices);
    return small && 2 * graphs->graphs_with_numbers > graphs->graphs ? &KERNEL_MDKA : &KERNEL_NSPD;
}
