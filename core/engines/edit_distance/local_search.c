#include "core/engines/edit_distance/local_search.h"

#include "core/base/hash.h"

enum { NO_EDGE = 0 };

typedef struct {
    const edit_pair *pair;
    uint32_t *column_of, *row_of;

    /* For each two columns, 1 + the type of the half-edge between them, or NO_EDGE. */
    uint32_t *column_edges;

    uint32_t *column_types; /* for each of the rows' types, its number in `column_edges`, if any */
    uint32_t *row_loops;    /* 1 + the type of each row's loop, or NO_EDGE */
} annealing;

static void lay_out(annealing *self, arena *memory) {
    size_t size = self->pair->size;
    self->column_of = ARENA_TAKE(memory, uint32_t, size);
    self->row_of = ARENA_TAKE(memory, uint32_t, size);
    self->row_loops = ARENA_TAKE(memory, uint32_t, size);
    self->column_types = ARENA_TAKE(memory, uint32_t, self->pair->rows.type_count);
    self->column_edges = ARENA_TAKE(memory, uint32_t, size * size);
}

static void fill_tables(const annealing *self) {
    const edit_graph *rows = &self->pair->rows, *columns = &self->pair->columns;
    size_t size = self->pair->size;
    memset(self->row_loops, NO_EDGE, size * sizeof *self->row_loops);
    for (uint32_t i = 0; i < rows->loop_count; i++)
        self->row_loops[rows->loops[i].from] = 1 + rows->loops[i].type;
    memset(self->column_edges, NO_EDGE, size * size * sizeof *self->column_edges);
    for (const half_edge *edge = columns->half_edges; edge < columns->loops + columns->loop_count;
         edge++)
        self->column_edges[edge->from * size + edge->to] = 1 + edge->type;
    for (uint32_t i = 0; i < rows->type_count; i++) {
        const counted_code *same = bsearch(&rows->types[i], columns->types, columns->type_count,
                                           sizeof *same, compare_uint64);
        self->column_types[i] = same ? 1 + (same - columns->types) : NO_EDGE;
    }
}

static inline int32_t saving_on_edge(const annealing *self, uint32_t row_type, uint32_t found) {
    const edit_costs *costs = &self->pair->costs;
    return (found != NO_EDGE) *
           (2 * costs->edge - (found != self->column_types[row_type]) * costs->edge_label);
}

/* What a row saves under the mapping: on itself, and on its edges to the rows from `first` on,
 * other than `skipped`. */
static inline int32_t saving_of_row(const annealing *self, uint32_t row, uint32_t first,
                                    uint32_t skipped) {
    const edit_pair *pair = self->pair;
    const edit_graph *rows = &pair->rows, *columns = &pair->columns;
    uint32_t column = self->column_of[row];
    if (row >= rows->vertex_count || column >= columns->vertex_count) return 0;
    const uint32_t *edges = self->column_edges + (size_t)column * pair->size;
    bool relabeled = rows->labels[rows->vertices[row].label].code !=
                     columns->labels[columns->vertices[column].label].code;
    int32_t saving = 2 * pair->costs.vertex - relabeled * pair->costs.vertex_label;
    if (self->row_loops[row])
        saving += saving_on_edge(self, self->row_loops[row] - 1, edges[column]);
    EACH_HALF_EDGE(edge, rows, row) {
        saving += (edge->to >= first && edge->to != skipped) *
                  saving_on_edge(self, edge->type, edges[self->column_of[edge->to]]);
    }
    return saving;
}

/* Returns the mapping's cost. */
static int64_t start_from(const annealing *self, const uint32_t *mapping) {
    int64_t cost = self->pair->ceiling;
    for (uint32_t r = 0; r < self->pair->size; r++)
        self->row_of[self->column_of[r] = mapping[r]] = r;
    for (uint32_t r = 0; r < self->pair->size; r++) cost -= saving_of_row(self, r, r, r);
    return cost;
}

static inline int32_t saving_of_rows(const annealing *self, uint32_t a, uint32_t b) {
    return saving_of_row(self, a, 0, a) + saving_of_row(self, b, 0, a);
}

static inline void exchange(const annealing *self, uint32_t a, uint32_t b) {
    uint32_t of_a = self->column_of[a], of_b = self->column_of[b];
    self->row_of[self->column_of[a] = of_b] = a;
    self->row_of[self->column_of[b] = of_a] = b;
}

/* A number below `count`, from the top bits of `random`, which then shift out. */
static inline uint32_t draw(uint64_t *random, uint32_t count) {
    unsigned __int128 product = (unsigned __int128)*random * count;
    *random = (uint64_t)product;
    return product >> 64;
}

/* Any neighbour of a vertex, or UINT32_MAX if it has none or is a dummy. */
static inline uint32_t draw_neighbour(const edit_graph *owner, uint32_t vertex, uint64_t *random) {
    if (vertex >= owner->vertex_count) return UINT32_MAX;
    uint32_t first = owner->vertices[vertex].first, end = owner->vertices[vertex + 1].first;
    return first < end ? owner->half_edges[first + draw(random, end - first)].to : UINT32_MAX;
}

/* Most exchanges in a sparse graph only lose edges. So seven times in eight, a row goes next to the
 * column of one of its neighbours, which keeps the edge between them. */
static inline uint32_t propose_column(const annealing *self, uint32_t row, uint64_t *random) {
    const edit_pair *pair = self->pair;
    uint32_t neighbour = draw(random, 8) ? draw_neighbour(&pair->rows, row, random) : UINT32_MAX;
    uint32_t image = neighbour < pair->size ? self->column_of[neighbour] : UINT32_MAX;
    uint32_t column = draw_neighbour(&pair->columns, image, random);
    return column < pair->size ? column : draw(random, pair->size);
}

/* A move reads its rows' edges, so dense graphs get fewer. */
static uint64_t move_count(const edit_graph *rows) {
    enum { MOST_MOVES_A_ROW = 400, MOST_EDGES_READ = 1 << 26 };
    uint64_t count = rows->vertex_count, degree = 1 + rows->half_edge_count / MAX(count, 1);
    return MIN(count * MIN(8 * count, MOST_MOVES_A_ROW), MOST_EDGES_READ / degree);
}

bool local_search(const edit_pair *pair, edit_bounds *bounds, arena *memory, failure *why) {
    annealing self = {pair};
    ARENA_LAY_OUT(memory, lay_out(&self, memory), why);
    fill_tables(&self);
    int64_t cost = start_from(&self, bounds->mapping);
    if (cost > pair->ceiling) { /* relabeling is so dear that keeping nothing is better */
        for (uint32_t r = 0; r < pair->size; r++)
            bounds->mapping[r] = (r + pair->columns.vertex_count) % pair->size;
        cost = start_from(&self, bounds->mapping);
    }
    bounds->upper = (int32_t)cost;

    uint64_t seed = 0, moves = move_count(&pair->rows);
    for (uint64_t left = moves; left && bounds->upper > bounds->lower; left--) {
        if (left % 4096 == 0 && !context_continue(memory->context, why)) return false;
        uint64_t random = random_next(&seed);
        uint32_t a = draw(&random, pair->rows.vertex_count);
        uint32_t b = self.row_of[propose_column(&self, a, &random)];
        if (a == b) continue;
        int32_t loss = saving_of_rows(&self, a, b);
        exchange(&self, a, b);
        loss -= saving_of_rows(&self, a, b);
        /* Metropolis's rule: a loss of k temperatures is taken with a chance of about 2^-k. The
         * temperature falls from a half of an edge's cost to a quarter. */
        int64_t halvings = __builtin_clzll(random | 1);
        if (loss * (int64_t)(4 * moves) > halvings * pair->costs.edge * (int64_t)(left + moves)) {
            exchange(&self, a, b);
        } else if ((cost += loss) < bounds->upper) {
            bounds->upper = (int32_t)cost;
            memcpy(bounds->mapping, self.column_of, pair->size * sizeof *bounds->mapping);
        }
    }
    return true;
}
