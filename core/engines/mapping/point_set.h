/* One level of one graph, unpacked for matching. */
#pragma once

#include "core/assign/arena.h"
#include "core/base/hash.h"
#include "core/engines/mapping/scaler.h"
#include "core/engines/mapping/standardizer.h"

typedef struct mapping_cost mapping_cost;

/* What the points are, and so how far apart. */
typedef struct {
    const mapping_cost *cost;
    uint32_t level;
    const standardizer *standardizer; /* or NULL */
    const scaler *scaler;             /* likewise */
} point_space;

/* Past the first, a dense form would be too large, and mostly zeros. Measurements fill their axes,
 * so a table of those may have up to the second. */
enum { MAX_DENSE_LABELS = 512, MAX_DENSE_AXES = 4096 };

typedef struct {
    uint64_t key;           /* a hash that is the same for equal points of any two graphs */
    uint32_t first, copies; /* its vertices */
} distinct_point;

typedef struct {
    double mean, weight; /* standardizing subtracts the one and multiplies by the other */
    float sum, centre;   /* in the dense form: the vertices' sum, and where a dummy lies */
} point_axis;

typedef struct {
    uint32_t label;
    float count;
} nonzero_coordinate;

typedef struct {
    label_histogram histogram;
    point_table table;
    uint64_t fingerprint; /* the same for equal point sets */
    point_axis *axes;
    distinct_point *points;
    double *dummy_costs; /* by point */

    /* The greatest weighted Euclidean length of a point, or 0 if the cost has no use for it; and
     * the greatest of the dummy costs. */
    double radius, dummy_radius;

    bool real; /* whether some coordinate is not a count */

    /* The dense form, with a lane for each vertex. Its floats are weighted but not centred, and
     * count in a `unit`: a power of two that keeps their squares in range, and nearly always 1. */
    bool dense;
    bool rounded; /* whether floats are too short for the coordinates */
    double unit;
    float squared_radius, squared_dummy_radius;
    uint32_t most_labels; /* that any one point has, or more */
    uint32_t stride;      /* the vertex count, padded for any instruction set */
    float *lanes;         /* a stride for each axis, then one of dummy costs */
    uint16_t *slots;      /* a hash table of points, by the top bits of their keys */
    uint32_t slot_shift;

    /* If the cost needs them. Those of the point whose first vertex is v are from nonzero_starts[v]
     * up to nonzero_starts[v + 1]. */
    nonzero_coordinate *nonzeros;
    uint32_t *nonzero_starts;

    /* Scratch for point_set_fill and the cost's `measure`. */
    double *values, *lengths;
    uint32_t *point_at;
} point_set;

/* Opens table number `table` of the features, and takes the point set's arrays from `memory`. */
void point_set_lay_out(point_set *self, const point_space *space, span features, uint32_t table,
                       arena *memory);
void point_set_fill(point_set *self, const point_space *space);

/* Where an axis is unpacked to. A dense set keeps every axis, and others only the last. */
static inline double *point_set_values(const point_set *self, uint32_t axis) {
    return self->values + (self->dense ? (size_t)axis * (self->table.count + 1) : 0);
}

static inline const double *point_set_read_axis(const point_set *self, uint32_t axis) {
    point_table_read(&self->table, axis, point_set_values(self, axis));
    return point_set_values(self, axis);
}

/* A point's key is the sum of these over its labels. A count of 0 adds nothing, so the key does not
 * depend on which other labels the graph has. */
static inline uint64_t point_key_term(uint64_t code, double value, bool is_count) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return code * (is_count && value <= UINT32_MAX ? (uint32_t)value : hash_mix(bits));
}

static inline float *point_set_lanes(const point_set *self, uint32_t axis) {
    return self->lanes + (size_t)axis * self->stride;
}
static inline float *point_set_dummy_lanes(const point_set *self) {
    return point_set_lanes(self, self->table.axis_count);
}

/* ---- Matching two of them ---- */

/* The rows are the point set with fewer vertices, so that dummies are one more row. */
typedef struct {
    const point_set *rows, *columns;
    double *distance;
} set_pair;

/* Which becomes the rows depends on the two sets and not on their order, so that swapping them
 * cannot change the rounding. */
static inline set_pair set_pair_of(const point_set *a, const point_set *b, double *distance) {
    uint32_t left = a->histogram.vertex_count, right = b->histogram.vertex_count;
    bool in_order = left != right ? left < right : a->fingerprint <= b->fingerprint;
    return (set_pair){in_order ? a : b, in_order ? b : a, distance};
}

static inline bool set_pair_is_dense(const set_pair *pair) {
    return pair->rows->dense && pair->columns->dense && pair->rows->unit == pair->columns->unit;
}

/* Matches any two point sets, in doubles. Unless `points` is NULL, it says for each vertex of the
 * columns which point of the rows it went to, with `rows->table.count` for a dummy, and at what
 * cost. */
bool set_pair_match_precisely(const point_space *space, const set_pair *pair, uint32_t *points,
                              double *costs, arena *memory, failure *why);
