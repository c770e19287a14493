#include "core/query/embedding.h"

#include <math.h>

#include "core/base/hash.h"
#include "core/query/neighbours.h"

enum { LEAF_SIZE_A_LANDMARK = 64, UNINDEXED_LEAF_SIZE = 320 };
enum { ROUNDS = 400, REPULSIONS = 4, GRAPHS_BETWEEN_CHECKS = 4096 };

/* In the layout's own unit: the start's half-width, and the squared distances below which
 * neighbours hardly attract and beyond which other graphs hardly repel. */
static const double START_RADIUS = 16, ATTRACTION_FLOOR = 3, REPULSION_RANGE = 100;

/* An axis that correlates this well with the vertex count is more than half size. */
static const double SIZE_CORRELATION = 0.7;

typedef struct {
    double *points;
    size_t count, dimensions;
} layout;

/* The sum over the graphs of the product of two coordinates. */
static double inner_product(const layout *a, size_t a_axis, const layout *b, size_t b_axis) {
    double sum = 0;
    for (size_t i = 0; i < a->count; i++)
        sum += a->points[i * a->dimensions + a_axis] * b->points[i * b->dimensions + b_axis];
    return sum;
}

static void centre(const layout *self) {
    for (size_t axis = 0; axis < self->dimensions; axis++) {
        double sum = 0, *first = self->points + axis;
        for (size_t i = 0; i < self->count; i++) sum += first[i * self->dimensions];
        for (size_t i = 0; i < self->count; i++)
            first[i * self->dimensions] -= sum / (double)self->count;
    }
}

/* Of two centred coordinates. It is 0 if either is constant. */
static double correlation(const layout *a, size_t a_axis, const layout *b, size_t b_axis) {
    double lengths =
        sqrt(inner_product(a, a_axis, a, a_axis)) * sqrt(inner_product(b, b_axis, b, b_axis));
    return lengths ? inner_product(a, a_axis, b, b_axis) / lengths : 0;
}

/* Standardizes an axis of the scaling, and draws its outliers in. */
static void copy_axis(const layout *self, size_t axis, const layout *scaled, size_t source) {
    double deviation = sqrt(inner_product(scaled, source, scaled, source) / (double)self->count);
    for (size_t i = 0; deviation && i < self->count; i++)
        self->points[i * self->dimensions + axis] =
            START_RADIUS * tanh(scaled->points[i * scaled->dimensions + source] / deviation / 2);
}

/* The forces are local, so the layout keeps the broad shape of its start. That is the leading axes
 * of the scaling, among which one that mostly measures size comes last. */
static bool start_from(const layout *self, const layout *scaled, const double *explained,
                       const graph_list *graphs, failure *why) {
    layout sizes = {ALLOCATE(double, self->count), self->count, 1};
    if (!sizes.points) return failure_no_memory(why);
    for (size_t i = 0; i < self->count; i++)
        sizes.points[i] = graph_list_at(graphs, i).graph->vertex_count;
    centre(&sizes);
    size_t axis = 0;
    for (int of_size = 0; of_size < 2; of_size++)
        for (size_t source = 0; source < scaled->dimensions && axis < self->dimensions; source++)
            if (explained[source] &&
                (fabs(correlation(scaled, source, &sizes, 0)) > SIZE_CORRELATION) == of_size)
                copy_axis(self, axis++, scaled, source);
    free(sizes.points);
    return true;
}

/* A force is the share of the gap between two graphs by which each moves towards the other, given
 * the square of that gap. */
static double attraction(double square) {
    return square / ((1 + square) * (ATTRACTION_FLOOR + square));
}

static double repulsion(double square) {
    return -REPULSION_RANGE / ((1 + square) * (REPULSION_RANGE + square));
}

static inline void move_pair(const layout *self, size_t i, size_t j, double force(double),
                             double rate) {
    double *a = self->points + i * self->dimensions, *b = self->points + j * self->dimensions;
    double square = 0;
    for (size_t axis = 0; axis < self->dimensions; axis++)
        square += (b[axis] - a[axis]) * (b[axis] - a[axis]);
    double share = rate * force(square);
    for (size_t axis = 0; axis < self->dimensions; axis++) {
        double step = share * (b[axis] - a[axis]);
        a[axis] += step;
        b[axis] -= step;
    }
}

/* Stochastic descent, on one thread so that the order of the moves is fixed. The rank is drawn
 * twice over, which favours the nearest. */
static bool relax(const layout *self, neighbour_list *lists, work_context *context, failure *why) {
    uint64_t random = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double rate = 1 - (double)round / ROUNDS;
        for (size_t i = 0; i < self->count; i++) {
            if (i % GRAPHS_BETWEEN_CHECKS == 0 && !context_continue(context, why)) return false;
            size_t rank = random_below(&random, 1 + random_below(&random, NEIGHBOUR_COUNT));
            move_pair(self, i, lists[i][rank].position, attraction, rate);
            for (int n = 0; n < REPULSIONS; n++)
                move_pair(self, i, random_below(&random, self->count), repulsion, rate);
        }
    }
    return true;
}

/* Of each axis of the scaling, an axis of the layout explains the square of their correlation. */
static void measure_axes(const layout *self, const layout *scaled, const double *shares,
                         double *explained) {
    for (size_t axis = 0; axis < self->dimensions; axis++)
        for (size_t source = 0; source < scaled->dimensions; source++)
            explained[axis] += shares[source] * pow(correlation(self, axis, scaled, source), 2);
}

/* Where no index scores the pairs and bounds rule out few, a search pays for its whole leaf. */
static size_t leaf_size(const kernel_spec *spec, size_t landmark_count) {
    size_t size = LEAF_SIZE_A_LANDMARK * landmark_count;
    return operations_of(spec)->scores_by_index ? size : MIN(size, UNINDEXED_LEAF_SIZE);
}

bool embedding_of(const kernel_spec *spec, const graph_list *graphs, const graph_list *landmarks,
                  size_t dimensions, embedding *result, work_context *context, failure *why) {
    size_t count = graphs->count;
    if (count <= NEIGHBOUR_COUNT)
        return scaling_of(spec, graphs, landmarks, dimensions, result, context, why);
    *result = (embedding){0};
    embedding start;
    size_t bytes_each = sizeof(neighbour_list) + (dimensions + 1) * sizeof(double);
    if (!context_reserve(context, count * bytes_each, why) ||
        !scaling_of(spec, graphs, landmarks, MOST_DIMENSIONS, &start, context, why))
        return false;
    layout scaled = {start.points, count, MOST_DIMENSIONS};
    layout self = {ALLOCATE_ZEROED(double, count *dimensions), count, dimensions};
    neighbour_list *lists = ALLOCATE(neighbour_list, count);
    centre(&scaled);
    bool made = ((self.points && lists) || failure_no_memory(why)) &&
                neighbours_find(spec, graphs, scaled.points, scaled.dimensions,
                                leaf_size(spec, landmarks->count), lists, context, why) &&
                start_from(&self, &scaled, start.explained, graphs, why) &&
                relax(&self, lists, context, why);
    if (made) {
        centre(&self);
        measure_axes(&self, &scaled, start.explained, result->explained);
        result->points = self.points;
    } else {
        free(self.points);
    }
    free(lists);
    free(start.points);
    return made;
}
