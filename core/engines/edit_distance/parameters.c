#include "core/engines/edit_distance/parameters.h"

#include <float.h>
#include <math.h>

#define COST_PARAMETER                                                                             \
    .type = TYPE_NUMBER, .effect = AFFECTS_DISTANCES, .default_value = 1, .maximum = 100,          \
    .decimals = 3

const parameter PARAMETER_VERTEX_COST = {
    .name = "vertex_cost",
    .summary = "The cost of inserting or deleting a vertex that has no edges.",
    .minimum = 0.001,
    COST_PARAMETER,
};

const parameter PARAMETER_VERTEX_LABEL_COST = {
    .name = "vertex_label_cost",
    .summary = "The cost of changing a vertex's label.",
    COST_PARAMETER,
};

const parameter PARAMETER_EDGE_COST = {
    .name = "edge_cost",
    .summary = "The cost of inserting or deleting an edge.",
    .minimum = 0.001,
    COST_PARAMETER,
};

const parameter PARAMETER_EDGE_LABEL_COST = {
    .name = "edge_label_cost",
    .summary = "The cost of changing an edge's label or direction.",
    COST_PARAMETER,
};

/* What is fitted is the graphs' mean number of vertices and edges. Unrelated molecules are about
 * half that many edits apart, and so get a value near e^-2. */
static double share_of_size(const kernel_spec *spec) {
    return (spec_number(spec, &PARAMETER_VERTEX_COST) + spec_number(spec, &PARAMETER_EDGE_COST)) /
           8;
}

const parameter PARAMETER_EDIT_SIGMA = {
    .name = "sigma",
    .summary = "The distance over which the value falls by a factor of e: a number, or \"auto\".",
    .type = TYPE_SCALE,
    .effect = AFFECTS_VALUE,
    .fitted_factor = share_of_size,
    .fine_grid = NUMBER_LIST(0.25, 0.5, 1, 2, 4),
    .coarse_grid = NUMBER_LIST(0.5, 1),
};

static int32_t thousandths(const kernel_spec *spec, const parameter *cost) {
    return (int32_t)lround(1000 * spec_number(spec, cost));
}

static int32_t common_divisor(int32_t a, int32_t b) { return b ? common_divisor(b, a % b) : a; }

edit_model edit_model_of(const kernel_spec *spec) {
    int32_t vertex = thousandths(spec, &PARAMETER_VERTEX_COST);
    int32_t vertex_label = thousandths(spec, &PARAMETER_VERTEX_LABEL_COST);
    int32_t edge = thousandths(spec, &PARAMETER_EDGE_COST);
    int32_t edge_label = MIN(thousandths(spec, &PARAMETER_EDGE_LABEL_COST), 2 * edge);
    int32_t unit =
        common_divisor(common_divisor(vertex, vertex_label), common_divisor(edge, edge_label));
    return (edit_model){{vertex / unit, vertex_label / unit, edge / unit, edge_label / unit},
                        unit,
                        spec_value(spec, &PARAMETER_EDIT_SIGMA)->scale[0]};
}

double edit_distance(const edit_model *self, int32_t units) {
    return (double)units * self->thousandths_a_unit / 1000;
}

double edit_value(const edit_model *self, double distance) {
    double value = exp(-distance / self->sigma);
    return value < DBL_MIN ? 0 : value; /* LIBSVM and others refuse to read subnormal numbers */
}

pair_score edit_score(const edit_model *self, int32_t units) {
    double distance = edit_distance(self, units);
    return (pair_score){edit_value(self, distance), distance};
}

/* Both halves compare the very numbers that edit_score gives, so that rounding loses no hit. */
int32_t edit_limit(const edit_model *self, const pair_score *cutoff) {
    if (!cutoff) return MOST_EDIT_UNITS;
    double nearest = rint(cutoff->distance * 1000 / self->thousandths_a_unit);
    int32_t high = (int32_t)MAX(MIN(nearest, MOST_EDIT_UNITS), -1), low = -1;
    high -= high >= 0 && edit_distance(self, high) > cutoff->distance;
    if (cutoff->value <= 0) return high;
    while (low < high) {
        int32_t middle = high - (high - low) / 2;
        if (edit_score(self, middle).value >= cutoff->value)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

bool edit_check_size(int64_t units, failure *why) {
    return units < MOST_EDIT_UNITS ||
           failure_set(why, FAILURE_LIMIT, "edit_cost_limit",
                       "These graphs are too large for costs so finely divided: inserting them "
                       "costs over %d times the costs' common divisor. Round the costs.",
                       MOST_EDIT_UNITS);
}
