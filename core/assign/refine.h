/* Minimum-cost assignment on real costs of any range, by solving on integers again and again, each
 * time for the next few bits. */
#pragma once

#include "core/assign/arena.h"

/* With more columns, a round would gain no bit. */
enum { REFINE_MAX_COLUMNS = 1 << 20 };

typedef struct {
    uint32_t row_count, column_count;
    const uint32_t *demands; /* as in an `assignment` */
    bool smooth;             /* likewise */

    /* Writes one row's costs, none negative and none above `ceiling`. `spare` has room for as many
     * as the caller asks for here. Called from several threads at once. */
    void (*costs)(const void *closure, uint32_t row, double *costs, double *spare);
    const void *closure;
    size_t spare_count;
    double ceiling;
} real_assignment;

/* Finds a total that lies within a millionth of the least, and does not depend on how ties fall.
 * It is exact when the costs are integers below 2^22. Writes each column's row to `owners`. */
bool assign_refine(const real_assignment *problem, arena *memory, double *total, uint32_t *owners,
                   failure *why);
