/* Groups graphs by their kernel's invariant, in O(n log n). Graphs at distance 0 are in one group,
 * so only the pairs within a group need be scored. */
#pragma once

#include "core/interface/graph_list.h"

/* Starts as {0}. */
typedef struct {
    size_t *members; /* positions: group by group, and ascending within each */
    struct group_range {
        size_t first, count;
    } * ranges; /* by position: its group in `members` */
} duplicate_groups;

/* The memory stays claimed in `context`. */
bool duplicate_groups_find(duplicate_groups *self, const kernel_spec *spec,
                           const graph_list *graphs, const bool *wanted, work_context *context,
                           failure *why);
void duplicate_groups_free(duplicate_groups *self);

/* The group of the graph at this position, with that graph. */
static inline const size_t *duplicate_group_of(const duplicate_groups *self, size_t position,
                                               size_t *count) {
    *count = self->ranges[position].count;
    return self->members + self->ranges[position].first;
}
