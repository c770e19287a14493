/* k-d trees (Bentley, 1975) over subsets of one array of points, for finding all within a radius.
 */
#pragma once

#include "core/base/claim.h"
#include "core/interface/kernel.h"

typedef struct {
    _Alignas(64) float axes[SKETCH_AXES];
} kd_point;

/* Fill in the first three, and the claim's context. Only the nodes are its own. */
typedef struct {
    uint32_t norm; /* 1 or 2 */
    const kd_point *points;
    size_t *members; /* positions in `points`. Each tree has a range of these. */
    growing_claim claim;
    buffer nodes;
} kd_forest;

/* Reorders the range. */
bool kd_forest_add_tree(kd_forest *self, uint32_t begin, uint32_t end, uint32_t *root,
                        failure *why);
void kd_forest_free(kd_forest *self);

typedef struct {
    const kd_point *centre;
    float radius;
    size_t skip_from, skip_to; /* positions to leave out */
    buffer found;              /* size_t */
    size_t visited;            /* how many members were looked at */
} kd_query;

/* Appends to `found`, in no order. Rounding may lose a point within a part in a million of the
 * radius. */
void kd_forest_find(const kd_forest *self, uint32_t root, kd_query *query);
