/* Fits a scaler. Each graph adds one subtotal to a sum, so two graphs give the same in either
 * order. */
#include <float.h>
#include <math.h>

#include "core/engines/mapping/scaler_fit.h"

/* Sums are of each value's position in the column's range, from 0 to 1. That keeps tiny values'
 * squares from vanishing, and a large offset from taking up the digits. */
typedef struct {
    double count, least, greatest, positions, squares;
} column_sums;

typedef enum { FIND_RANGE, SUM_POSITIONS, SUM_SQUARES, PASS_COUNT } fit_pass;

typedef struct {
    numbers_reader *read;
    double logarithms, weight_count;
    uint32_t column_count;
    column_sums *sums;
    fit_pass pass;
} fitting;

/* Counts the columns, and sums for the geometric mean of the weights' sizes, other than 0. Under
 * the arithmetic mean, one huge weight would make all the others vanish. */
static bool survey_graph(void *closure, size_t position, graph_entry entry, failure *why) {
    (void)position, (void)why;
    fitting *self = closure;
    graph_numbers each = self->read(entry.features);
    self->column_count = MAX(self->column_count, each.measurement_count);
    double subtotal = 0;
    self->weight_count += each.half_edges;
    for (uint32_t e = 0; each.weights && e < each.half_edges; e++) {
        if (each.weights[e] == 0)
            self->weight_count--;
        else
            subtotal += log(fabs(each.weights[e]));
    }
    self->logarithms += subtotal;
    return true;
}

static double weight_unit(const fitting *self) {
    return self->weight_count ? MAX(exp(self->logarithms / self->weight_count), DBL_MIN) : 1;
}

static void add_column(const graph_numbers *from, uint32_t column, fit_pass pass,
                       column_sums *sums) {
    double range = sums->greatest - sums->least, subtotal = 0;
    if (pass != FIND_RANGE && range == 0) return;
    double centre = pass == SUM_SQUARES ? sums->positions / sums->count : 0;
    for (size_t v = 0; v < from->measured_count; v++) {
        double value = from->measurements[v * from->vertex_stride + column * from->column_stride];
        if (pass == FIND_RANGE) {
            sums->least = MIN(sums->least, value);
            sums->greatest = MAX(sums->greatest, value);
            sums->count++;
        } else {
            double offset = (value - sums->least) / range - centre;
            subtotal += pass == SUM_SQUARES ? offset * offset : offset;
        }
    }
    *(pass == SUM_SQUARES ? &sums->squares : &sums->positions) += subtotal;
}

static column_moments moments_of(const column_sums *sums) {
    double range = sums->greatest - sums->least;
    if (range == 0) return (column_moments){sums->least, 1};
    return (column_moments){sums->least + range * (sums->positions / sums->count),
                            MAX(range * sqrt(sums->squares / sums->count), DBL_MIN)};
}

static bool add_graph(void *closure, size_t position, graph_entry entry, failure *why) {
    (void)position, (void)why;
    const fitting *self = closure;
    graph_numbers each = self->read(entry.features);
    for (uint32_t i = 0; i < each.measurement_count; i++)
        add_column(&each, i, self->pass, &self->sums[i]);
    return true;
}

static bool fit_columns(fitting *self, const graph_list *graphs, column_moments *moments,
                        work_context *context, failure *why) {
    uint32_t columns = self->column_count;
    for (uint32_t i = 0; i < columns; i++) self->sums[i] = (column_sums){0, INFINITY, -INFINITY};
    for (self->pass = FIND_RANGE; columns && self->pass < PASS_COUNT; self->pass++)
        if (!graph_list_each(graphs, add_graph, self, context, why)) return false;
    for (uint32_t i = 0; i < columns; i++) moments[i] = moments_of(&self->sums[i]);
    return true;
}

const scaler *scaler_fit(const graph_list *list, numbers_reader *read, work_context *context,
                         failure *why) {
    fitting self = {read};
    if (!graph_list_each(list, survey_graph, &self, context, why)) return NULL;
    self.sums = ALLOCATE(column_sums, self.column_count);
    column_moments *moments = ALLOCATE(column_moments, self.column_count);
    const scaler *fitted = NULL;
    if (((self.sums && moments) || failure_no_memory(why)) &&
        fit_columns(&self, list, moments, context, why) &&
        !(fitted = scaler_new(weight_unit(&self), moments, self.column_count)))
        failure_no_memory(why);
    free(self.sums);
    free(moments);
    return fitted;
}
