/* Shortest augmenting paths, with a lane for each column. After Jonker and Volgenant, "A shortest
 * augmenting path algorithm for dense and sparse linear assignment problems", Computing 38, 1987.
 *
 * A row's reduced cost on a column is its cost plus the column's dual. Throughout, every row owns
 * only columns on which its reduced cost is least, so the assignment is optimal as soon as it is
 * complete. Rows first take what they can. Each row that still lacks a column then searches, as in
 * Dijkstra's algorithm, for the cheapest chain of exchanges that ends at a vacant one.
 *
 * A column's distance is the cost of the path to it, plus its dual. Paths start at a cost of C, for
 * ASSIGN_MAX_COST, and then nothing overflows. Duals start within 0..C and a vacant column's never
 * changes. No owned column is more than C dearer than any other, or its owner would rather have
 * that one. So duals stay within 0..2C and within C of each other, the shortest paths cost 0..2C,
 * and distances are up to 4C, which is below 2^31. A path to an absent column costs -C..2C. */
#include "core/assign/shape.h"

/* While searching, the low bits of a dual hold a tag: whether the column is owned, and below that
 * its position. Distances inherit it, so one minimum finds the nearest column, names it, and
 * prefers a vacant one among equals.
 *
 * In a narrow problem a tag names just one column. There the low bits of a path's cost hold the tag
 * of the column before the last, or 0 if the path comes straight from the root. */
enum { TAG_BITS = ASSIGN_UNIT - 1, TAG_OWNED = ASSIGN_UNIT / 2, TAG_POSITIONS = TAG_OWNED };

enum { ROOT_COST = ASSIGN_MAX_COST };

/* Set in the shortest path to a column that a search is done with, and already in ASSIGN_ABSENT. A
 * signed minimum of paths then keeps that one as it is, and an unsigned one of distances passes
 * over it. */
#define CLOSED 0x80000000U

/* With fewer rows, searches are too short for smoothing to pay. */
enum { SMOOTH_ROWS = 16 };

/* Column reduction: lowers each dual until some row would take the column, then all of them until
 * the least is 0. Returns by how much that second step left `least_reduced` too high. */
LANES_INLINE uint32_t lower_duals(shape size, const assignment *self) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS), in_registers[2][MAX_CHUNK];
    lanes *negated_duals = is_narrow(size) ? in_registers[0] : row_of(size, self, ASSIGN_SHORTEST);
    const lanes *guess = held(size, duals, in_registers[1]), *costs = row_of(size, self, 0);
    uint32_t *least_reduced = self->least_reduced;

    EACH_VECTOR(v, size) negated_duals[v] = lanes_of(INT32_MAX);
    EACH_QUAD(first, self) {
        lanes quad = least_reduced_costs(size, costs, guess), reduced[ASSIGN_QUAD];
        EACH_IN_QUAD(i) reduced[i] = lanes_from_quad(quad, i);
        EACH_VECTOR(v, size) {
            lanes least = negated_duals[v];
            EACH_IN_QUAD(i) least = lanes_min_signed(least, costs[i * size.width + v] - reduced[i]);
            negated_duals[v] = least;
        }
        lanes_store_quad(least_reduced + first, quad);
        costs += ASSIGN_QUAD * size.width;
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

/* A bit for each row of a narrow problem that lacks a column. */
LANES_INLINE uint64_t rows_that_lack(shape size, const assignment *self) {
    uint64_t content = 0;
    for (size_t v = 0; v < size.width && v * LANES < self->row_count; v++)
        content |= lanes_equal_bits(((const lanes *)self->demands)[v], lanes_of(0)) << v * LANES;
    return ~content & first_bits(self->row_count);
}

/* Lets each row in turn take the vacant columns on which its reduced cost is least, and tags the
 * columns. From here on, taking a vacant column adds its reduced cost to the total. That overstates
 * the cost by the column's first dual, so those come off now. */
LANES_INLINE void take_cheapest(shape size, assignment *self, uint32_t excess) {
    uint32_t *restrict demands = self->demands;
    const uint32_t *least_reduced = self->least_reduced;
    uint64_t total = 0;
    EACH_CHUNK(first, size) {
        const lanes *costs = row_of(size, self, 0) + first;
        lanes *duals = row_of(size, self, ASSIGN_DUALS) + first;
        lanes owners[MAX_CHUNK], higher_duals[MAX_CHUNK], owner = {0};
        uint64_t vacant = UINT64_MAX;
        EACH_IN_CHUNK(v, size) {
            owners[v] = lanes_of(ASSIGN_UNASSIGNED);
            higher_duals[v] = duals[v] + excess;
        }
        for (size_t row = 0, rows = self->row_count; row < rows; row++, costs += size.width) {
            uint32_t reduced = least_reduced[row], demand = demands[row];
            uint64_t cheapest = 0;
            EACH_IN_CHUNK(v, size) {
                cheapest |= lanes_equal_bits(costs[v] + higher_duals[v], lanes_of(reduced))
                            << v * LANES;
            }
            uint64_t taken =
                lowest_bits(cheapest & vacant, is_narrow(size) ? demand : MIN(demand, 64));
            uint64_t count = __builtin_popcountll(taken);
            vacant ^= taken;
            total += count * reduced;
            demands[row] = demand - count;
            EACH_IN_CHUNK(v, size) owners[v] = lanes_select_bits(taken, v, owner, owners[v]);
            owner += 1;
        }
        lanes units = {0};
        EACH_IN_CHUNK(v, size) {
            units += duals[v] / ASSIGN_UNIT & ~(lanes)is_absent(duals[v]);
            lanes owned = TAG_OWNED & (lanes)((signed_lanes)owners[v] >= 0);
            duals[v] |= owned | lanes_positions(first + v) % TAG_POSITIONS;
            row_of(size, self, ASSIGN_OWNERS)[first + v] = owners[v];
        }
        total -= (uint64_t)lanes_total(units) * ASSIGN_UNIT;
        total -= (int64_t)(int32_t)excess * __builtin_popcountll(~vacant); /* it may be negative */
    }
    self->total = total;
    self->root = 0;
}

LANES_INLINE lanes distance_of(shape size, lanes path, lanes dual) {
    return (is_narrow(size) ? path & ~TAG_BITS : path) + dual;
}

/* Extends the search through a row, and finds the nearest open column. All the row's own columns
 * are equally far, so they close together. */
LANES_INLINE void scan(shape size, assignment *self, uint32_t row, uint32_t offset, bool is_root) {
    const lanes *costs = row_of(size, self, row), *duals = row_of(size, self, ASSIGN_DUALS);
    const lanes *owners = row_of(size, self, ASSIGN_OWNERS);
    lanes *shortest = row_of(size, self, ASSIGN_SHORTEST), nearest = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        lanes path = costs[v] + offset;
        if (!is_root) path = lanes_min_signed(path, shortest[v]);
        shortest[v] = path = lanes_mark_equal(path, CLOSED, owners[v], lanes_of(row));
        lanes distance = distance_of(size, path, duals[v]);
        nearest = v == 0 ? distance : lanes_min(nearest, distance);
    }
    self->nearest = lanes_least(nearest)[0];
}

/* False when no row lacks a column. */
LANES_INLINE bool begin_search(shape size, assignment *self) {
    if (is_narrow(size)) {
        if (!self->lacking) return false;
        self->root = __builtin_ctzll(self->lacking);
    } else {
        while (self->demands[self->root] == 0)
            if (++self->root == self->row_count) return false;
        self->next_step = self->steps;
    }
    scan(size, self, self->root, ROOT_COST, true);
    return true;
}

/* A column's dual once the search has ended: up by as much as it was nearer than the vacancy. */
LANES_INLINE lanes raised(lanes dual, lanes path, lanes end) {
    lanes distance = (path & ~(CLOSED | TAG_BITS)) + (dual & ~TAG_BITS);
    return dual + ((end - lanes_min(end, distance)) & ~(lanes)is_absent(dual));
}

/* Ends a search whose root reaches the nearest vacant column directly. It takes as many of those as
 * it needs. */
LANES_INLINE void take_directly(shape size, assignment *self, uint32_t root) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS), *owners = row_of(size, self, ASSIGN_OWNERS);
    lanes end = lanes_of(self->nearest) & ~TAG_BITS;
    const lanes *shortest = row_of(size, self, ASSIGN_SHORTEST);
    EACH_CHUNK(first, size) {
        uint64_t taken = 0;
        EACH_IN_CHUNK(v, size) {
            /* TAG_OWNED in either term takes the sum past `end`, and no open column is nearer. */
            lanes distance = (shortest[first + v] + duals[first + v]) & -TAG_POSITIONS;
            taken |= lanes_equal_bits(distance, end) << v * LANES;
        }
        taken = lowest_bits(taken, MIN(self->demands[root], 64));
        self->demands[root] -= __builtin_popcountll(taken);
        self->total += (uint64_t)(end[0] - ROOT_COST) * __builtin_popcountll(taken);
        EACH_IN_CHUNK(v, size) {
            size_t at = first + v;
            lanes dual = raised(duals[at], shortest[at], end);
            duals[at] = lanes_select_bits(taken, v, dual | TAG_OWNED, dual);
            owners[at] = lanes_select_bits(taken, v, lanes_of(root), owners[at]);
        }
    }
}

/* Passes each column of a path to the row that reached it, from the vacant one backwards. Returns
 * the column that is left for the root. */
LANES_INLINE uint32_t follow_tags(const assignment *self, int32_t *owners, size_t column) {
    for (uint32_t tag; (tag = self->before[column]) & TAG_OWNED; column = tag % TAG_POSITIONS)
        owners[column] = owners[tag % TAG_POSITIONS];
    return column;
}

/* The same for a wide problem, whose scans kept no record of who reached what: any row that reaches
 * the column at this same cost will do. */
LANES_INLINE uint32_t retrace_steps(const assignment *self, uint32_t column) {
    int32_t *owners = self->owners;
    uint32_t cost = self->nearest - self->duals[column];
    for (const assign_step *first = self->steps, *step = self->next_step; step-- > first;) {
        /* Whether a step is on the path is unpredictable, so masks replace the branch. A step that
         * is not on it writes a wrong owner to `column`, which a later write to the same column
         * corrects. */
        uint32_t on_path = -(uint32_t)(step->offset + step->costs[column] == cost);
        owners[column] = owners[step->column];
        column ^= (column ^ step->column) & on_path;
        cost ^= (cost ^ (step->offset + step->costs[step->column])) & on_path;
    }
    return column;
}

/* Ends a search at a vacant column. */
LANES_INLINE void exchange_along_path(shape size, assignment *self, uint32_t root,
                                      uint32_t column) {
    lanes *duals = row_of(size, self, ASSIGN_DUALS);
    const lanes *shortest = row_of(size, self, ASSIGN_SHORTEST);
    int32_t *owners = (int32_t *)row_of(size, self, ASSIGN_OWNERS);
    uint32_t end = self->nearest & ~TAG_BITS;
    owners[is_narrow(size) ? follow_tags(self, owners, column) : retrace_steps(self, column)] =
        (int32_t)root;
    EACH_VECTOR(v, size) {
        duals[v] = lanes_mark_equal(raised(duals[v], shortest[v], lanes_of(end)), TAG_OWNED,
                                    lanes_positions(v), lanes_of(column));
    }
    self->total += end - ROOT_COST;
    self->demands[root]--;
}

/* Goes on from the nearest column. False once the assignment is complete. */
LANES_INLINE bool advance(shape size, assignment *self) {
    const uint32_t *shortest = (const uint32_t *)row_of(size, self, ASSIGN_SHORTEST);
    const uint32_t *duals = (const uint32_t *)row_of(size, self, ASSIGN_DUALS);
    uint32_t nearest = self->nearest;
    size_t column = nearest % TAG_POSITIONS;
    while (!is_narrow(size) && shortest[column] + duals[column] != nearest) column += TAG_POSITIONS;

    /* The scan finds an equal path to this column through its own row, which may replace it. */
    if (is_narrow(size)) self->before[column] = (uint8_t)shortest[column];

    if (__builtin_expect(nearest & TAG_OWNED, TAG_OWNED)) {
        uint32_t row = ((const uint32_t *)row_of(size, self, ASSIGN_OWNERS))[column];
        const uint32_t *costs = (const uint32_t *)row_of(size, self, row);
        uint32_t offset = nearest - duals[column] - costs[column];
        if (is_narrow(size))
            offset += TAG_OWNED + column;
        else
            *self->next_step++ = (assign_step){costs, column, offset};
        scan(size, self, row, offset, false);
        return true;
    }

    uint32_t root = self->root;
    bool is_direct =
        is_narrow(size) ? !(shortest[column] & TAG_OWNED) : self->next_step == self->steps;
    if (is_direct & (self->demands[root] > 1))
        take_directly(size, self, root);
    else
        exchange_along_path(size, self, root, column);
    if (is_narrow(size)) self->lacking &= self->lacking - (self->demands[root] == 0);
    return begin_search(size, self);
}

/* Each step of a search depends on the one before, which leaves the processor idle. So the problems
 * take turns, in a ring. */
LANES_INLINE bool search(shape size, assignment *problems, uint32_t count, work_context *context,
                         failure *why) {
    assignment *first = NULL, *last = NULL;
    for (assignment *each = problems; each < problems + count; each++) {
        if (is_narrow(size)) each->lacking = rows_that_lack(size, each);
        if (!begin_search(size, each)) continue;
        each->next = first;
        first = each;
        last = last ? last : each;
    }
    if (!last) return true;
    last->next = first;
    for (uint32_t turn = 0;; turn++) {
        if (!is_narrow(size) && turn % 1024 == 0 && !context_continue(context, why)) return false;
        assignment *current = last->next;
        if (advance(size, current))
            last = current;
        else if (current != last)
            last->next = current->next;
        else
            return true;
    }
}

/* Inlined into solve(), the searches run out of registers. */
static __attribute__((noinline)) bool search_all(assignment *problems, uint32_t count,
                                                 work_context *context, failure *why) {
    RETURN_WITH_SHAPE(problems->column_count, search, problems, count, context, why);
}

LANES_INLINE bool solve(shape size, assignment *problems, uint32_t count, work_context *context,
                        failure *why) {
    uint32_t excess[ASSIGN_MAX_BATCH];
    for (uint32_t i = 0; i < count; i++) pad_rows(size, &problems[i]);
    for (uint32_t i = 0; i < count; i++) excess[i] = lower_duals(size, &problems[i]);
    for (uint32_t i = 0; i < count; i++) take_cheapest(size, &problems[i], excess[i]);
    if (!search_all(problems, count, context, why)) return false;
    for (assignment *each = problems; each < problems + count; each++) {
        EACH_VECTOR(v, size) row_of(size, each, ASSIGN_DUALS)[v] &= ~TAG_BITS;
        each->total /= ASSIGN_UNIT;
    }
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
