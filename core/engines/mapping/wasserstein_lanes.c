/* Costs come from correctly rounded operations, in an order that is the same for either graph as
 * the rows and on every instruction set. They are then rounded to integers, whose optimum is one
 * number. */
#include <string.h>

#include "core/engines/mapping/wasserstein.h"
#include "core/simd/lanes.h"

enum { ROWS_AT_ONCE = 8 };

/* One coordinate of every point, in both graphs. */
typedef struct {
    const float *rows;
    const float_lanes *columns;
} shared_dimension;

typedef struct {
    transport problem;
    shared_dimension *shared;
    size_t shared_count;

    /* By point: the sum of its squares on the axes that the other graph lacks. */
    float *row_squares, *column_squares;
} cloud_pair;

static void lay_out(cloud_pair *self, size_t dimensions, arena *memory) {
    transport_lay_out(&self->problem, memory);
    self->shared = ARENA_TAKE(memory, shared_dimension, dimensions);
    self->row_squares = ARENA_TAKE(memory, float, transport_padded(self->problem.row_count));
    self->column_squares = ARENA_TAKE(memory, float, transport_padded(self->problem.column_count));
}

LANES_INLINE const float *dimension(const point_cloud *cloud, size_t axis, size_t level) {
    return cloud->coordinates +
           (axis * cloud->level_count + level) * transport_padded(cloud->count);
}

LANES_INLINE void add_squares(const float *coordinates, size_t count, float *sums) {
    for (size_t v = 0; v < transport_padded(count) / LANES; v++)
        ((float_lanes *)sums)[v] =
            lanes_add_square(((float_lanes *)sums)[v], ((const float_lanes *)coordinates)[v]);
}

static void merge_axes(cloud_pair *self, const point_cloud *rows, const point_cloud *columns) {
    memset(self->row_squares, 0, transport_padded(rows->count) * sizeof(float));
    memset(self->column_squares, 0, transport_padded(columns->count) * sizeof(float));
    for (uint32_t i = 0, j = 0; i < rows->axes.label_count || j < columns->axes.label_count;) {
        int order = label_histogram_order(&rows->axes, i, &columns->axes, j);
        for (uint32_t level = 0; level < rows->level_count; level++) {
            if (order < 0)
                add_squares(dimension(rows, i, level), rows->count, self->row_squares);
            else if (order > 0)
                add_squares(dimension(columns, j, level), columns->count, self->column_squares);
            else
                self->shared[self->shared_count++] = (shared_dimension){
                    dimension(rows, i, level), (const float_lanes *)dimension(columns, j, level)};
        }
        i += order <= 0;
        j += order >= 0;
    }
}

/* Writes the costs of some rows as floats. Their bits are in the floats' order, so `inverse` keeps
 * the complement of the greatest. */
LANES_INLINE void measure_rows(const cloud_pair *self, size_t first, lanes *inverse) {
    size_t width = transport_padded(self->problem.column_count) / LANES;
    lanes *costs = (lanes *)self->problem.costs + first * width;
    for (size_t v = 0; v < width; v++) {
        float_lanes sums[ROWS_AT_ONCE];
        for (size_t i = 0; i < ROWS_AT_ONCE; i++)
            sums[i] = ((const float_lanes *)self->column_squares)[v] + self->row_squares[first + i];
        for (const shared_dimension *each = self->shared; each < self->shared + self->shared_count;
             each++)
            for (size_t i = 0; i < ROWS_AT_ONCE; i++)
                sums[i] = lanes_add_square(sums[i], each->columns[v] - each->rows[first + i]);
        for (size_t i = 0; i < ROWS_AT_ONCE; i++) {
            costs[i * width + v] = (lanes)lanes_sqrt(sums[i]);
            *inverse = lanes_min(*inverse, ~costs[i * width + v]);
        }
    }
}

bool LANES_NAME(wasserstein_distance)(const point_cloud *a, const point_cloud *b, arena *memory,
                                      double *distance, failure *why) {
    const point_cloud *rows = a->count <= b->count ? a : b, *columns = rows == a ? b : a;
    cloud_pair self = {{rows->count, columns->count}};
    ARENA_LAY_OUT(memory, lay_out(&self, (size_t)a->axes.label_count * a->level_count, memory),
                  why);
    merge_axes(&self, rows, columns);
    lanes inverse = lanes_of(UINT32_MAX);
    for (size_t first = 0; first < rows->count; first += ROWS_AT_ONCE) {
        if (columns->count > 128 && !context_continue(memory->context, why)) return false;
        measure_rows(&self, first, &inverse);
    }
    float greatest = ((float_lanes)~lanes_least(inverse))[0];
    *distance = 0;
    if (greatest == 0) return true;

    /* Two units are spare for rounding. The root of a float is large enough to divide by. */
    float scale = (float)(transport_max_cost(rows->count) - 2) / greatest;
    lanes *costs = (lanes *)self.problem.costs;
    for (size_t v = 0; v < rows->count * transport_padded(columns->count) / LANES; v++)
        costs[v] = lanes_from_float((float_lanes)costs[v] * scale + 0.5f);
    if (!LANES_NAME(transport_solve)(&self.problem, memory->context, why)) return false;
    *distance = self.problem.mean_cost / scale;
    return true;
}
