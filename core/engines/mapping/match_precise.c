/* Matching in doubles, straight from the tables: for graphs with very many labels, and for pairs
 * whose distance is too small, beside their vectors, to be found in floats. */
#include <math.h>

#include "core/assign/refine.h"
#include "core/engines/mapping/model.h"

#define NONE UINT32_MAX

/* What is left of a pair once equal vertices are paired off. */
typedef struct {
    const point_set *rows, *columns;
    const mapping_cost *cost;
    real_assignment problem;
    uint32_t *demands, *row_points; /* by row; the dummies' point is rows->table.count */
    uint32_t *column_points, *column_vertices, *owners; /* by column */
    uint32_t *twins; /* by vertex of the columns: its equal, or NONE */
    double *costs;   /* room for a row, and its spare */
} remainder_of_pair;

static void add_row(remainder_of_pair *self, uint32_t point, uint32_t demand) {
    if (demand == 0) return;
    self->row_points[self->problem.row_count] = point;
    self->demands[self->problem.row_count++] = demand;
}

/* The cost is a metric, so some optimum pairs equal vertices with each other. */
static void pair_off(remainder_of_pair *self) {
    const point_set *rows = self->rows, *columns = self->columns;
    memset(self->twins, 0xff, columns->histogram.vertex_count * sizeof *self->twins);
    add_row(self, rows->table.count,
            columns->histogram.vertex_count - rows->histogram.vertex_count);
    for (uint32_t point = 0; point < rows->table.count; point++) {
        uint32_t copies = rows->points[point].copies;
        const distinct_point *twin = columns->points, *end = twin + columns->table.count;
        while (twin < end && twin->key != rows->points[point].key) twin++;
        for (uint32_t i = 0; twin < end && i < twin->copies && copies > 0; i++, copies--)
            self->twins[twin->first + i] = point;
        add_row(self, point, copies);
    }
    for (uint32_t point = 0; point < columns->table.count; point++) {
        distinct_point each = columns->points[point];
        for (uint32_t v = each.first; v < each.first + each.copies; v++) {
            if (self->twins[v] != NONE) continue;
            self->column_points[self->problem.column_count] = point;
            self->column_vertices[self->problem.column_count++] = v;
        }
    }
}

static double gap_term(uint32_t norm, double gap) { return norm == 1 ? fabs(gap) : gap * gap; }

/* Adds the term between `count` and each point of the columns on one of their axes. */
static void add_axis(const remainder_of_pair *self, uint32_t axis, double count, double weight,
                     double *sums, double *values) {
    const point_table *table = &self->columns->table;
    if (table->sparse && count == 0) {
        uint32_t end = narrow_integer(table->starts, axis + 1);
        for (uint32_t at = narrow_integer(table->starts, axis); at < end; at++)
            sums[narrow_integer(table->owners, at)] +=
                gap_term(self->cost->norm, narrow_at(table->values, at) * weight);
        return;
    }
    point_table_read(table, axis, values);
    for (uint32_t point = 0; point < table->count; point++)
        sums[point] += gap_term(self->cost->norm, (values[point] - count) * weight);
}

/* The costs between one point of the rows and every point of the columns. */
static void point_costs(const remainder_of_pair *self, uint32_t point, double *sums,
                        double *values) {
    const point_set *rows = self->rows, *columns = self->columns;
    const label_histogram *a = &rows->histogram, *b = &columns->histogram;
    uint32_t labels = self->cost->first_label_axis, count = columns->table.count;
    double unshared = 0;
    memset(sums, 0, count * sizeof *sums);
    for (uint32_t i = 0, j = 0; i < a->label_count || j < b->label_count;) {
        int order = label_histogram_order(a, i, b, j);
        double own = order <= 0 ? point_coordinate(&rows->table, labels + i, point) : 0;
        if (order < 0)
            unshared += gap_term(self->cost->norm, own * rows->axes[labels + i].weight);
        else
            add_axis(self, labels + j, own, columns->axes[labels + j].weight, sums, values);
        i += order <= 0;
        j += order >= 0;
    }
    for (uint32_t other = 0; other < count; other++) sums[other] += unshared;
    self->cost->finish_costs(&(set_pair){rows, columns}, point, sums, values);
}

static void row_costs(const void *closure, uint32_t row, double *costs, double *spare) {
    const remainder_of_pair *self = closure;
    const double *by_point = self->columns->dummy_costs;
    if (self->row_points[row] < self->rows->table.count) {
        point_costs(self, self->row_points[row], spare, spare + self->columns->table.count);
        by_point = spare;
    }
    for (uint32_t j = 0; j < self->problem.column_count; j++)
        costs[j] = by_point[self->column_points[j]];
}

static bool report(const remainder_of_pair *self, uint32_t *points, double *costs,
                   work_context *context, failure *why) {
    const real_assignment *problem = &self->problem;
    for (uint32_t v = 0; v < self->columns->histogram.vertex_count; v++) {
        points[v] = self->twins[v];
        costs[v] = 0;
    }
    for (uint32_t row = 0; row < problem->row_count; row++) {
        if (!context_continue(context, why)) return false;
        row_costs(self, row, self->costs, self->costs + problem->column_count);
        for (uint32_t j = 0; j < problem->column_count; j++) {
            if (self->owners[j] != row) continue;
            points[self->column_vertices[j]] = self->row_points[row];
            costs[self->column_vertices[j]] = self->costs[j];
        }
    }
    return true;
}

bool set_pair_match_precisely(const point_space *space, const set_pair *pair, uint32_t *points,
                              double *costs, arena *memory, failure *why) {
    const point_set *rows = pair->rows, *columns = pair->columns;
    size_t vertices = columns->histogram.vertex_count, spare = 2 * (size_t)columns->table.count;

    /* The arena borrows, and nothing may be claimed while it holds a claim. */
    size_t size = 6 * vertices * sizeof(uint32_t) + (vertices + spare) * sizeof(double);
    growing_claim claim = {memory->context};
    if (size >= MEBIBYTE) arena_free(memory);
    if (!claim_cover(&claim, size, why)) return false;
    remainder_of_pair self = {
        rows,
        columns,
        space->cost,
        .problem = {.smooth = !space->cost->integral, .costs = row_costs, .closure = &self, spare},
        .demands = ALLOCATE(uint32_t, 6 * vertices),
        .costs = ALLOCATE(double, vertices + spare),
    };
    bool ok = (self.demands && self.costs) || failure_no_memory(why);
    if (ok) {
        self.problem.demands = self.demands;
        self.row_points = self.demands + vertices;
        self.column_points = self.demands + 2 * vertices;
        self.column_vertices = self.demands + 3 * vertices;
        self.owners = self.demands + 4 * vertices;
        self.twins = self.demands + 5 * vertices;
        /* By the triangle inequality, no cost is above that of going by way of a dummy. */
        self.problem.ceiling = rows->dummy_radius + columns->dummy_radius;
        pair_off(&self);
        *pair->distance = 0;
        ok = self.problem.column_count == 0 ||
             assign_refine(&self.problem, memory, pair->distance, self.owners, why);
    }
    ok = ok && (!points || report(&self, points, costs, memory->context, why));
    free(self.demands);
    free(self.costs);
    claim_release(&claim);
    return ok;
}
