/* Fits a scaler. Each graph adds one subtotal to a sum, so two graphs give the same in either
 * order. */
#include <float.h>
#include <math.h>

#include "core/engines/mapping/scaler_fit.h"

typedef struct {
    const graph_list *list;
    size_t count;
    numbers_reader *read;
} sample;

static graph_numbers graph_at(const sample *graphs, size_t position) {
    return graphs->read(graph_list_features(graphs->list, position));
}

/* The geometric mean of the weights' sizes, other than 0. Under the arithmetic mean, one huge
 * weight would make all the others vanish. */
static bool fit_weight_unit(const sample *graphs, double *unit, work_context *context,
                            failure *why) {
    double logarithms = 0, count = 0;
    for (size_t g = 0; g < graphs->count; g++) {
        if (!context_continue(context, why)) return false;
        graph_numbers each = graph_at(graphs, g);
        double subtotal = 0;
        count += each.half_edges;
        for (uint32_t e = 0; each.weights && e < each.half_edges; e++) {
            if (each.weights[e] == 0)
                count--;
            else
                subtotal += log(fabs(each.weights[e]));
        }
        logarithms += subtotal;
    }
    *unit = count ? MAX(exp(logarithms / count), DBL_MIN) : 1;
    return true;
}

/* Sums are of each value's position in the column's range, from 0 to 1. That keeps tiny values'
 * squares from vanishing, and a large offset from taking up the digits. */
typedef struct {
    double count, least, greatest, positions, squares;
} column_sums;

typedef enum { FIND_RANGE, SUM_POSITIONS, SUM_SQUARES, PASS_COUNT } fit_pass;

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

static bool fit_columns(const sample *graphs, column_sums *sums, column_moments *moments,
                        uint32_t columns, work_context *context, failure *why) {
    for (uint32_t i = 0; i < columns; i++) sums[i] = (column_sums){0, INFINITY, -INFINITY};
    for (fit_pass pass = FIND_RANGE; columns && pass < PASS_COUNT; pass++) {
        for (size_t g = 0; g < graphs->count; g++) {
            if (!context_continue(context, why)) return false;
            graph_numbers each = graph_at(graphs, g);
            for (uint32_t i = 0; i < each.measurement_count; i++)
                add_column(&each, i, pass, &sums[i]);
        }
    }
    for (uint32_t i = 0; i < columns; i++) moments[i] = moments_of(&sums[i]);
    return true;
}

const scaler *scaler_fit(const graph_list *list, numbers_reader *read, work_context *context,
                         failure *why) {
    const sample *graphs = &(sample){list, list->count, read};
    uint32_t columns = 0;
    for (size_t g = 0; g < graphs->count; g++)
        columns = MAX(columns, graph_at(graphs, g).measurement_count);
    column_sums *sums = ALLOCATE(column_sums, columns);
    column_moments *moments = ALLOCATE(column_moments, columns);
    const scaler *fitted = NULL;
    double weight_unit;
    if (((sums && moments) || failure_no_memory(why)) &&
        fit_weight_unit(graphs, &weight_unit, context, why) &&
        fit_columns(graphs, sums, moments, columns, context, why) &&
        !(fitted = scaler_new(weight_unit, moments, columns)))
        failure_no_memory(why);
    free(sums);
    free(moments);
    return fitted;
}
