/* The branch assignment bound on every mapping that extends a partial one: the bound BMa of Chang,
 * Feng, Yao, Qin and Zhang, "Accelerating graph similarity search via efficient GED computation",
 * TKDE 2022.
 *
 * The vertices of the partial mapping are called anchored, and the others free. Pairing a free row
 * with a free column saves a known amount on the vertices themselves and on their edges to anchored
 * vertices. On their edges to free vertices, it saves at most half of what the best pairing of
 * those edges would, the other half going to the far ends. The best assignment under these savings
 * bounds the distance from below. All amounts here are doubled, to keep the halves whole.
 *
 * A cell's reduced cost is its row's dual plus its column's dual less its saving. None is negative
 * and those of the assignment are 0, so the duals bound the savings even while rows are waiting for
 * a column. Anchoring a pair keeps that so, and unsettles only its neighbours. Hence this repairs
 * the assignment by a few augmenting paths, and gives up as soon as the bound passes the limit,
 * where core/assign would solve it anew. */
#pragma once

#include "core/assign/shape.h"
#include "core/engines/edit_distance/pair.h"

/* The best pairing of two vertices' half-edges saves a sum of minima: of their degrees, and of
 * their counts of each type. A channel holds one such count, times its weight. The two commonest
 * types get a channel each and the rest share one, which can only overstate the savings. */
enum { DEGREE_CHANNEL, FIRST_TYPE_CHANNEL, SHARED_CHANNEL = 3, CHANNELS, NO_CHANNEL = CHANNELS };

/* Far above any limit, as the dual of a column that is anchored or is padding, and taken off the
 * saving of a cell that is ruled out. */
enum { EXCLUDED = 1 << 29, VACANT = -1 };

typedef struct {
    const edit_graph *graph;
    int32_t *channels;   /* CHANNELS arrays by vertex, for its edges to free vertices */
    int32_t *degrees;    /* the number of those edges */
    int32_t *anchored;   /* 1 or 0 */
    uint8_t *channel_of; /* by edge type */
} bound_side;

/* What a depth-first search keeps for each depth. The four arrays are one run of memory. */
typedef struct {
    int32_t *row_duals, *column_duals, *column_of, *row_of;
    int32_t bound;
} dual_solution;

enum { DUAL_ARRAYS = 4 };

typedef struct {
    int32_t column, distance;
} closed_column;

typedef struct {
    const edit_pair *pair;
    uint32_t padded; /* the length of each array by vertex */
    bound_side rows, columns;
    int32_t *savings; /* row by row: the known part */
    int32_t degree_weight, type_weight;

    int32_t *waiting; /* the rows that lack a column */
    uint32_t waiting_count;
    uint64_t rows_read; /* of savings: a measure of work that is the same on every processor */

    /* Scratch. */
    int32_t *shortest, *reached_from, *label_partners;
    closed_column *closed;
} branch_bound;

/* A side's arrays are one run of memory. What is counted in NO_CHANNEL goes to a spare one. */
enum { DEGREES_ARRAY = NO_CHANNEL + 1, ANCHORED_ARRAY, SIDE_ARRAYS };

static inline void side_lay_out(bound_side *self, const edit_graph *subject, size_t padded,
                                arena *memory) {
    self->graph = subject;
    self->channels = ARENA_TAKE(memory, int32_t, SIDE_ARRAYS * padded);
    self->degrees = arena_offset(self->channels, DEGREES_ARRAY * padded);
    self->anchored = arena_offset(self->channels, ANCHORED_ARRAY * padded);
    self->channel_of = ARENA_TAKE(memory, uint8_t, subject->type_count);
}

static inline void branch_bound_lay_out(branch_bound *self, arena *memory) {
    size_t padded = self->padded;
    side_lay_out(&self->rows, &self->pair->rows, padded, memory);
    side_lay_out(&self->columns, &self->pair->columns, padded, memory);
    self->waiting = ARENA_TAKE(memory, int32_t, padded + 1);
    self->shortest = ARENA_TAKE(memory, int32_t, padded);
    self->reached_from = ARENA_TAKE(memory, int32_t, padded);
    self->label_partners = ARENA_TAKE(memory, int32_t, self->pair->rows.label_count);
    self->closed = ARENA_TAKE(memory, closed_column, padded);
    self->savings = ARENA_TAKE(memory, int32_t, self->pair->size * padded);
}

LANES_INLINE size_t length_of(shape size) { return size.width * LANES; }
LANES_INLINE lanes *as_lanes(const int32_t *array) { return (lanes *)array; }

LANES_INLINE dual_solution dual_solution_at(shape size, int32_t *arrays, int32_t bound) {
    size_t length = length_of(size);
    return (dual_solution){arrays, arrays + length, arrays + 2 * length, arrays + 3 * length,
                           bound};
}

/* ---- Savings ---- */

/* Vector `v` of a row. */
LANES_INLINE lanes row_savings(shape size, const branch_bound *self, size_t row, size_t v) {
    lanes sum = as_lanes(self->savings)[row * size.width + v];
    UNROLLED for (size_t c = 0; c < CHANNELS; c++) {
        sum += lanes_min(lanes_of(self->rows.channels[c * length_of(size) + row]),
                         as_lanes(self->columns.channels)[c * size.width + v]);
    }
    return sum;
}

LANES_INLINE int32_t half_edge_savings(shape size, const branch_bound *self, size_t row,
                                       size_t column) {
    int32_t sum = 0;
    UNROLLED for (size_t c = 0; c < CHANNELS; c++) {
        sum += MIN(self->rows.channels[c * length_of(size) + row],
                   self->columns.channels[c * length_of(size) + column]);
    }
    return sum;
}

/* Counts a half-edge in or out at the vertex that it leaves. */
LANES_INLINE void count_half_edge(shape size, const branch_bound *self, const bound_side *side,
                                  size_t vertex, uint32_t type, int32_t change) {
    side->degrees[vertex] += change;
    side->channels[vertex] += change * self->degree_weight;
    side->channels[side->channel_of[type] * length_of(size) + vertex] += change * self->type_weight;
}

/* A type that only one graph has saves nothing, and gets no channel. */
static inline void choose_channels(const branch_bound *self) {
    const edit_graph *rows = self->rows.graph, *columns = self->columns.graph;
    struct shared_type {
        uint32_t row_type, column_type;
        uint64_t count;
    } commonest[2] = {0};
    for (uint32_t j = 0; j < columns->type_count; j++) self->columns.channel_of[j] = NO_CHANNEL;
    for (uint32_t i = 0, j = 0; i < rows->type_count; i++) {
        while (j < columns->type_count && columns->types[j].code < rows->types[i].code) j++;
        self->rows.channel_of[i] = NO_CHANNEL;
        if (j == columns->type_count || columns->types[j].code != rows->types[i].code) continue;
        self->rows.channel_of[i] = self->columns.channel_of[j] = SHARED_CHANNEL;
        uint64_t count = MIN(rows->types[i].count, columns->types[j].count);
        int rarer = commonest[1].count < commonest[0].count;
        if (count > commonest[rarer].count) commonest[rarer] = (struct shared_type){i, j, count};
    }
    for (int c = 0; c < 2; c++)
        if (commonest[c].count)
            self->rows.channel_of[commonest[c].row_type] =
                self->columns.channel_of[commonest[c].column_type] = FIRST_TYPE_CHANNEL + c;
}

LANES_INLINE void count_side(shape size, const branch_bound *self, const bound_side *side) {
    UNROLLED for (size_t array = 0; array < SIDE_ARRAYS; array++) {
        EACH_VECTOR(v, size) as_lanes(side->channels)[array * size.width + v] = lanes_of(0);
    }
    const edit_graph *subject = side->graph;
    int32_t *channels = side->channels, *degrees = side->degrees, weight = self->type_weight;
    for (const half_edge *edge = subject->half_edges; edge < subject->loops; edge++)
        channels[side->channel_of[edge->type] * length_of(size) + edge->from] += weight;
    for (size_t v = 0, count = subject->vertex_count; v < count; v++)
        degrees[v] = (int32_t)(subject->vertices[v + 1].first - subject->vertices[v].first);
    EACH_VECTOR(v, size) as_lanes(channels)[v] = as_lanes(degrees)[v] * self->degree_weight;
}

/* What the vertices themselves save, with their loops. A dummy saves nothing. */
LANES_INLINE void fill_savings(shape size, const branch_bound *self) {
    const edit_pair *pair = self->pair;
    const edit_graph *rows = &pair->rows, *columns = &pair->columns;
    for (uint32_t i = 0, j = 0; i < rows->label_count; i++) {
        while (j + 1 < columns->label_count && columns->labels[j].code < rows->labels[i].code) j++;
        self->label_partners[i] = columns->labels[j].code == rows->labels[i].code ? (int32_t)j : -1;
    }
    int32_t *labels = self->shortest;
    EACH_VECTOR(v, size) as_lanes(labels)[v] = lanes_of(0);
    for (uint32_t c = 0; c < columns->vertex_count; c++) labels[c] = columns->vertices[c].label;
    lanes kept = lanes_of(4 * pair->costs.vertex), relabeled = kept - 2 * pair->costs.vertex_label;
    lanes *out = as_lanes(self->savings);
    for (uint32_t r = 0; r < pair->size; r++, out += size.width) {
        bool real = r < rows->vertex_count;
        lanes label = lanes_of(real ? self->label_partners[rows->vertices[r].label] : 0);
        lanes end = lanes_of(real ? columns->vertex_count : 0);
        EACH_VECTOR(v, size) {
            out[v] = lanes_select(as_lanes(labels)[v] == label, kept, relabeled) &
                     (lanes)((signed_lanes)lanes_positions(v) < (signed_lanes)end);
        }
    }
    for (const half_edge *a = rows->loops; a < rows->loops + rows->loop_count; a++)
        for (const half_edge *b = columns->loops; b < columns->loops + columns->loop_count; b++)
            self->savings[a->from * length_of(size) + b->from] += 2 * edge_saving(pair, a, b);
}

/* ---- The assignment ---- */

LANES_INLINE lanes reduced_costs(shape size, const branch_bound *self, const dual_solution *at,
                                 size_t row, size_t v) {
    return at->row_duals[row] + as_lanes(at->column_duals)[v] - row_savings(size, self, row, v);
}

/* Each row takes a vacant column of reduced cost 0, or waits. In a wide problem all wait. */
LANES_INLINE void take_tight_columns(shape size, branch_bound *self, dual_solution *at) {
    uint64_t taken = 0;
    for (int32_t r = 0, count = (int32_t)self->pair->size; r < count; r++) {
        uint64_t tight = 0;
        if (is_narrow(size)) {
            EACH_VECTOR(v, size) {
                tight |= lanes_equal_bits(reduced_costs(size, self, at, r, v), lanes_of(0))
                         << v * LANES;
            }
        }
        tight &= ~taken;
        taken |= tight & -tight;
        if (tight)
            at->row_of[at->column_of[r] = __builtin_ctzll(tight)] = r;
        else
            self->waiting[self->waiting_count++] = r;
    }
}

/* Gives each row the least dual that it may have, and then each column. */
LANES_INLINE void start_assignment(shape size, branch_bound *self, dual_solution *at,
                                   int32_t limit) {
    int32_t count = self->pair->size, row_total = 0;
    lanes *duals = as_lanes(at->column_duals), in_registers[MAX_CHUNK];
    lanes *least = is_narrow(size) ? in_registers : as_lanes(self->reached_from);
    EACH_VECTOR(v, size) {
        duals[v] = EXCLUDED & (lanes)((signed_lanes)lanes_positions(v) >= count);
        least[v] = lanes_of(UINT32_MAX);
        as_lanes(at->row_of)[v] = lanes_of(VACANT);
    }
    for (int32_t r = 0; r < count; r++) {
        lanes best = lanes_of(UINT32_MAX);
        EACH_VECTOR(v, size) {
            best = lanes_min(best, EXCLUDED + duals[v] - row_savings(size, self, r, v));
        }
        best = EXCLUDED - lanes_least(best);
        EACH_VECTOR(v, size) {
            least[v] = lanes_min(least[v], best + duals[v] - row_savings(size, self, r, v));
        }
        row_total += at->row_duals[r] = (int32_t)best[0];
    }
    lanes column_total = {0};
    EACH_VECTOR(v, size) {
        lanes present = (lanes)((signed_lanes)lanes_positions(v) < count);
        duals[v] -= least[v] & present;
        column_total += duals[v] & present;
    }
    at->bound = (int32_t)(2 * self->pair->ceiling - row_total - (int32_t)lanes_total(column_total));
    if (at->bound <= limit) take_tight_columns(size, self, at);
}

/* Set in the distance of a column that the search is done with. A signed minimum then keeps that
 * distance, and an unsigned one passes over it. */
#define CLOSED 0x80000000U

typedef struct {
    lanes *shortest, *reached_from;
} path_search;

LANES_INLINE void scan_row(shape size, const branch_bound *self, const dual_solution *at,
                           path_search paths, int32_t row, int32_t distance) {
    EACH_VECTOR(v, size) {
        lanes through = distance + reduced_costs(size, self, at, row, v);
        signed_lanes nearer = (signed_lanes)through < (signed_lanes)paths.shortest[v];
        paths.reached_from[v] = lanes_select(nearer, lanes_of(row), paths.reached_from[v]);
        paths.shortest[v] = lanes_min_signed(through, paths.shortest[v]);
    }
}

/* Moves the duals so that the path has reduced cost 0, and exchanges the columns along it. */
LANES_INLINE void take_path(const branch_bound *self, dual_solution *at, int32_t root,
                            int32_t vacancy, int32_t distance, uint32_t closed_count) {
    for (const closed_column *each = self->closed;
         each < self->closed + closed_count && each->distance < distance; each++) {
        at->column_duals[each->column] += distance - each->distance;
        at->row_duals[at->row_of[each->column]] -= distance - each->distance;
    }
    at->row_duals[root] -= distance;
    at->bound += distance;
    for (int32_t column = vacancy, row = VACANT; row != root;) {
        row = at->row_of[column] = self->reached_from[column];
        int32_t given_up = at->column_of[row];
        at->column_of[row] = column;
        column = given_up;
    }
}

/* Dijkstra's search from a waiting row to the nearest vacant column. Costs are small whole numbers
 * and tie often, so all columns at one distance are taken together. False if the bound passes the
 * limit, and then only the bound is of use. */
LANES_INLINE bool augment(shape size, branch_bound *self, dual_solution *at, int32_t root,
                          int32_t limit) {
    lanes in_registers[2][MAX_CHUNK];
    path_search paths = {is_narrow(size) ? in_registers[0] : as_lanes(self->shortest),
                         is_narrow(size) ? in_registers[1] : as_lanes(self->reached_from)};
    EACH_VECTOR(v, size) {
        paths.shortest[v] = reduced_costs(size, self, at, root, v);
        paths.reached_from[v] = lanes_of(root);
    }
    for (uint32_t closed_count = 0;;) {
        lanes nearest = lanes_of(UINT32_MAX);
        EACH_VECTOR(v, size) nearest = lanes_min(nearest, paths.shortest[v]);
        nearest = lanes_least(nearest);
        int32_t distance = (int32_t)nearest[0];
        if (distance > limit - at->bound) {
            self->rows_read += closed_count + 1;
            at->bound += MIN(distance, EXCLUDED);
            return false;
        }
        uint32_t scanned = closed_count;
        EACH_CHUNK(first, size) {
            uint64_t reached = 0, vacant = 0;
            EACH_IN_CHUNK(v, size) {
                lanes *shortest = paths.shortest + first + v;
                reached |= lanes_equal_bits(*shortest, nearest) << v * LANES;
                vacant |= lanes_equal_bits(as_lanes(at->row_of)[first + v], lanes_of(VACANT))
                          << v * LANES;
                *shortest = lanes_mark_equal(*shortest, CLOSED, *shortest, nearest);
            }
            if (reached & vacant) {
                self->rows_read += scanned + 1;
                EACH_VECTOR(v, size) as_lanes(self->reached_from)[v] = paths.reached_from[v];
                take_path(self, at, root, first * LANES + __builtin_ctzll(reached & vacant),
                          distance, scanned);
                return true;
            }
            for (; reached; reached &= reached - 1) {
                int32_t column = first * LANES + __builtin_ctzll(reached);
                self->closed[closed_count++] = (closed_column){column, distance};
                if (is_narrow(size)) scan_row(size, self, at, paths, at->row_of[column], distance);
            }
        }
        /* In a wide problem, a later chunk may hold a vacancy that makes the scans needless. */
        for (; !is_narrow(size) && scanned < closed_count; scanned++)
            scan_row(size, self, at, paths, at->row_of[self->closed[scanned].column], distance);
    }
}

/* Takes a column from its row, if any, unless their reduced cost is still 0. */
LANES_INLINE void release_if_loose(shape size, branch_bound *self, dual_solution *at,
                                   int32_t column) {
    int32_t row = at->row_of[column];
    if (row == VACANT) return;
    bool loose =
        at->row_duals[row] + at->column_duals[column] !=
        self->savings[row * length_of(size) + column] + half_edge_savings(size, self, row, column);
    at->row_of[column] = loose ? VACANT : row;
    self->waiting[self->waiting_count] = row;
    self->waiting_count += loose;
}

/* ---- Anchoring ---- */

/* A dummy has no edges. */
#define EACH_FREE_HALF_EDGE(edge, side, vertex)                                                    \
    if ((uint32_t)(vertex) < (side)->graph->vertex_count)                                          \
        EACH_HALF_EDGE(edge, (side)->graph, vertex)                                                \
    if (!(side)->anchored[(edge)->to])

/* With a `change` of 1, moves the edges of a row and a column from the channels of their free
 * neighbours to the known savings. With -1, moves them back. */
LANES_INLINE void set_anchored(shape size, branch_bound *self, int32_t row, int32_t column,
                               int32_t change) {
    self->rows.anchored[row] = self->columns.anchored[column] = change > 0;
    EACH_FREE_HALF_EDGE(a, &self->rows, row) {
        count_half_edge(size, self, &self->rows, a->to, a->back_type, -change);
        EACH_FREE_HALF_EDGE(b, &self->columns, column) {
            self->savings[a->to * length_of(size) + b->to] +=
                change * 2 * edge_saving(self->pair, a, b);
        }
    }
    EACH_FREE_HALF_EDGE(b, &self->columns, column) {
        count_half_edge(size, self, &self->columns, b->to, b->back_type, -change);
    }
}

/* Anchors a row to the column that it is assigned. A cell of two neighbours gains at most the cost
 * of two edges, so raising each neighbour's dual by the cost of one keeps its reduced cost from
 * going negative. */
LANES_INLINE void anchor(shape size, branch_bound *self, dual_solution *at, int32_t row) {
    int32_t column = at->column_of[row], edge = self->pair->costs.edge;
    at->bound += half_edge_savings(size, self, row, column) -
                 edge * (self->rows.degrees[row] + self->columns.degrees[column]);
    at->column_duals[column] = EXCLUDED;
    set_anchored(size, self, row, column, 1);
    EACH_FREE_HALF_EDGE(a, &self->rows, row) at->row_duals[a->to] += edge;
    EACH_FREE_HALF_EDGE(b, &self->columns, column) {
        at->column_duals[b->to] += edge;
        release_if_loose(size, self, at, b->to);
    }
    EACH_FREE_HALF_EDGE(a, &self->rows, row) release_if_loose(size, self, at, at->column_of[a->to]);
}

/* Starts from the empty mapping, with every row waiting. */
LANES_INLINE void branch_bound_start(shape size, branch_bound *self, dual_solution *at,
                                     int32_t limit) {
    self->type_weight = self->pair->costs.edge_label;
    self->degree_weight = 2 * self->pair->costs.edge - self->type_weight;
    choose_channels(self);
    count_side(size, self, &self->rows);
    count_side(size, self, &self->columns);
    fill_savings(size, self);
    start_assignment(size, self, at, limit);
}
