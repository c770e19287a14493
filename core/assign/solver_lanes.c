/* Shortest augmenting paths, with a lane for each column. After Jonker and Volgenant, "A shortest
 * augmenting path algorithm for dense and sparse linear assignment problems", Computing 38, 1987.
 *
 * A row's reduced cost on a column is its cost plus the column's dual. Throughout, every row owns
 * only columns on which its reduced cost is least, so the assignment is optimal as soon as it is
 * complete. Rows first take what they can. Each row that still lacks a column then searches, as in
 * Dijkstra's algorithm, for the cheapest chain of exchanges that ends at a vacant one.
 *
 * Nothing overflows. With C for ASSIGN_MAX_COST, duals start within 0..C and a vacant column's
 * never changes. No owned column is more than C dearer than any other, or its owner would rather
 * have that one. So a search ends within 2C and looks no further than 4C, which is below 2^31. */
#include "core/assign/shape.h"

/* While searching, the low bits of a dual hold a tag: whether the column is owned, and below that
 * its position. Sums inherit it, so one minimum finds the nearest column, names it, and prefers a
 * vacant one among equals. */
enum { TAG_BITS = ASSIGN_UNIT - 1, TAG_OWNED = ASSIGN_UNIT / 2, TAG_POSITIONS = TAG_OWNED };

/* Set in the shortest distance of a column that a search is done with, and already in
 * ASSIGN_ABSENT. A signed minimum then keeps that distance as it is, and an unsigned one passes
 * over it. */
#define CLOSED 0x80000000U

/* With fewer rows, searches are too short for smoothing to pay. */
enum { SMOOTH_ROWS = 16 };

/* Column reduction: lowers each dual until some row would take the column, then all of them until
 * the least is 0. Returns by how much that second step left `least_reduced` too high. */
LANES_INLINE uint32_t lower_duals(shape size, const assignment *self) {
    lanes *restrict duals = row_of(size, self, ASSIGN_DUALS), in_registers[MAX_CHUNK];
    lanes *negated_duals = is_narrow(size) ? in_registers : row_of(size, self, ASSIGN_SHORTEST);
    uint32_t *restrict least_reduced = self->least_reduced;
    const lanes *costs = row_of(size, self, 0);

    EACH_VECTOR(v, size) negated_duals[v] = lanes_of(INT32_MAX);
    for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width) {
        lanes reduced = least_reduced_cost(size, costs, duals);
        least_reduced[row] = reduced[0];
        EACH_VECTOR(v, size)
        negated_duals[v] = lanes_min_signed(negated_duals[v], costs[v] - reduced);
    }

    lanes least = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        least = lanes_min(least, (ASSIGN_MAX_COST - negated_duals[v]) | (lanes)is_absent(duals[v]));
    }
    least = lanes_least(least) - ASSIGN_MAX_COST;
    EACH_VECTOR(v, size) {
        duals[v] = lanes_select(is_absent(duals[v]), duals[v], -negated_duals[v] - least);
    }
    return least[0];
}

/* Lets each row in turn take the vacant columns on which its reduced cost is least. Lists the rows
 * that still lack some, and tags the duals. From here on, taking a vacant column adds its reduced
 * cost to the total. That overstates the cost by the column's first dual, so those come off now. */
LANES_INLINE void take_cheapest(shape size, assignment *self, uint32_t excess) {
    uint32_t *restrict demands = self->demands;
    const uint32_t *least_reduced = self->least_reduced;
    uint64_t total = 0;
    EACH_CHUNK(first, size) {
        lanes *restrict duals = row_of(size, self, ASSIGN_DUALS) + first, owners[MAX_CHUNK];
        const lanes *costs = row_of(size, self, 0) + first;
        uint64_t vacant = UINT64_MAX;
        uint32_t *restrict waiting = self->waiting;
        EACH_IN_CHUNK(v, size) owners[v] = lanes_of(ASSIGN_UNASSIGNED);
        for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width) {
            lanes reduced = lanes_of(least_reduced[row] - excess);
            uint64_t cheapest = 0;
            EACH_IN_CHUNK(v, size) {
                cheapest |= lanes_equal_bits(costs[v] + duals[v], reduced) << v * LANES;
            }
            uint64_t taken = lowest_bits(cheapest & vacant, demands[row]);
            vacant ^= taken;
            uint64_t count = __builtin_popcountll(taken);
            total += count * (least_reduced[row] - excess);
            bool lacks = (demands[row] -= count) > 0;
            *waiting = row;
            waiting += lacks;
            EACH_IN_CHUNK(v, size) {
                owners[v] = lanes_select_bits(taken, v, lanes_of(row), owners[v]);
            }
        }
        self->root = self->waiting;
        self->waiting_end = waiting;
        lanes units = {0};
        EACH_IN_CHUNK(v, size) {
            units += duals[v] / ASSIGN_UNIT & ~(lanes)is_absent(duals[v]);
            lanes owned = TAG_OWNED & (lanes)((signed_lanes)owners[v] >= 0);
            duals[v] |= owned | lanes_positions(first + v) % TAG_POSITIONS;
            row_of(size, self, ASSIGN_OWNERS)[first + v] = owners[v];
        }
        total -= (uint64_t)lanes_total(units) * ASSIGN_UNIT;
    }
    self->total = total;
}

/* Extends the search through a row, and finds the nearest open column. All the row's own columns
 * are equally far, so they close together. */
LANES_INLINE void scan(shape size, assignment *self, uint32_t row, uint32_t offset, bool is_root) {
    const lanes *costs = row_of(size, self, row), *duals = row_of(size, self, ASSIGN_DUALS);
    const lanes *owners = row_of(size, self, ASSIGN_OWNERS);
    lanes *shortest = row_of(size, self, ASSIGN_SHORTEST), nearest = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        lanes distance = costs[v] + duals[v] + offset;
        if (!is_root) distance = lanes_min_signed(distance, shortest[v]);
        shortest[v] = lanes_mark_equal(distance, CLOSED, owners[v], lanes_of(row));
        nearest = v == 0 ? shortest[v] : lanes_min(nearest, shortest[v]);
    }
    self->nearest = lanes_least(nearest)[0];
}

/* False when no row is waiting. */
LANES_INLINE bool begin_search(shape size, assignment *self) {
    if (self->root == self->waiting_end) return false;
    self->next_step = self->steps;
    scan(size, self, *self->root, 0, true);
    return true;
}

/* A column's dual once the search has ended: up by as much as it was nearer than the vacancy. */
LANES_INLINE lanes raised(lanes dual, lanes shortest, lanes end) {
    return dual + end - lanes_min(end, shortest & ~(CLOSED | TAG_BITS));
}

/* Ends a search that went no further than its root, which takes as many of the nearest vacant
 * columns as it needs. */
LANES_INLINE void take_directly(shape size, assignment *self, uint32_t root) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS), *owners = row_of(size, self, ASSIGN_OWNERS);
    const lanes *shortest = row_of(size, self, ASSIGN_SHORTEST);
    lanes end = lanes_of(self->nearest) & ~TAG_BITS;
    EACH_CHUNK(first, size) {
        uint64_t taken = 0;
        EACH_IN_CHUNK(v, size) {
            taken |= lanes_equal_bits(shortest[first + v] & -TAG_POSITIONS, end) << v * LANES;
        }
        taken = lowest_bits(taken, self->demands[root]);
        self->demands[root] -= __builtin_popcountll(taken);
        self->total += (uint64_t)end[0] * __builtin_popcountll(taken);
        EACH_IN_CHUNK(v, size) {
            size_t at = first + v;
            lanes dual = raised(duals[at], shortest[at], end);
            duals[at] = lanes_select_bits(taken, v, dual | TAG_OWNED, dual);
            owners[at] = lanes_select_bits(taken, v, lanes_of(root), owners[at]);
        }
    }
}

/* Ends a search at a vacant column. The scans kept no record of who reached what: going backwards,
 * any row that reaches the column at this same cost will do. */
LANES_INLINE void exchange_along_path(shape size, assignment *self, uint32_t root, uint32_t column,
                                      uint32_t cost) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS), end = lanes_of(self->nearest) & ~TAG_BITS;
    const lanes *shortest = row_of(size, self, ASSIGN_SHORTEST);
    EACH_VECTOR(v, size) {
        duals[v] = lanes_mark_equal(raised(duals[v], shortest[v], end), TAG_OWNED,
                                    lanes_positions(v), lanes_of(column));
    }
    self->total += self->nearest & ~TAG_BITS;
    int32_t *owners = self->owners;
    for (const assign_step *first = self->steps, *step = self->next_step; step-- > first;) {
        /* Whether a step is on the path is unpredictable, so masks replace the branch. A step that
         * is not on it writes a wrong owner to `column`, which a later write to the same column
         * corrects. */
        uint32_t on_path = -(uint32_t)(step->offset + step->costs[column] == cost);
        owners[column] = owners[step->column];
        column ^= (column ^ step->column) & on_path;
        cost ^= (cost ^ (step->offset + step->costs[step->column])) & on_path;
    }
    owners[column] = (int32_t)root;
    self->demands[root]--;
}

/* Goes on from the nearest column. False once the assignment is complete. */
LANES_INLINE bool advance(shape size, assignment *self) {
    const uint32_t *shortest = (const uint32_t *)row_of(size, self, ASSIGN_SHORTEST);
    uint32_t nearest = self->nearest, column = nearest % TAG_POSITIONS;
    while (!is_narrow(size) && shortest[column] != nearest) column += TAG_POSITIONS;
    uint32_t cost = nearest - ((const uint32_t *)row_of(size, self, ASSIGN_DUALS))[column];

    if (nearest & TAG_OWNED) {
        uint32_t row = ((const uint32_t *)row_of(size, self, ASSIGN_OWNERS))[column];
        const uint32_t *costs = (const uint32_t *)row_of(size, self, row);
        uint32_t offset = cost - costs[column];
        *self->next_step++ = (assign_step){costs, column, offset};
        scan(size, self, row, offset, false);
        return true;
    }

    uint32_t root = *self->root;
    if ((self->next_step == self->steps) & (self->demands[root] > 1))
        take_directly(size, self, root);
    else
        exchange_along_path(size, self, root, column, cost);
    self->root += self->demands[root] == 0;
    return begin_search(size, self);
}

LANES_INLINE void finish(shape size, assignment *self) {
    EACH_VECTOR(v, size) row_of(size, self, ASSIGN_DUALS)[v] &= ~TAG_BITS;
    self->total /= ASSIGN_UNIT;
}

LANES_INLINE bool solve(shape size, assignment *problems, uint32_t count, work_context *context,
                        failure *why) {
    uint32_t excess[ASSIGN_MAX_BATCH];
    for (uint32_t i = 0; i < count; i++) excess[i] = lower_duals(size, &problems[i]);
    for (uint32_t i = 0; i < count; i++) take_cheapest(size, &problems[i], excess[i]);

    /* Each step of a search depends on the one before, which leaves the processor idle. So the
     * problems take turns, through a ring buffer. The largest tend to come last, and begin first.
     */
    assignment *searching[ASSIGN_MAX_BATCH];
    uint32_t head = 0, tail = 0;
    for (uint32_t i = count; i-- > 0;) {
        searching[tail] = &problems[i];
        tail += begin_search(size, &problems[i]);
    }
    while (head != tail) {
        if (!is_narrow(size) && head % 1024 == 0 && !context_continue(context, why)) return false;
        assignment *next = searching[head++ % ASSIGN_MAX_BATCH];
        searching[tail % ASSIGN_MAX_BATCH] = next;
        tail += advance(size, next);
    }

    for (uint32_t i = 0; i < count; i++) finish(size, &problems[i]);
    return true;
}

bool LANES_NAME(assign_solve)(assignment *problems, uint32_t count, work_context *context,
                              failure *why) {
    for (assignment *each = problems; each < problems + count; each++)
        if (each->smooth && each->row_count >= SMOOTH_ROWS &&
            !LANES_NAME(assign_smooth)(each, context, why))
            return false;
    RETURN_WITH_SHAPE(problems->column_count, solve, problems, count, context, why);
}
