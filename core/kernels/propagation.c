/* The propagation kernel (Neumann et al., 2016). Each vertex holds a distribution over the labels,
 * and its measurements. At each level these become the weighted mean of its neighbours', and
 * vertices match if both fall in the same bins.
 *
 * A distribution's bin comes from its dot product with random Cauchy numbers, one a label, so that
 * distributions that are close in total variation tend to share it (Datar et al., 2004). Means and
 * dot products commute. So each level's dot product is taken first and then propagated, and no
 * vertex holds a number for every label. */
#include <math.h>

#include "core/base/claim.h"
#include "core/engines/histogram/operations.h"
#include "core/graph/refinement.h"

#define WIDTH_RANGE .type = TYPE_NUMBER, .minimum = 1e-9, .maximum = GRAPH_MAX_NUMBER

static const parameter WIDTH = {
    .name = "width",
    .summary = "The width of the bins for distributions of labels.",
    WIDTH_RANGE,
    .default_value = 0.01,
    .fine_grid = NUMBER_LIST(0.01, 1),
};

static const parameter MEASUREMENT_WIDTH = {
    .name = "measurement_width",
    .summary = "The width of the bins for measurements, in their own unit.",
    WIDTH_RANGE,
    .default_value = 4,
    .fine_grid = NUMBER_LIST(0.25, 1, 4, 16, 64),
    .coarse_grid = NUMBER_LIST(1, 4, 16),
    .graph_part = GRAPH_HAS_MEASUREMENTS,
};

static const parameter SEED = {
    .name = "seed",
    .summary = "Picks the random bins.",
    .type = TYPE_INTEGER,
    .maximum = INFINITY,
};

/* Between 0 and 1, and neither. */
static double draw_uniform(uint64_t *state) {
    return ((double)(random_next(state) >> 12) + 0.5) * 0x1p-52;
}

/* The slope of a random point in a half disc. This needs no tan(), whose last bit varies. */
static double draw_cauchy(uint64_t *state) {
    for (;;) {
        double x = draw_uniform(state), y = 2 * draw_uniform(state) - 1;
        if (x * x + y * y < 1) return y / x;
    }
}

typedef struct {
    histogram_writer *writer;
    uint64_t seed;
    uint32_t levels;

    /* A column has a number for each vertex. There is one for each level's dot product, and then
     * one for each measurement. */
    size_t column_count;
    double *columns, *next, *terms;
    double *shares; /* by half-edge: its part in its vertex's mean */
    bool *is_sink;  /* by vertex: no weight leaves it, so it keeps what it has */
    uint64_t *keys; /* by vertex */
} propagation;

static double *column_at(const propagation *self, size_t column) {
    return self->columns + column * self->writer->source->vertex_count;
}

/* A sum with the same bits in any order. Each term is first rounded to a grid so coarse that every
 * partial sum is exact (Demmel and Nguyen, 2013). */
static double unordered_sum(const double *terms, uint32_t count) {
    double largest = 0, sum = 0;
    for (uint32_t i = 0; i < count; i++) largest = MAX(largest, fabs(terms[i]));
    double grid = 4 * largest * count;
    for (uint32_t i = 0; i < count; i++) sum += (grid + terms[i]) - grid;
    return sum;
}

static void find_shares(const propagation *self) {
    const adjacency *source = self->writer->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint32_t first = source->first[v], degree = adjacency_degree(source, v);
        double *shares = self->shares + first;
        for (uint32_t i = 0; i < degree; i++)
            self->terms[i] = fabs(shares[i] = adjacency_weight(source, first + i, false));
        double total = unordered_sum(self->terms, degree);
        self->is_sink[v] = total == 0;
        for (uint32_t i = 0; total != 0 && i < degree; i++) shares[i] /= total;
    }
}

/* If all labels are the same, so are all distributions. So as in the paper, a vertex that has
 * neither a label nor measurements takes its degree as its label. */
static uint64_t first_label(const adjacency *source, uint32_t v) {
    bool bare = !*source->labels[source->label_of[v]].text && !source->measurement_count;
    return code_with_edge_types(source, v) + (bare ? adjacency_degree(source, v) : 0);
}

static void fill_columns(const propagation *self) {
    const adjacency *source = self->writer->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint64_t state = hash_mix(first_label(source, v) ^ self->seed);
        for (uint32_t level = 0; level < self->levels; level++)
            column_at(self, level)[v] = draw_cauchy(&state);
        for (size_t i = 0; i < source->measurement_count; i++)
            column_at(self, self->levels + i)[v] =
                source->measurements[(size_t)v * source->measurement_count + i];
    }
}

static void propagate(const propagation *self, double *column) {
    const adjacency *source = self->writer->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint32_t first = source->first[v], degree = adjacency_degree(source, v);
        for (uint32_t i = 0; i < degree; i++)
            self->terms[i] = self->shares[first + i] * column[source->neighbours[first + i]];
        self->next[v] = self->is_sink[v] ? column[v] : unordered_sum(self->terms, degree);
    }
    memcpy(column, self->next, source->vertex_count * sizeof *column);
}

/* Adds each vertex's bin to its key. The bin of 0 adds nothing, so that a measurement of 0 is the
 * same as none. */
static void add_bins(const propagation *self, const double *column, double scale, uint64_t *state) {
    double offset = draw_uniform(state);
    uint64_t salt = random_next(state), of_zero = hash_mix(salt);
    for (uint32_t v = 0; v < self->writer->source->vertex_count; v++) {
        double bin = floor(column[v] * scale + offset);
        uint64_t bits;
        memcpy(&bits, &bin, sizeof bits);
        self->keys[v] += hash_mix(salt + bits) - of_zero;
    }
}

static bool count_level(const propagation *self, uint32_t level, failure *why) {
    histogram_writer *writer = self->writer;
    uint32_t vertices = writer->source->vertex_count;
    uint64_t state = hash_mix(self->seed + level), salt = random_next(&state);
    for (uint32_t v = 0; v < vertices; v++) self->keys[v] = salt;
    add_bins(self, column_at(self, level), 1 / spec_number(writer->spec, &WIDTH), &state);
    double width = spec_number(writer->spec, &MEASUREMENT_WIDTH);
    for (size_t column = self->levels; column < self->column_count; column++)
        add_bins(self, column_at(self, column), draw_cauchy(&state) / width, &state);
    counter_start(&writer->level, vertices);
    for (uint32_t v = 0; v < vertices; v++)
        histogram_add(writer,
                      (occurrence){.key = hash_mix(self->keys[v]), .count = 1, .vertex = v});
    return histogram_end_level(writer, why);
}

static bool count_levels(const propagation *self, failure *why) {
    find_shares(self);
    fill_columns(self);
    for (uint32_t level = 0; level < self->levels; level++) {
        for (size_t column = level; level && column < self->column_count; column++) {
            if (!context_continue(self->writer->context, why)) return false;
            propagate(self, column_at(self, column));
        }
        if (!count_level(self, level, why)) return false;
    }
    return true;
}

static bool count_bins(histogram_writer *writer, failure *why) {
    const adjacency *source = writer->source;
    size_t vertices = source->vertex_count, levels = spec_levels(writer->spec);
    propagation self = {writer, hash_mix(spec_integer(writer->spec, &SEED) + 1), levels,
                        levels + source->measurement_count};
    size_t numbers = (self.column_count + 2) * vertices + source->first[vertices];
    growing_claim claim = {writer->context};
    if (!claim_grow(&claim, (numbers + 2 * vertices) * sizeof(double), why)) return false;
    self.columns = ALLOCATE(double, numbers);
    self.is_sink = ALLOCATE(bool, vertices);
    self.keys = ALLOCATE(uint64_t, vertices);
    bool counted = (self.columns && self.is_sink && self.keys) || failure_no_memory(why);
    if (counted) {
        self.next = column_at(&self, self.column_count);
        self.terms = self.next + vertices;
        self.shares = self.terms + vertices;
        counted = count_levels(&self, why);
    }
    free(self.columns);
    free(self.is_sink);
    free(self.keys);
    claim_release(&claim);
    return counted;
}

const kernel KERNEL_PROPAGATION = {
    .name = "propagation",
    .summary = "Propagation: counts pairs of vertices with near labels and measurements as they "
               "diffuse",
    .features_name = "propagated-1",
    .parameters = {&PARAMETER_H, &WIDTH, &MEASUREMENT_WIDTH, &SEED, HISTOGRAM_PARAMETERS,
                   &PARAMETER_EDGE_WEIGHTS, &PARAMETER_NODE_ATTRIBUTES},
    HISTOGRAM_KERNEL(count_bins, SIMILARITY_DOT_PRODUCT),
};
