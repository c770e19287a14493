/* The transportation simplex method (Dantzig, 1951), with its spanning tree kept as bit sets so
 * that a pivot follows no pointers.
 *
 * The tree's nodes are the columns and then the rows. Each of its edges lies in a numbered slot,
 * and each node has the set of slots on its path to the root. The cycle that a cell would close is
 * then the symmetric difference of two paths, and the subtree under an edge is the nodes whose path
 * has its slot.
 *
 * A cell's reduced cost is its cost, less its row's potential, plus its column's. It is 0 on the
 * tree, and the flow is optimal when it is nowhere negative. Potentials wrap around as unsigned
 * numbers, and are read as signed ones. */
#include <string.h>

#include "core/assign/transport.h"
#include "core/simd/lanes.h"

enum { VECTORS_A_WORD = 32 / LANES, BLOCK_ROWS = 8, SMOOTH_ROWS = 8 };

#define SIGN_BIT 0x80000000U

/* The potential of a padding column, which keeps its reduced costs positive. */
#define PADDING_POTENTIAL 0x40000000U

/* The least of the values seen so far in each lane, and their positions. */
typedef struct {
    lanes values, positions;
} running_minimum;

LANES_INLINE running_minimum minimum_start(void) {
    return (running_minimum){lanes_of(UINT32_MAX), lanes_of(0)};
}

LANES_INLINE void minimum_offer(running_minimum *self, lanes values, size_t vector) {
    self->positions = lanes_select(values < self->values, lanes_positions(vector), self->positions);
    self->values = lanes_min(self->values, values);
}

LANES_INLINE uint32_t minimum_position(const running_minimum *self, uint32_t *least) {
    lanes everywhere = lanes_least(self->values);
    *least = everywhere[0];
    return self->positions[__builtin_ctzll(lanes_equal_bits(self->values, everywhere))];
}

/* A copy of the problem that no store can alias, with the sizes that follow from it. */
typedef struct {
    transport at;
    size_t width, nodes, words; /* with padding; row r is node width + r */
} simplex;

LANES_INLINE uint32_t *path_word(const simplex *self, size_t word) {
    return self->at.paths + word * self->nodes;
}

LANES_INLINE const lanes *cost_row(const simplex *self, size_t row) {
    return (const lanes *)(self->at.costs + row * self->width);
}

/* The duals start by giving all columns the same mean cost, so that none is shunned for being far
 * from every row. Sinkhorn's algorithm then saves a third of the pivots. */
LANES_INLINE bool guess_duals(const simplex *self, assignment *guess, work_context *context,
                              failure *why) {
    float share = 1.0f / guess->row_count;
    for (size_t v = 0; v < self->width / LANES; v++) {
        lanes sum = {0};
        for (size_t row = 0; row < guess->row_count; row++) sum += cost_row(self, row)[v];
        lanes duals = ASSIGN_MAX_COST - lanes_from_float(lanes_to_float(sum) * share);
        ((lanes *)guess->duals)[v] = lanes_select(lanes_positions(v) < self->at.column_count, duals,
                                                  lanes_of(ASSIGN_ABSENT));
    }
    for (size_t row = 0; row < guess->row_count; row++) guess->demands[row] = 1;
    return guess->row_count < SMOOTH_ROWS || LANES_NAME(assign_smooth)(guess, context, why);
}

/* Each row in turn fills its cheapest columns. Every step exhausts a row or a column, which becomes
 * the child of the other.
 *
 * Supplies and demands are scaled up, and then each row gets one more unit, for the last column to
 * take (Orden, 1956). No proper subset of rows and columns balances after that, so no edge of a
 * tree has a flow of 0 and the method cannot cycle. The extra units are too few to change which
 * trees are feasible. */
LANES_INLINE void fill_greedily(const simplex *self) {
    const transport *at = &self->at;
    uint32_t rows = at->row_count, columns = at->column_count, scale = rows + 1, slot = 0;
    for (size_t column = 0; column < columns; column++) at->demands[column] = rows * scale;
    at->demands[columns - 1] += rows;
    memset(at->row_is_child, 0, self->words * sizeof *at->row_is_child);
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t supply = columns * scale + 1; supply; slot++) {
            running_minimum cheapest = minimum_start();
            for (size_t v = 0; v < self->width / LANES; v++)
                minimum_offer(&cheapest, cost_row(self, row)[v] + ((lanes *)at->guess.duals)[v], v);
            uint32_t column = minimum_position(&cheapest, &(uint32_t){0});
            uint32_t flow = at->flows[slot] = MIN(supply, at->demands[column]);
            supply -= flow;
            at->demands[column] -= flow;
            lanes closed = lanes_of(supply ? SIGN_BIT : 0);
            ((lanes *)at->guess.duals)[column / LANES] |=
                closed & (lanes)(lanes_positions(column / LANES) == column);
            at->row_of_slot[slot] = row;
            at->column_of_slot[slot] = column;
            at->row_is_child[slot / 32] |= (uint32_t)!supply << slot % 32;
        }
    memset(at->flows + slot, 0, (32 * self->words - slot) * sizeof *at->flows);
}

/* A child was exhausted before its parent, so going backwards reaches each parent first. */
LANES_INLINE void build_tree(const simplex *self) {
    const transport *at = &self->at;
    memset(at->paths, 0, self->words * self->nodes * sizeof *at->paths);
    for (size_t node = 0; node < self->nodes; node++)
        at->potentials[node] = node < at->column_count ? 0 : PADDING_POTENTIAL;
    for (size_t slot = at->row_count + at->column_count - 1; slot--;) {
        size_t row = at->row_of_slot[slot], column = at->column_of_slot[slot];
        bool row_is_child = at->row_is_child[slot / 32] >> slot % 32 & 1;
        size_t child = row_is_child ? self->width + row : column;
        size_t parent = self->width + row + column - child;
        uint32_t cost = at->costs[row * self->width + column];
        at->potentials[child] = at->potentials[parent] + (row_is_child ? cost : -cost);
        for (size_t word = 0; word < self->words; word++)
            path_word(self, word)[child] = path_word(self, word)[parent];
        path_word(self, slot / 32)[child] |= 1U << slot % 32;
    }
}

typedef struct {
    uint32_t row, column;
    int32_t reduced_cost;
} cell;

/* The cell of least reduced cost in a block of rows, of which some may repeat the last row. */
LANES_INLINE cell price_block(const simplex *self, size_t first) {
    const uint32_t *of_row = self->at.potentials + self->width;
    uint32_t rows[BLOCK_ROWS];
    for (size_t i = 0; i < BLOCK_ROWS; i++) rows[i] = MIN(first + i, self->at.row_count - 1);
    running_minimum best = minimum_start();
    for (size_t v = 0; v < self->width / LANES; v++) {
        lanes least = cost_row(self, rows[0])[v] - of_row[rows[0]];
        for (size_t i = 1; i < BLOCK_ROWS; i++)
            least = lanes_min_signed(least, cost_row(self, rows[i])[v] - of_row[rows[i]]);
        minimum_offer(&best, (least + ((lanes *)self->at.potentials)[v]) ^ SIGN_BIT, v);
    }
    uint32_t least, column = minimum_position(&best, &least), matches = 0;
    least ^= SIGN_BIT;
    uint32_t wanted = least - self->at.potentials[column];
    for (size_t i = 0; i < BLOCK_ROWS; i++)
        matches |= (self->at.costs[rows[i] * self->width + column] - of_row[rows[i]] == wanted)
                   << i;
    return (cell){first + __builtin_ctz(matches), column, (int32_t)least};
}

/* Sends as much as it can around the cycle that the cell closes, and returns the slot that this
 * empties, which gets the cell's flow. Flow falls on the edges that the cycle takes from a column
 * to a row: those above a column on the way up from the cell's column, and those above a row on the
 * way down to its row. */
LANES_INLINE uint32_t push_around_cycle(const simplex *self, cell entering) {
    const transport *at = &self->at;
    lanes *flows = (lanes *)at->flows;
    running_minimum smallest = minimum_start();
    for (size_t word = 0; word < self->words; word++) {
        uint32_t to_row = path_word(self, word)[self->width + entering.row];
        uint32_t cycle = at->cycle[word] = to_row ^ path_word(self, word)[entering.column];
        uint32_t falling = at->falling[word] = cycle & ~(to_row ^ at->row_is_child[word]);
        for (size_t i = 0, v = word * VECTORS_A_WORD; i < VECTORS_A_WORD; i++, v++)
            minimum_offer(&smallest, lanes_select_bits(falling, i, flows[v], lanes_of(UINT32_MAX)),
                          v);
    }
    uint32_t amount, slot = minimum_position(&smallest, &amount);
    for (size_t word = 0; word < self->words; word++) {
        uint32_t cycle = at->cycle[word], falling = at->falling[word];
        for (size_t i = 0, v = word * VECTORS_A_WORD; i < VECTORS_A_WORD; i++, v++) {
            lanes pushed = lanes_select_bits(falling, i, flows[v] - amount, flows[v] + amount);
            pushed = lanes_select(lanes_positions(v) == slot, lanes_of(amount), pushed);
            flows[v] = lanes_select_bits(cycle, i, pushed, flows[v]);
        }
    }
    return slot;
}

/* Puts the cell in the slot. The subtree under the slot's old edge then hangs from the cell. */
LANES_INLINE void rehang_subtree(const simplex *self, cell entering, uint32_t slot) {
    const transport *at = &self->at;
    size_t home = slot / 32, row = self->width + entering.row;
    uint32_t bit = 1U << slot % 32;
    bool row_moves = path_word(self, home)[row] & bit;

    /* Between the cell's end in the subtree and the old edge, parents become children. */
    size_t inner = row_moves ? row : entering.column, old = self->width + at->row_of_slot[slot];
    for (size_t word = 0; word < self->words; word++)
        at->row_is_child[word] ^= path_word(self, word)[inner] & ~path_word(self, word)[old];
    at->row_is_child[home] = (at->row_is_child[home] & ~bit) | (row_moves ? bit : 0);
    at->row_of_slot[slot] = entering.row;

    /* The slot stays in the same paths, so it marks the subtree throughout. */
    at->cycle[home] ^= bit;
    const lanes *marks = (const lanes *)path_word(self, home);
    lanes shift = lanes_of(row_moves ? entering.reduced_cost : -entering.reduced_cost);
    for (size_t v = 0; v < self->nodes / LANES; v++) {
        lanes in_subtree = (lanes)((marks[v] & bit) != 0);
        ((lanes *)at->potentials)[v] += shift & in_subtree;
        for (size_t word = 0; word < self->words; word++)
            ((lanes *)path_word(self, word))[v] ^= at->cycle[word] & in_subtree;
    }
}

/* The dual objective, which at the optimum equals the total cost. */
LANES_INLINE double mean_cost(const simplex *self) {
    const int32_t *potentials = (const int32_t *)self->at.potentials;
    int64_t rows = self->at.row_count, columns = self->at.column_count, total = 0;
    for (int64_t row = 0; row < rows; row++) total += columns * potentials[self->width + row];
    for (int64_t column = 0; column < columns; column++) total -= rows * potentials[column];
    return (double)total / (double)(rows * columns);
}

bool LANES_NAME(transport_solve)(transport *problem, work_context *context, failure *why) {
    size_t width = transport_padded(problem->column_count), rows = problem->row_count;
    const simplex self = {*problem, width, width + roundup(rows, LANES), transport_words(problem)};
    if (!guess_duals(&self, &problem->guess, context, why)) return false;
    fill_greedily(&self);
    build_tree(&self);

    /* Blocks take turns, until a whole round of them has no negative reduced cost. */
    size_t blocks = howmany(rows, BLOCK_ROWS);
    for (size_t step = 1, block = 0, clean = 0; clean < blocks; step++) {
        if (step % 128 == 0 && !context_continue(context, why)) return false;
        block = (block ? block : blocks) - 1;
        cell entering = price_block(&self, block * BLOCK_ROWS);
        clean = entering.reduced_cost < 0 ? 0 : clean + 1;
        if (!clean) rehang_subtree(&self, entering, push_around_cycle(&self, entering));
    }
    problem->mean_cost = mean_cost(&self);
    return true;
}
