/* Each node takes a row and the column that the assignment gives it. Its first child anchors that
 * pair. Afterwards the node rules the pair out, repairs its assignment and chooses again, so that
 * children come in the order of their bounds and end when the node's own bound passes the limit.
 *
 * Once no edge joins two free rows, the savings are exact and the assignment is a best mapping. */
#include "core/engines/edit_distance/branch_bound_lanes.h"
#include "core/engines/edit_distance/colours.h"
#include "core/engines/edit_distance/tree.h"

enum {
    CELLS_BETWEEN_POLLS = 1 << 18, /* about a tenth of a millisecond */
    MOST_ROWS_WEIGHED = 48,
    DEPTH_OF_FREE_CHOICE = 5, /* deeper, rows apart from the anchors are a last resort */
    NO_ROW = -1,
};

typedef struct {
    int32_t bound, row, column;
    size_t ruled_out_count; /* when the node began */
} tree_node;

typedef struct {
    branch_bound bound;
    const tree_terms *terms;
    edit_bounds *result;
    work_context *context;

    int32_t limit, least_excess; /* doubled; the second is the least bound that passed the first */
    int32_t most_room, room_shift; /* see weigh_row */
    bool stopped;
    uint64_t next_poll, subtrees_seen, subtree_drawn;

    int32_t *whole_degrees; /* of the rows */
    uint32_t depth;
    tree_node *path;
    int32_t *solutions; /* the arrays of a dual_solution for each depth */
    uint32_t *ruled_out;
    size_t ruled_out_count;
} tree;

static void lay_out(tree *self, arena *memory) {
    const edit_pair *pair = self->bound.pair;
    size_t depths = pair->rows.vertex_count + 1;
    branch_bound_lay_out(&self->bound, memory);
    self->whole_degrees = ARENA_TAKE(memory, int32_t, self->bound.padded);
    self->path = ARENA_TAKE(memory, tree_node, depths);
    self->solutions = ARENA_TAKE(memory, int32_t, depths * DUAL_ARRAYS * self->bound.padded);
    self->ruled_out = ARENA_TAKE(memory, uint32_t, depths * pair->size);
}

LANES_INLINE dual_solution solution_of(shape size, const tree *self, uint32_t depth) {
    return dual_solution_at(size, self->solutions + length_of(size) * DUAL_ARRAYS * depth,
                            self->path[depth].bound);
}

static __attribute__((noinline)) void poll_context(tree *self) {
    const tree_terms *terms = self->terms;
    self->next_poll = self->bound.rows_read + CELLS_BETWEEN_POLLS / self->bound.padded;
    self->stopped |= !context_continue(self->context, &(failure){0}) ||
                     (terms->timed && !context_has_time(self->context)) ||
                     (terms->shared && terms->shared->stop);
}

/* Completes the assignment. False if the node is not worth going on with. */
LANES_INLINE bool repair(shape size, tree *self, dual_solution *at) {
    branch_bound *bound = &self->bound;
    bool within = true;
    for (uint32_t i = 0; within && i < bound->waiting_count && !self->stopped; i++) {
        within = augment(size, bound, at, bound->waiting[i], self->limit);
        if (bound->rows_read >= self->next_poll) poll_context(self);
        self->stopped |= bound->rows_read > self->terms->most_rows_read;
    }
    bound->waiting_count = 0;
    self->path[self->depth].bound = at->bound;
    if (at->bound > self->limit) self->least_excess = MIN(self->least_excess, at->bound);
    return at->bound <= self->limit && !self->stopped;
}

/* A guess at the size of the subtrees under a row: each column counts by the square of the room
 * that it would leave below the limit. `shift` keeps those squares small. */
LANES_INLINE uint32_t weigh_row(shape size, const branch_bound *bound, const dual_solution *at,
                                uint32_t row, uint32_t room, int shift) {
    lanes sum = {0};
    EACH_VECTOR(v, size) {
        lanes reduced = reduced_costs(size, bound, at, row, v);
        lanes left = (room - lanes_min(reduced, lanes_of(room))) >> shift;
        sum += left * left;
    }
    return lanes_total(sum);
}

/* Lists the free rows with an edge to another free row, and with or without one to an anchor. */
LANES_INLINE uint32_t list_open_rows(shape size, const tree *self, bool touching, int32_t *out) {
    const bound_side *rows = &self->bound.rows;
    uint32_t count = 0;
    EACH_CHUNK(first, size) {
        uint64_t open = 0;
        EACH_IN_CHUNK(v, size) {
            lanes degrees = as_lanes(rows->degrees)[first + v];
            lanes untouched = (lanes)(degrees == as_lanes(self->whole_degrees)[first + v]);
            lanes unfit = as_lanes(rows->anchored)[first + v] | (lanes)(degrees == 0) |
                          (touching ? untouched : ~untouched);
            open |= lanes_equal_bits(unfit, lanes_of(0)) << v * LANES;
        }
        for (; open; open &= open - 1)
            out[count++] = (int32_t)(first * LANES + __builtin_ctzll(open));
    }
    return count;
}

/* The row that is likely to fail soonest. Those next to anchored rows are preferred, since their
 * choices are nearest to being known, and so are those that settle many edges. */
LANES_INLINE int32_t choose_row(shape size, tree *self, const dual_solution *at) {
    const branch_bound *bound = &self->bound;
    int32_t *rows = bound->shortest, chosen = NO_ROW;
    uint32_t touching = list_open_rows(size, self, true, rows), count = touching;
    if (!count || self->depth < DEPTH_OF_FREE_CHOICE)
        count += list_open_rows(size, self, false, rows + count);
    if (count == 1) return *rows;
    uint32_t room = MIN(self->limit - at->bound + 1, self->most_room);
    uint64_t least = UINT64_MAX;
    count = MIN(count, MOST_ROWS_WEIGHED);
    self->bound.rows_read += count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t weight = (uint64_t)weigh_row(size, bound, at, rows[i], room, self->room_shift) *
                          (i < touching ? 2 : 3) * (12 - MIN(bound->rows.degrees[rows[i]], 3));
        chosen = weight < least ? rows[i] : chosen;
        least = MIN(least, weight);
    }
    return chosen;
}

static uint32_t next_twin(const edit_pair *pair, const edit_graph *owner, uint32_t vertex) {
    if (vertex < owner->vertex_count) return owner->vertices[vertex].next_twin;
    return vertex + 1 < pair->size ? vertex + 1 : owner->vertex_count;
}

/* No mapping within the limit extends this node by the pair that it has just tried. Exchanging two
 * free twins keeps a mapping's cost and its anchors, so the same holds for their twins. */
LANES_INLINE void rule_out(shape size, tree *self, dual_solution *at, const tree_node *node) {
    branch_bound *bound = &self->bound;
    int32_t column = node->column;
    do {
        if (bound->columns.anchored[column]) continue;
        int32_t row = node->row;
        do {
            uint32_t cell = row * length_of(size) + column;
            if (bound->rows.anchored[row] || bound->savings[cell] < -EXCLUDED / 2) continue;
            bound->savings[cell] -= EXCLUDED;
            self->ruled_out[self->ruled_out_count++] = cell;
        } while ((row = next_twin(bound->pair, bound->rows.graph, row)) != node->row);
        release_if_loose(size, bound, at, column);
    } while ((column = next_twin(bound->pair, bound->columns.graph, column)) != node->column);
}

static inline void rule_in(tree *self, size_t kept) {
    while (self->ruled_out_count > kept)
        self->bound.savings[self->ruled_out[--self->ruled_out_count]] += EXCLUDED;
}

static void record_mapping(tree *self, const dual_solution *at) {
    edit_bounds *result = self->result;
    result->upper = at->bound / 2;
    if (result->mapping)
        memcpy(result->mapping, at->column_of, self->bound.pair->size * sizeof *result->mapping);
    self->limit = at->bound - 2;
    self->stopped = self->terms->first_only || result->upper <= result->lower;
}

static bool belongs_to_another_thread(tree *self) {
    shared_tree *shared = self->terms->shared;
    if (!shared || self->depth != shared->depth) return false;
    if (++self->subtrees_seen > self->subtree_drawn) self->subtree_drawn = ++shared->next;
    return self->subtrees_seen != self->subtree_drawn;
}

LANES_INLINE void descend(shape size, tree *self, dual_solution *at, int32_t row) {
    tree_node *node = &self->path[self->depth++];
    node->row = row;
    node->column = at->column_of[row];
    node[1] = (tree_node){at->bound, .ruled_out_count = self->ruled_out_count};
    dual_solution child = solution_of(size, self, self->depth);
    lanes *copy = as_lanes(child.row_duals), *original = as_lanes(at->row_duals);
    UNROLLED for (size_t v = 0; v < DUAL_ARRAYS * size.width; v++) copy[v] = original[v];
    *at = child;
    anchor(size, &self->bound, at, row);
}

LANES_INLINE void backtrack(shape size, tree *self, dual_solution *at) {
    const tree_node *node = &self->path[--self->depth];
    rule_in(self, node[1].ruled_out_count);
    set_anchored(size, &self->bound, node->row, node->column, -1);
    *at = solution_of(size, self, self->depth);
    rule_out(size, self, at, node);
}

static void raise_lower(edit_bounds *bounds, int32_t doubled) {
    bounds->lower = MAX(bounds->lower, MIN((doubled + 1) / 2, bounds->upper));
}

LANES_INLINE bool explore(shape size, tree *self) {
    self->path[0] = (tree_node){0};
    dual_solution at = solution_of(size, self, 0);
    branch_bound_start(size, &self->bound, &at, self->limit);
    EACH_VECTOR(v, size) as_lanes(self->whole_degrees)[v] = as_lanes(self->bound.rows.degrees)[v];
    if (self->terms->seeds) return false;
    for (bool is_root = true;; is_root = false) {
        bool open = repair(size, self, &at);
        if (is_root) raise_lower(self->result, at.bound);
        int32_t row = open ? choose_row(size, self, &at) : NO_ROW;
        if (row != NO_ROW) {
            descend(size, self, &at, row);
            if (!belongs_to_another_thread(self)) continue;
            self->bound.waiting_count = 0;
        } else if (open) {
            record_mapping(self, &at);
        }
        if (self->stopped || !self->depth) return !self->stopped;
        backtrack(size, self, &at);
    }
}

static void anchor_without_repair(shape size, branch_bound *bound, const dual_solution *at,
                                  int32_t row, int32_t column) {
    at->column_of[row] = column;
    at->column_duals[column] = EXCLUDED;
    set_anchored(size, bound, row, column, 1);
}

/* Extends the anchors to a whole mapping in quadratic time, with no more repairs. Each row in turn
 * takes its column of least reduced cost, and those next to anchored rows go first. */
static bool finish_greedily(tree *self, failure *why) {
    branch_bound *bound = &self->bound;
    shape size = {bound->padded / LANES, 1};
    dual_solution at = solution_of(size, self, self->depth);
    rule_in(self, 0);
    uint32_t left = bound->pair->size - self->depth;
    const int32_t *seeds = self->terms->seeds;
    for (int32_t row = 0; seeds && row < (int32_t)bound->pair->size; row++) {
        if (seeds[row] == NO_SEED) continue;
        anchor_without_repair(size, bound, &at, row, seeds[row]);
        left--;
    }
    for (uint32_t first_free = 0; left; left--) {
        if (!context_continue(self->context, why)) return false;
        while (bound->rows.anchored[first_free]) first_free++;
        int32_t *scratch = bound->shortest, column = 0;
        int32_t row = list_open_rows(size, self, true, scratch) ? *scratch : (int32_t)first_free;
        EACH_VECTOR(v, size) as_lanes(scratch)[v] = reduced_costs(size, bound, &at, row, v);
        for (uint32_t c = 0; c < bound->pair->size; c++)
            if (scratch[c] < scratch[column]) column = (int32_t)c;
        anchor_without_repair(size, bound, &at, row, column);
    }
    memcpy(self->result->mapping, at.column_of, bound->pair->size * sizeof *at.column_of);
    return true;
}

static bool explore_any_size(tree *self) { RETURN_WITH_SHAPE(self->bound.padded, explore, self); }

bool LANES_NAME(tree_search)(const edit_pair *pair, const tree_terms *terms, edit_bounds *bounds,
                             arena *memory, failure *why) {
    tree self = {{pair, assign_padded(MAX(pair->size, 1), LANES)},
                 terms,
                 bounds,
                 memory->context,
                 .limit = 2 * MIN(terms->limit, bounds->upper - 1),
                 .least_excess = EXCLUDED};
    self.next_poll = CELLS_BETWEEN_POLLS / self.bound.padded;
    self.most_room = 8 * (pair->costs.vertex + pair->costs.edge);
    while (self.most_room >> self.room_shift >= 256) self.room_shift++;
    ARENA_LAY_OUT(memory, lay_out(&self, memory), why);
    if (explore_any_size(&self)) raise_lower(bounds, self.least_excess);
    if (terms->shared) terms->shared->subtree_count = self.subtrees_seen;
    if (!self.stopped && !terms->seeds) return true;
    bool lacks_mapping = terms->limit >= pair->ceiling && bounds->upper > pair->ceiling;
    return lacks_mapping ? finish_greedily(&self, why) : context_continue(self.context, why);
}
