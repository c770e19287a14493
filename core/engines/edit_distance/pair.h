/* The edit distance of two graphs as a problem of mapping vertices.
 *
 * Both graphs are padded to one size with dummies, and a mapping pairs each row, a vertex of the
 * first, with a column, a vertex of the second. One path of edits deletes all of the first graph
 * and inserts all of the second. A mapping saves on that path wherever it keeps a vertex or an
 * edge, so the distance is `ceiling` less the greatest total of savings. */
#pragma once

#include "core/engines/edit_distance/features.h"

/* In whole units. To insert costs the same as to delete. */
typedef struct {
    int32_t vertex, vertex_label, edge;
    int32_t edge_label; /* at most 2 · edge, for which an edge can be deleted and inserted anew */
} edit_costs;

/* Below this `ceiling`, no sum of savings or of duals overflows 32 bits. */
enum { MOST_EDIT_UNITS = 1 << 26 };

/* The cost of inserting a whole graph. */
static inline int64_t edit_graph_cost(const edit_costs *costs, const edit_graph *subject) {
    return (int64_t)costs->vertex * subject->vertex_count +
           (int64_t)costs->edge * (subject->half_edge_count / 2 + subject->loop_count);
}

typedef struct {
    edit_costs costs;
    edit_graph rows, columns;
    bool swapped;    /* the rows are the second of the graphs as they were given */
    bool identical;  /* even in their numbering */
    uint32_t size;   /* of each graph with its dummies, which follow its vertices */
    int64_t ceiling; /* the cost of keeping nothing */
} edit_pair;

/* The same pair whichever graph comes first. The rows are those of the smaller. */
static inline edit_pair edit_pair_of(const edit_costs *costs, span a, span b) {
    int order = COMPARE(edit_graph_of(a).vertex_count, edit_graph_of(b).vertex_count);
    if (!order) order = a.size != b.size ? COMPARE(a.size, b.size) : memcmp(a.data, b.data, a.size);
    edit_pair self = {*costs, edit_graph_of(order > 0 ? b : a), edit_graph_of(order > 0 ? a : b),
                      order > 0, order == 0};
    /* Deleting one vertex and inserting another can pay only where relabeling costs more. */
    self.size = self.columns.vertex_count +
                (costs->vertex_label > 2 * costs->vertex ? self.rows.vertex_count : 0);
    self.ceiling = edit_graph_cost(costs, &self.rows) + edit_graph_cost(costs, &self.columns);
    return self;
}

/* What keeping a row's edge as a column's edge saves. */
static inline int32_t edge_saving(const edit_pair *self, const half_edge *of_row,
                                  const half_edge *of_column) {
    bool differ = self->rows.types[of_row->type].code != self->columns.types[of_column->type].code;
    return 2 * self->costs.edge - differ * self->costs.edge_label;
}

/* What is known of a pair's distance, in units. */
typedef struct {
    int32_t lower, upper;
    uint32_t *mapping; /* if not NULL, gets each row's column whenever `upper` falls */
} edit_bounds;
