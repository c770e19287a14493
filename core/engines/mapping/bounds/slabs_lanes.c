/* Loops run across a group's axes, for the compiler to turn into vectors. */
#include <math.h>

#include "core/engines/mapping/bounds/slabs.h"
#include "core/simd/lanes.h"

#define EACH_AXIS(a) _Pragma("GCC unroll 1") for (size_t a = 0; (a) < GROUP_AXES; (a)++)

typedef double group_point[GROUP_AXES];

/* One graph's coordinates on one group of axes, at one level. */
typedef struct {
    const vector_graph *graph;
    void *allocation;
    double *weights; /* by half-edge, in the scaler's unit */
    double growth;   /* a level multiplies the largest coordinate, plus 1, by at most this */
    uint32_t first_axis;
    group_point *points, *spare;
    double extent;
} group_walk;

static bool open_walk(group_walk *self, const vector_graph *source) {
    size_t vertices = source->histogram.vertex_count;
    group_point *points = self->allocation =
        ALLOCATE(double, 2 * vertices * GROUP_AXES + source->first[vertices]);
    if (!points) return false;
    *self = (group_walk){source, points, points[2 * vertices], 1, 0, points, points + vertices};
    for (size_t v = 0; v < vertices; v++) {
        double growth = 1;
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            growth += fabs(self->weights[e] = vector_graph_weight(source, e));
        self->growth = MAX(self->growth, growth);
    }
    return true;
}

static void start_group(group_walk *self, uint32_t group) {
    const vector_graph *source = self->graph;
    uint32_t first = self->first_axis = group * GROUP_AXES;
    memset(self->points, 0, source->histogram.vertex_count * sizeof *self->points);
    for (uint32_t v = 0; v < source->histogram.vertex_count; v++)
        if (source->label_axes[v] - first < GROUP_AXES)
            self->points[v][source->label_axes[v] - first] = 1;
    double largest = 1;
    for (uint32_t column = 0; column < source->measurement_count; column++) {
        uint32_t axis = source->measurement_axes[column] - first;
        for (uint32_t v = 0; axis < GROUP_AXES && v < source->measured_count; v++) {
            double value = self->points[v][axis] = vector_graph_measurement(source, v, column);
            largest = MAX(largest, fabs(value));
        }
    }
    self->extent = largest + 1;
}

static bool is_in_range(double extent) { return extent < MAX_COORDINATE; }

static void advance(group_walk *self) {
    const vector_graph *source = self->graph;
    if (!is_in_range(self->extent *= self->growth)) return;
    group_point *before = self->points, *after = self->spare;
    for (uint32_t v = 0; v < source->histogram.vertex_count; v++) {
        group_point sum;
        memcpy(sum, before[v], sizeof sum);
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            EACH_AXIS(a) sum[a] += self->weights[e] * before[source->neighbours[e]][a];
        memcpy(after[v], sum, sizeof sum);
        for (uint32_t e = source->first[v]; source->type_axes && e < source->first[v + 1]; e++)
            if (source->type_axes[e] - self->first_axis < GROUP_AXES)
                after[v][source->type_axes[e] - self->first_axis] += self->weights[e];
    }
    self->points = after;
    self->spare = before;
}

static group_sums sum_group(const group_walk *self, const group_point *cuts) {
    group_sums found = {.extent = self->extent};
    uint32_t count = self->graph->histogram.vertex_count;
    for (uint32_t v = 0; v < count; v++) {
        EACH_AXIS(a) found.sums[0][a] += self->points[v][a];
        for (size_t c = 0; c < SLAB_CUTS; c++)
            EACH_AXIS(a) found.sums[c + 1][a] += MAX(self->points[v][a], cuts[c][a]);
    }
    for (size_t c = 0; c < SLAB_CUTS; c++)
        EACH_AXIS(a) found.sums[c + 1][a] -= count * MAX(cuts[c][a], 0);
    return found;
}

/* The cuts divide the range of the query's coordinates, and of a dummy's, evenly. */
static void choose_cuts(const group_walk *self, group_point *cuts) {
    EACH_AXIS(a) {
        double least = 0, greatest = 0;
        for (uint32_t v = 0; v < self->graph->histogram.vertex_count; v++) {
            least = MIN(least, self->points[v][a]);
            greatest = MAX(greatest, self->points[v][a]);
        }
        for (size_t c = 0; c < SLAB_CUTS; c++)
            cuts[c][a] = least + (greatest - least) * ((double)c + 1) / (SLAB_CUTS + 1);
    }
}

bool LANES_NAME(slabs_prepare)(slab_query *self, const vector_graph *own) {
    group_walk walk;
    if (!open_walk(&walk, own)) return false;
    query_group *next = self->groups;
    for (uint32_t group = 0; group < slab_group_count(&own->histogram); group++) {
        start_group(&walk, group);
        for (uint32_t level = 0; level < self->level_count; level++, next++) {
            if (level) advance(&walk);
            choose_cuts(&walk, next->cuts);
            next->own = sum_group(&walk, next->cuts);
        }
    }
    free(walk.allocation);
    return true;
}

/* The sum of the squares of a group's bounds. With n vertices, each of up to 20 levels rounds a
 * coordinate by under 2^-52 · n of the extent, both here and where the distance is found. The slack
 * covers that for n coordinates in each of the sums. */
static double squared_bounds(const group_sums *ours, const group_sums *theirs, double vertices) {
    double extent = ours->extent + theirs->extent, square = 0;
    if (!is_in_range(extent)) return 0;
    double slack = 2e-13 * vertices * vertices * extent;
    group_point bounds = {0}, above = {0};
    for (size_t c = SLAB_CUTS + 1; c--;) {
        EACH_AXIS(a) {
            double gap = ours->sums[c][a] - theirs->sums[c][a];
            bounds[a] += fabs(gap - above[a]);
            above[a] = gap;
        }
    }
    EACH_AXIS(a) square += pow(MAX(bounds[a] - slack, 0), 2);
    return square;
}

/* The query's cuts and sums on any of its axes, at one level. NO_AXIS gets zeros. */
static query_group gather(const slab_query *self, const uint32_t *axes, uint32_t level) {
    query_group found = {0};
    EACH_AXIS(a) {
        if (axes[a] == NO_AXIS) continue;
        const query_group *from = &self->groups[axes[a] / GROUP_AXES * self->level_count + level];
        size_t at = axes[a] % GROUP_AXES;
        for (size_t c = 0; c < SLAB_CUTS; c++) found.cuts[c][a] = from->cuts[c][at];
        for (size_t c = 0; c <= SLAB_CUTS; c++) found.own.sums[c][a] = from->own.sums[c][at];
        found.own.extent = MAX(found.own.extent, from->own.extent);
    }
    return found;
}

/* Sorts the axes that both graphs have summed: for each of the other graph's, the query's or
 * NO_AXIS; and the query's that the other lacks, padded to whole groups with NO_AXIS. */
typedef struct {
    uint32_t their_count, in_query[MOST_SLAB_GROUPS * GROUP_AXES];
    uint32_t lacked_count, lacked[MOST_SLAB_GROUPS * GROUP_AXES];
} axis_pairing;

static void pair_axes(const label_histogram *ours, const label_histogram *theirs,
                      axis_pairing *out) {
    enum { MOST = MOST_SLAB_GROUPS * GROUP_AXES };
    memset(out, 0xff, sizeof *out);
    uint32_t i = 0, j = 0;
    out->lacked_count = 0;
    while (i < MOST && j < MOST && (i < ours->label_count || j < theirs->label_count)) {
        int order = label_histogram_order(ours, i, theirs, j);
        if (order < 0) out->lacked[out->lacked_count++] = i;
        if (order == 0) out->in_query[j] = i;
        i += order <= 0;
        j += order >= 0;
    }
    /* If the merge was cut short, a group that it did not finish may have more of the query's axes.
     */
    out->their_count = j == theirs->label_count ? j : j - j % GROUP_AXES;
}

void LANES_NAME(slabs_bound)(const slab_query *self, const vector_graph *other, double *bounds) {
    memset(bounds, 0, self->level_count * sizeof *bounds);
    group_walk walk;
    if (!open_walk(&walk, other)) return;
    axis_pairing axes;
    pair_axes(&self->histogram, &other->histogram, &axes);
    double vertices = 1.0 + MAX(self->histogram.vertex_count, other->histogram.vertex_count);
    for (uint32_t first = 0; first < axes.their_count; first += GROUP_AXES) {
        start_group(&walk, first / GROUP_AXES);
        for (uint32_t level = 0; level < self->level_count; level++) {
            if (level) advance(&walk);
            query_group ours = gather(self, axes.in_query + first, level);
            group_sums theirs = sum_group(&walk, ours.cuts);
            bounds[level] += squared_bounds(&ours.own, &theirs, vertices);
        }
    }
    for (uint32_t level = 0; level < self->level_count; level++) {
        for (uint32_t first = 0; first < axes.lacked_count; first += GROUP_AXES) {
            query_group ours = gather(self, axes.lacked + first, level);
            bounds[level] += squared_bounds(&ours.own, &(group_sums){0}, vertices);
        }
        bounds[level] = sqrt(bounds[level]);
    }
    free(walk.allocation);
}
