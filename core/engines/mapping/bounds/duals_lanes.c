/* A lane for each of the other graph's distinct points, which are the columns. A cost is the root
 * of |x|² + |y|² - 2 x·y, so it takes a step only for each coordinate of the row that is not 0. */
#include <math.h>

#include "core/engines/mapping/bounds/duals.h"
#include "core/simd/lanes.h"

enum { CHUNK = 4 }; /* vectors that stay in registers while a row's terms are added */

#define EACH_VECTOR(v, self) for (size_t v = 0; (v) < (self)->width; (v)++)
#define EACH_IN_CHUNK(v) _Pragma("GCC unroll 4") for (size_t v = 0; (v) < CHUNK; (v)++)

/* Below this, no product of two coordinates or of one and a sum overflows a float. */
static const double GREATEST_SQUARE = 1e24;

/* The dual of a lane that holds no column, which is therefore never a row's least. */
static const float UNUSED = 1e30F;

typedef struct {
    label_histogram histogram;
    point_table table;
    int64_t extra;  /* how many more vertices it has than the query */
    uint32_t count; /* its points, and then one for all its dummies if it needs any */
    size_t width;   /* vectors in each array, a multiple of CHUNK */

    double *values; /* scratch for one axis */
    float_lanes *copies, *squares;

    /* -2 times the coordinates: on each of the query's labels, then scratch for any other. */
    float_lanes *axes;

    float_lanes *dummy_products; /* -2 times the product with a dummy */
    float_lanes *duals, *reduced, *least_reduced;
} dual_columns;

static void lay_out(dual_columns *self, uint32_t query_labels, arena *memory) {
    self->values = ARENA_TAKE(memory, double, (self->width * LANES));
    float_lanes **arrays[] = {&self->copies, &self->squares, &self->dummy_products,
                              &self->duals,  &self->reduced, &self->least_reduced};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = ARENA_TAKE(memory, float_lanes, self->width);
    self->axes = ARENA_TAKE(memory, float_lanes, (query_labels + 1) * self->width);
}

static void start_columns(dual_columns *self) {
    EACH_VECTOR(v, self) {
        self->copies[v] = self->squares[v] = self->dummy_products[v] = self->duals[v] =
            (float_lanes){0};
        self->least_reduced[v] = lanes_of_float(UNUSED);
    }
    memset(self->values, 0, self->width * LANES * sizeof *self->values);
    float *copies = (float *)self->copies;
    for (uint32_t i = 0; i < self->table.count; i++)
        copies[i] = (float)point_copies(&self->table, i);
    if (self->extra < 0) copies[self->table.count] = (float)-self->extra;
}

/* Takes in the axis that is in `values`. Returns the gap between the two graphs' sums on it, having
 * added that many times the coordinates to the duals. */
static double add_axis(dual_columns *self, const label_moments *label, uint32_t level,
                       double query_sum, float_lanes *axis) {
    double weight = 1 / label->deviation[level];
    float mean = (float)(label->mean[level] * weight), *coordinates = (float *)axis;
    for (size_t i = 0; i < self->width * LANES; i++)
        coordinates[i] = (float)(self->values[i] * weight);
    if (self->extra < 0) coordinates[self->table.count] = mean;
    float_lanes sums = {0};
    EACH_VECTOR(v, self) sums += self->copies[v] * axis[v];
    float shift = (float)(lanes_sum(sums) - query_sum - (double)MAX(self->extra, 0) * mean);
    EACH_VECTOR(v, self) {
        self->squares[v] += axis[v] * axis[v];
        self->duals[v] += shift * axis[v];
        axis[v] *= -2;
        self->dummy_products[v] += mean * axis[v];
    }
    return shift;
}

/* Returns the length of the gap between the two graphs' sums. */
static double add_axes(dual_columns *self, const dual_rows *query) {
    const label_histogram *ours = &query->histogram, *theirs = &self->histogram;
    double squared_shift = 0;
    for (uint32_t i = 0, j = 0; i < ours->label_count || j < theirs->label_count;) {
        int order = label_histogram_order(ours, i, theirs, j);
        uint64_t code = order <= 0 ? ours->codes[i] : theirs->codes[j];
        if (order >= 0)
            point_table_read(&self->table, j, self->values);
        else
            memset(self->values, 0, self->table.count * sizeof *self->values);
        double shift = add_axis(self, standardizer_find(query->space.standardizer, code),
                                query->space.level, order <= 0 ? query->sums[i] : 0,
                                self->axes + (order <= 0 ? i : ours->label_count) * self->width);
        squared_shift += shift * shift;
        i += order <= 0;
        j += order >= 0;
    }
    return sqrt(squared_shift);
}

LANES_INLINE float_lanes at_least_zero(float_lanes x) {
    return (float_lanes)((lanes)x & (lanes)(x > 0));
}

/* Subtracts a row's least from its costs, and returns it. `products` is NULL but for a dummy, which
 * has those in place of terms. The reduced costs are not negative, so they compare as integers. */
LANES_INLINE float reduce_row(const dual_columns *self, float square, const dual_term *terms,
                              uint32_t term_count, const float_lanes *products) {
    size_t width = self->width;
    const float_lanes *squares = self->squares, *axes = self->axes, *duals = self->duals;
    float_lanes *reduced = self->reduced, *least_reduced = self->least_reduced;
    lanes least = (lanes)lanes_of_float(UNUSED);
    for (size_t first = 0; first < width; first += CHUNK) {
        float_lanes sums[CHUNK];
        EACH_IN_CHUNK(v) sums[v] = squares[first + v] + square;
        if (products) EACH_IN_CHUNK(v) sums[v] += products[first + v];
        for (const dual_term *term = terms; term < terms + term_count; term++) {
            const float_lanes *axis = axes + term->label * width + first;
            float_lanes value = lanes_of_float(term->value);
            EACH_IN_CHUNK(v) sums[v] = lanes_add_product(sums[v], value, axis[v]);
        }
        EACH_IN_CHUNK(v) {
            float_lanes cost = lanes_sqrt(at_least_zero(sums[v])) + duals[first + v];
            reduced[first + v] = cost;
            least = lanes_min(least, (lanes)cost);
        }
    }
    float_lanes taken = (float_lanes)lanes_least(least);
    for (size_t v = 0; v < width; v++)
        least_reduced[v] =
            (float_lanes)lanes_min((lanes)least_reduced[v], (lanes)(reduced[v] - taken));
    return taken[0];
}

/* All that can be subtracted from the rows and the columns. The squares are lessened by `shrink`.
 */
static double reduce(const dual_columns *self, const dual_rows *query, float dummy_square,
                     float shrink) {
    double total = 0;
    if (self->extra > 0)
        total = (double)self->extra *
                reduce_row(self, dummy_square * shrink, query->terms, 0, self->dummy_products);
    const dual_term *terms = query->terms;
    for (const dual_row *row = query->rows; row < query->rows + query->count; row++) {
        total += (double)row->copies *
                 reduce_row(self, row->square * shrink, terms, row->term_count, NULL);
        terms += row->term_count;
    }
    const float *copies = (float *)self->copies, *duals = (float *)self->duals,
                *least_reduced = (float *)self->least_reduced;
    for (uint32_t i = 0; i < self->count; i++)
        total += copies[i] * ((double)least_reduced[i] - duals[i]);
    return total;
}

/* Two things keep rounding from raising the bound. Over L labels, a squared cost is off by under
 * (3L + 16) · 2^-24 of |x|² + |y|², and more than that is taken off those squares. With no point
 * longer than R, the root and the two steps after it add under 10 · 2^-24 · R to a cost, and more
 * than that is taken off for each vertex, with a little for underflow. */
static double bound_columns(dual_columns *self, const dual_rows *query) {
    start_columns(self);
    double shift = add_axes(self, query);
    float dummy_square = (float)standardizer_absent(query->space.standardizer,
                                                    &(label_histogram){0}, query->space.level);
    float *squares = (float *)self->squares, *duals = (float *)self->duals;
    if (self->extra < 0) squares[self->table.count] = dummy_square;
    double greatest = MAX(query->greatest_square, dummy_square);
    for (uint32_t i = 0; i < self->count; i++) greatest = MAX(greatest, squares[i]);
    if (!(greatest < GREATEST_SQUARE) || !isfinite(shift)) return 0;

    uint32_t labels = query->histogram.label_count + self->histogram.label_count;
    float radius = (float)sqrt(greatest), shrink = 1 - 0x1p-22F * (float)(labels + 8);
    float per_shift = (float)(1 / (shift + 1e-15));
    EACH_VECTOR(v, self) {
        self->squares[v] *= shrink;
        self->duals[v] = at_least_zero(radius - self->duals[v] * per_shift);
    }
    for (size_t i = self->count; i < self->width * LANES; i++) duals[i] = UNUSED;
    double vertices = MAX(query->histogram.vertex_count, self->histogram.vertex_count);
    double bound = reduce(self, query, dummy_square, shrink) - vertices * (1e-6 * radius + 1e-17);
    return MAX(bound, 0);
}

bool LANES_NAME(duals_bound)(const dual_rows *query, span features, double *bound, arena *memory,
                             failure *why) {
    dual_columns self = {
        label_histogram_of(features),
        point_table_of(features, query->space.level - query->space.cost->first_table_level)};
    self.extra = (int64_t)self.histogram.vertex_count - query->histogram.vertex_count;
    self.count = self.table.count + (self.extra < 0);
    self.width = CHUNK * howmany((size_t)self.count, (size_t)CHUNK * LANES);
    ARENA_LAY_OUT(memory, lay_out(&self, query->histogram.label_count, memory), why);
    *bound = bound_columns(&self, query);
    return true;
}
