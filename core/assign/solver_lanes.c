/* Shortest augmenting paths, with a lane for each column.
 *
 * A row's outlay on a column is its cost plus the column's price. Throughout, every row owns only
 * columns on which its outlay is least, so the assignment is optimal as soon as it is complete.
 * Rows first take what they can. Each row that still lacks a column then searches, as in Dijkstra's
 * algorithm, for the cheapest chain of exchanges that ends at a vacant one.
 *
 * Nothing overflows. With C for ASSIGN_MAX_COST, prices start within 0..C and a vacant column's
 * never changes. No owned column is more than C dearer than any other, or its owner would rather
 * have that one. So a search ends within 2C and looks no further than 4C, which is below 2^31. */
#include "core/assign/shape.h"

/* While searching, the low bits of a price hold a tag: whether the column is owned, and below that
 * its position. Sums inherit it, so one minimum finds the nearest column, names it, and prefers a
 * vacant one among equals. */
enum { TAG_BITS = ASSIGN_UNIT - 1, TAG_OWNED = ASSIGN_UNIT / 2, TAG_POSITIONS = TAG_OWNED };

/* Set in the reach of a column that a search is done with, and already in ASSIGN_ABSENT. A signed
 * minimum then keeps that reach as it is, and an unsigned one passes over it. */
#define CLOSED 0x80000000U

/* With fewer rows, searches are too short for smoothing to pay. */
enum { SMOOTH_ROWS = 16 };

/* Lowers each price until some row would take the column, then all of them until the least is 0.
 * Returns by how much that second step left `outlays` too high. */
LANES_INLINE uint32_t lower_prices(shape size, const assignment *self) {
    lanes *restrict prices = row_of(size, self, ASSIGN_PRICES), in_registers[MAX_CHUNK];
    lanes *discounts = is_narrow(size) ? in_registers : row_of(size, self, ASSIGN_REACH);
    uint32_t *restrict outlays = self->outlays;
    const lanes *costs = row_of(size, self, 0);

    /* A discount is a price negated. */
    EACH_VECTOR(v, size) discounts[v] = lanes_of(INT32_MAX);
    for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width) {
        lanes outlay = least_outlay(size, costs, prices);
        outlays[row] = outlay[0];
        EACH_VECTOR(v, size) discounts[v] = lanes_min_signed(discounts[v], costs[v] - outlay);
    }

    lanes least = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        least = lanes_min(least, (ASSIGN_MAX_COST - discounts[v]) | (lanes)is_absent(prices[v]));
    }
    least = lanes_least(least) - ASSIGN_MAX_COST;
    EACH_VECTOR(v, size) {
        prices[v] = lanes_select(is_absent(prices[v]), prices[v], -discounts[v] - least);
    }
    return least[0];
}

/* Lets each row in turn take the vacant columns on which its outlay is least. Lists the rows that
 * still lack some, and tags the prices. From here on, taking a vacant column adds the outlay on it
 * to the total. That overstates the cost by the column's first price, so those come off now. */
LANES_INLINE void take_cheapest(shape size, assignment *self, uint32_t excess) {
    uint32_t *restrict demands = self->demands;
    const uint32_t *outlays = self->outlays;
    uint64_t total = 0;
    EACH_CHUNK(first, size) {
        lanes *restrict prices = row_of(size, self, ASSIGN_PRICES) + first, owners[MAX_CHUNK];
        const lanes *costs = row_of(size, self, 0) + first;
        uint64_t vacant = UINT64_MAX;
        uint32_t *restrict waiting = self->waiting;
        EACH_IN_CHUNK(v, size) owners[v] = lanes_of(ASSIGN_NOBODY);
        for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width) {
            lanes outlay = lanes_of(outlays[row] - excess);
            uint64_t cheapest = 0;
            EACH_IN_CHUNK(v, size) {
                cheapest |= lanes_equal_bits(costs[v] + prices[v], outlay) << v * LANES;
            }
            uint64_t taken = lowest_bits(cheapest & vacant, demands[row]);
            vacant ^= taken;
            uint64_t count = __builtin_popcountll(taken);
            total += count * (outlays[row] - excess);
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
            units += prices[v] / ASSIGN_UNIT & ~(lanes)is_absent(prices[v]);
            lanes owned = TAG_OWNED & (lanes)((signed_lanes)owners[v] >= 0);
            prices[v] |= owned | lanes_positions(first + v) % TAG_POSITIONS;
            row_of(size, self, ASSIGN_OWNERS)[first + v] = owners[v];
        }
        total -= (uint64_t)lanes_total(units) * ASSIGN_UNIT;
    }
    self->total = total;
}

/* Extends the search through a row, and finds the nearest open column. All the row's own columns
 * are equally far, so they close together. */
LANES_INLINE void scan(shape size, assignment *self, uint32_t row, uint32_t offset, bool is_root) {
    const lanes *costs = row_of(size, self, row), *prices = row_of(size, self, ASSIGN_PRICES);
    const lanes *owners = row_of(size, self, ASSIGN_OWNERS);
    lanes *reach = row_of(size, self, ASSIGN_REACH), nearest = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        lanes distance = costs[v] + prices[v] + offset;
        if (!is_root) distance = lanes_min_signed(distance, reach[v]);
        reach[v] = lanes_mark_equal(distance, CLOSED, owners[v], lanes_of(row));
        nearest = v == 0 ? reach[v] : lanes_min(nearest, reach[v]);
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

/* A column's price once the search has ended: up by as much as it was nearer than the vacancy. */
LANES_INLINE lanes raised(lanes price, lanes reach, lanes end) {
    return price + end - lanes_min(end, reach & ~(CLOSED | TAG_BITS));
}

/* Ends a search that went no further than its root, which takes as many of the nearest vacant
 * columns as it needs. */
LANES_INLINE void take_directly(shape size, assignment *self, uint32_t root) {
    lanes *prices = row_of(size, self, ASSIGN_PRICES), *owners = row_of(size, self, ASSIGN_OWNERS);
    const lanes *reach = row_of(size, self, ASSIGN_REACH);
    lanes end = lanes_of(self->nearest) & ~TAG_BITS;
    EACH_CHUNK(first, size) {
        uint64_t taken = 0;
        EACH_IN_CHUNK(v, size) {
            taken |= lanes_equal_bits(reach[first + v] & -TAG_POSITIONS, end) << v * LANES;
        }
        taken = lowest_bits(taken, self->demands[root]);
        self->demands[root] -= __builtin_popcountll(taken);
        self->total += (uint64_t)end[0] * __builtin_popcountll(taken);
        EACH_IN_CHUNK(v, size) {
            size_t at = first + v;
            lanes price = raised(prices[at], reach[at], end);
            prices[at] = lanes_select_bits(taken, v, price | TAG_OWNED, price);
            owners[at] = lanes_select_bits(taken, v, lanes_of(root), owners[at]);
        }
    }
}

/* Ends a search at a vacant column. The scans kept no record of who reached what: going backwards,
 * any row that reaches the column at this same cost will do. */
LANES_INLINE void exchange_along_path(shape size, assignment *self, uint32_t root, uint32_t column,
                                      uint32_t cost) {
    lanes *prices = row_of(size, self, ASSIGN_PRICES), end = lanes_of(self->nearest) & ~TAG_BITS;
    const lanes *reach = row_of(size, self, ASSIGN_REACH);
    EACH_VECTOR(v, size) {
        prices[v] = lanes_mark_equal(raised(prices[v], reach[v], end), TAG_OWNED,
                                     lanes_positions(v), lanes_of(column));
    }
    self->total += self->nearest & ~TAG_BITS;
    int32_t *owners = self->owners;
    for (const assign_step *first = self->steps, *step = self->next_step; step-- > first;) {
        /* No branch could guess which steps are on the path. A wrong owner is overwritten. */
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
    const uint32_t *reach = (const uint32_t *)row_of(size, self, ASSIGN_REACH);
    uint32_t nearest = self->nearest, column = nearest % TAG_POSITIONS;
    while (!is_narrow(size) && reach[column] != nearest) column += TAG_POSITIONS;
    uint32_t cost = nearest - ((const uint32_t *)row_of(size, self, ASSIGN_PRICES))[column];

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
    EACH_VECTOR(v, size) row_of(size, self, ASSIGN_PRICES)[v] &= ~TAG_BITS;
    self->total /= ASSIGN_UNIT;
}

LANES_INLINE bool solve(shape size, assignment *problems, uint32_t count, work_context *context,
                        failure *why) {
    uint32_t excess[ASSIGN_MAX_BATCH];
    for (uint32_t i = 0; i < count; i++) excess[i] = lower_prices(size, &problems[i]);
    for (uint32_t i = 0; i < count; i++) take_cheapest(size, &problems[i], excess[i]);

    /* Each step of a search waits on the one before, so the problems take turns, in a ring. The
     * largest tend to come last, and begin first. */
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
