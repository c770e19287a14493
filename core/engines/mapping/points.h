/* The stored form of a graph's features, under any cost. Each vertex is a point, whose coordinates
 * are counts unless weights or measurements went into them. The features are
 *
 *   a label_histogram, then a point_table for each level that has one.
 *
 * They must start at a multiple of 8 bytes. A table lists distinct points in an order that depends
 * on the points alone, so isomorphic graphs have equal features. */
#pragma once

#include "core/base/claim.h"
#include "core/engines/mapping/narrow.h"
#include "core/graph/adjacency.h"

/* The labels that occur in a graph, and with a count of 0 its other axes: see axes.h. Elsewhere a
 * label is a position in these arrays. */
typedef struct {
    uint32_t vertex_count, label_count;
    const uint64_t *codes;  /* ascending */
    const uint32_t *counts; /* of the vertices that carry each */
} label_histogram;

static inline label_histogram label_histogram_of(span features) {
    const uint32_t *sizes = (const void *)features.data;
    const uint64_t *codes = (const void *)(sizes + 2);
    return (label_histogram){sizes[0], sizes[1], codes, (const void *)(codes + sizes[1])};
}

/* For merging two histograms, at label i of one and j of the other, which are not both at their
 * end: negative if the first comes next, positive if the second does, and 0 if they are one label.
 */
static inline int label_histogram_order(const label_histogram *a, uint32_t i,
                                        const label_histogram *b, uint32_t j) {
    if (i == a->label_count) return 1;
    return j == b->label_count ? -1 : COMPARE(a->codes[i], b->codes[j]);
}

/* The size of the intersection of two graphs' multisets of labels. */
uint32_t label_histogram_shared(const label_histogram *a, const label_histogram *b);

typedef struct {
    uint32_t count, axis_count;
    narrow_array copies; /* how many vertices lie at each point */

    /* Axis by axis. A sparse table leaves the zeros out: the values of axis a are those from
     * starts[a] up to starts[a + 1], and `owners` names the point of each, descending. */
    bool sparse;
    narrow_array values, starts, owners;
} point_table;

point_table point_table_of(span features, uint32_t index);

static inline uint32_t point_copies(const point_table *self, uint32_t point) {
    return narrow_integer(self->copies, point);
}

double point_coordinate(const point_table *self, uint32_t axis, uint32_t point);

/* Writes every point's coordinate on one axis: `count` of them. */
void point_table_read(const point_table *self, uint32_t axis, double *coordinates);

/* ---- Making them ---- */

/* Beyond any count, and small enough that products of two, and sums of those, stay finite. */
#define MAX_COORDINATE 1e140

static inline double coordinate_clamped(double value) {
    return MAX(MIN(value, MAX_COORDINATE), -MAX_COORDINATE);
}

/* Every double from 2^52 on is whole. */
static inline bool coordinate_is_count(double value) {
    return value >= 0x1p52 || ((double)(int64_t)MAX(value, 0) == value);
}

typedef struct {
    uint32_t axis;
    double value;
} coordinate;

/* A point as its non-zero coordinates, by ascending axis. */
typedef struct {
    const coordinate *begin, *end;
} sparse_point;

/* A point for each vertex, each the sum of what was added since the one before. */
typedef struct {
    uint32_t count, axis_count;
    growing_claim claim;
    size_t fixed_size; /* of all but `coordinates` */
    buffer coordinates;
    size_t *starts;
    double *sums;      /* the point under way, by axis */
    uint64_t *touched; /* a bit for each axis on which that may not be 0 */

    /* The caller sets this if it may add numbers that are not counts. */
    bool real;

    /* After point_list_rank: each vertex's row of the table, and the vertices in that order. */
    uint32_t distinct_count;
    uint32_t *rank_of, *ranked;
} point_list;

/* Whether or not this succeeds, the list is fit for point_list_free. */
bool point_list_init(point_list *self, uint32_t vertex_count, uint32_t axis_count,
                     work_context *context, failure *why);
void point_list_free(point_list *self);

static inline void point_list_add(point_list *self, uint32_t axis, double value) {
    self->sums[axis] += value;
    self->touched[axis / 64] |= (uint64_t)1 << axis % 64;
}

/* Adds `factor` times a point of a list with the same axes. */
void point_list_add_point(point_list *self, sparse_point point, double factor);

/* Coordinates that are not counts are cut off at ±MAX_COORDINATE. */
bool point_list_end_point(point_list *self, failure *why);
bool point_list_rank(point_list *self, failure *why);

static inline sparse_point point_list_at(const point_list *self, uint32_t vertex) {
    const coordinate *all = BUFFER_ITEMS(&self->coordinates, coordinate);
    return (sparse_point){all + self->starts[vertex], all + self->starts[vertex + 1]};
}

void label_histogram_append(const label_histogram *self, buffer *out);

/* Appends the table of a ranked list. */
void point_table_append(const point_list *points, buffer *out);
