/* The parameters to search: every combination of the values on some axes.
 *
 * Each of the kernel's parameters that declares a grid has an axis. A scale has two: one of values,
 * and one of factors that multiply them. The last axis is the SVM's C.
 *
 * A combination is a candidate, and one without its C is a setting. Both are numbered with the last
 * axis running fastest, and a tie goes to the lower number. */
#pragma once

#include "core/learn/kernel_sum.h"

enum { MOST_AXIS_VALUES = 128, MOST_AXES = 2 * MAX_PARAMETERS + 1, MOST_GRIDS = 8 };

extern const parameter PARAMETER_C;

typedef struct {
    const parameter *parameter;
    bool multiplies; /* the axis of a scale's factors */

    /* Ascending. On a scale's axis of values, 0 stands for the kernel's own, given or automatic. */
    size_t count;
    double values[MOST_AXIS_VALUES];
} axis;

typedef struct {
    kernel_spec base; /* whoever makes the grid releases it */
    size_t axis_count;
    axis axes[MOST_AXES]; /* in the order of what they affect, so that costly changes are rare */
} grid;

/* With every axis empty. */
void grid_init(grid *self, const kernel_spec *base);

/* The type and range of the axis's values. */
const parameter *axis_holds(const axis *self);

/* Adds a value unless it is there already. The axis must have room. */
void axis_add(axis *self, double value);

static inline double axis_last(const axis *self) { return self->values[self->count - 1]; }

/* Fills an axis that is empty: with the parameter's default grid if it is `searched`, which is
 * coarser for more graphs, and otherwise with the base kernel's own value. */
void grid_fill_axis(const grid *self, axis *filled, bool searched, size_t graph_count);

size_t grid_candidates(const grid *self);

static inline const axis *grid_penalties(const grid *self) {
    return &self->axes[self->axis_count - 1];
}

static inline size_t grid_settings(const grid *self) {
    return grid_candidates(self) / grid_penalties(self)->count;
}

/* Which of the axis's values a candidate has. */
size_t grid_position(const grid *self, size_t candidate, const axis *along);

static inline double grid_value(const grid *self, size_t candidate, const axis *along) {
    return along->values[grid_position(self, candidate, along)];
}

/* A grid for each kernel that is searched. All have the same values of C. */
typedef struct {
    size_t count;
    grid grids[MOST_GRIDS];
} search_space;

static inline const axis *space_penalties(const search_space *self) {
    return grid_penalties(self->grids);
}

/* What makes one kernel matrix: a setting of one grid, or the sum of settings of different grids.
 * Each term is named by its candidate with the least C. */
typedef struct {
    size_t count;
    struct recipe_term {
        size_t grid, candidate;
    } terms[MOST_TERMS];
} recipe;

/* A variant is a combination of the values that change the distances, other than the depth. Its
 * kernel borrows from the base, and has the grid's greatest depth. */
size_t grid_variants(const grid *self);
size_t grid_variant_of(const grid *self, size_t candidate);
kernel_spec grid_variant_kernel(const grid *self, size_t variant);

/* The candidate's kernel, which borrows from the base, but for the scales. Those follow, once what
 * is automatic has been fitted. */
kernel_spec grid_kernel(const grid *self, size_t candidate);
bool grid_resolve(const grid *self, size_t candidate, const kernel_spec *fit, kernel_spec *resolved,
                  failure *why);
