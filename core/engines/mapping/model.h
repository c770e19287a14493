/* The mapping distance between two graphs, at one level: each vertex is a point, the smaller graph
 * is padded with dummies, and the distance is the least total cost of a one-to-one matching.
 *
 * A cost says what the points are and how far apart. Each is a module in costs/. It must be a
 * metric on the points and the dummy together, since pairing off equal points and the bounds rely
 * on that. */
#pragma once

#include "core/engines/mapping/point_set.h"
#include "core/simd/simd.h"

typedef struct mapping_model mapping_model;
typedef struct prepared_query prepared_query;
typedef struct block_sums block_sums;

/* A cost's hot loops, which its *_lanes.c file builds from shared inline code. match_lanes.h
 * explains the first, and bounds/query.h the other two. */
typedef bool dense_matcher(const point_space *space, const set_pair *pairs, size_t count,
                           arena *memory, failure *why);
typedef void sum_bounder(const prepared_query *query, const block_sums *sums,
                         quantized_bound *bounds);
typedef void marginal_bounder(const prepared_query *query, span features, const char *marginals,
                              double *bounds);

struct mapping_cost {
    /* Appends a graph's features to `out`, which is empty. They are stored, so a change of layout
     * needs a new name in the feature cache. The caller checks `out->failed`. */
    bool (*extract)(const adjacency *source, uint32_t level_count, buffer *out,
                    work_context *context, failure *why);

    /* NULL if the features are a label histogram and point tables. Points that depend on the scaler
     * cannot be stored, so this then makes those from the features, for each subtile. */
    bool (*derive)(const mapping_model *model, span features, buffer *out, work_context *context,
                   failure *why);

    /* Every vertex's point at one level, ranked. Appends the label histogram that names their axes
     * to `out`, unless that is NULL. `points` is {0}, and the caller frees it, even on failure. */
    bool (*list_points)(const adjacency *source, const point_space *space, point_list *points,
                        buffer *out, work_context *context, failure *why);

    /* Levels from this one on have a point table. It is 1 if level 0 always follows from the label
     * histograms alone, by `histogram_distance`, and otherwise 0. */
    uint32_t first_table_level;
    double (*histogram_distance)(const label_histogram *a, const label_histogram *b);

    /* From this axis on, a table has one for each label. Two points are compared on those by the
     * p-norm of their difference, where p is `norm`: 1 or 2. */
    uint32_t first_label_axis, norm;

    /* Reads every axis of a point set, and fills its axes, keys, dummy costs and radius. */
    void (*measure)(point_set *set, const point_space *space);

    /* Turns each Σ |gap|^p over the label axes, between one point of the rows and each point of the
     * columns, into their cost. `spare` has room for as many doubles as `sums`. */
    void (*finish_costs)(const set_pair *pair, uint32_t point, double *sums, double *spare);

    /* Costs are whole numbers, which the solver takes as they are, and which tie often. */
    bool integral;

    /* `match_dense` reads the point sets' lists of nonzero coordinates. */
    bool needs_nonzeros;

    dense_matcher *match_dense[SIMD_MAX_SETS];
    sum_bounder *bound_by_sums[SIMD_MAX_SETS];
    marginal_bounder *bound_by_marginals[SIMD_MAX_SETS];
};

/* All that the distances depend on. */
struct mapping_model {
    const mapping_cost *cost;
    uint32_t level_count;             /* from 1 to MAX_LEVELS, and 1 for stars */
    const standardizer *standardizer; /* borrowed, or NULL; stars take none */
    const scaler *scaler; /* borrowed, or NULL; only for a cost that derives its points */
};

static inline point_space mapping_space(const mapping_model *self, uint32_t level) {
    return (point_space){self->cost, level, self->standardizer, self->scaler};
}

static inline bool space_has_table(const point_space *space) {
    return space->level >= space->cost->first_table_level;
}

/* Whether the cost's `histogram_distance` applies: at level 0, to points that are their labels
 * alone. A label makes a point 1 long, so any other coordinate makes it longer, or is not a count.
 */
static inline bool follows_from_histograms(const point_space *space, const point_set *a,
                                           const point_set *b) {
    return space->level == 0 && space->cost->histogram_distance &&
           (!space_has_table(space) || (!a->real && !b->real && MAX(a->radius, b->radius) <= 1));
}

static inline uint32_t mapping_table_count(const mapping_model *self) {
    return self->level_count - self->cost->first_table_level;
}
