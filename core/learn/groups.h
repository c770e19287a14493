/* Which graphs must stay in one fold. A model that is tested on copies or close relatives of its
 * training graphs scores higher than it will on new ones. */
#pragma once

#include "core/graph/field.h"
#include "core/learn/invariants.h"

typedef enum {
    GROUPS_AUTOMATIC, /* the first of the next three that suits the graphs and gives enough groups
                       */
    GROUPS_SCAFFOLD,
    GROUPS_IDENTICAL,
    GROUPS_NONE,
    GROUPS_FIELD, /* by a field's value. A graph without one stays with those identical to it */
} grouping_kind;

/* Starts with `kind` and `field` set, and is freed whether grouping_make succeeds or not. */
typedef struct {
    grouping_kind kind;
    graph_field field;

    size_t count, largest;
    uint32_t *first_of; /* for each graph, the first graph of its group */
    size_t lacking;     /* graphs without the field */
    bool of_molecules;  /* most of the graphs are */
} grouping;

/* An automatic grouping becomes one of the others: scaffolds if there are `wanted` of them, or else
 * identical graphs if there are at least a few different ones. */
bool grouping_make(grouping *self, const graph *const *graphs, size_t count, size_t wanted,
                   work_context *context, failure *why);
void grouping_free(grouping *self);
