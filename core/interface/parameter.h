/* A kernel's parameters are declared once, as these. Reading and writing JSON, defaults, the keys
 * of cached features, grids, /v1/kernels, the OpenAPI schemas and the dashboard's form all follow
 * from the declaration. */
#pragma once

#include "core/base/common.h"

typedef struct kernel_spec kernel_spec;

/* Relabeling goes at most this deep. Level 0 is the graph's own labels. */
enum { MAX_DEPTH = 20, MAX_LEVELS = MAX_DEPTH + 1 };

typedef enum {
    TYPE_BOOLEAN,
    TYPE_INTEGER,
    TYPE_NUMBER,
    TYPE_CHOICE,
    TYPE_SCALE,       /* a positive number for each level; unless given, it is fitted to the data */
    TYPE_CALIBRATION, /* a table of numbers; unless given, it is fitted to the data */
    TYPE_KERNEL,      /* a framework's base kernel; one parameter a kernel at most */
} parameter_type;

/* The earliest step of the work that a parameter changes. Specs that differ only in later steps
 * share the earlier ones, in the cache of features and in a grid search. */
typedef enum {
    AFFECTS_FEATURES,
    AFFECTS_DEPTH, /* the features too, but only by adding levels; one parameter a kernel at most */
    AFFECTS_DISTANCES,
    AFFECTS_VALUE, /* only the step from the levels' distances to the value */
} parameter_effect;

typedef struct {
    size_t count;
    const double *values; /* ascending */
} number_list;

#define NUMBER_LIST(...)                                                                           \
    {                                                                                              \
        COUNT_OF(((const double[]){__VA_ARGS__})), (const double[]) { __VA_ARGS__ }                \
    }

typedef struct calibration calibration;

/* Each type has a JSON form, listed in server/json/calibration.c. */
typedef struct {
    /* A copy for a smaller depth, or NULL when memory runs out. Needed only if `depth` is used. */
    const calibration *(*truncate)(const calibration *self, uint32_t depth);
} calibration_type;

/* The first member of every table of fitted numbers. Each is one immutable allocation, shared by
 * reference count. */
struct calibration {
    refcount references;
    const calibration_type *type;
    uint64_t id;    /* a digest of the numbers, by which a request may name them */
    uint32_t depth; /* that of the kernel that it was fitted for, or 0 if depth plays no part */
};

typedef struct {
    const char *name, *summary;
    parameter_type type;
    parameter_effect effect;

    /* For a boolean, an integer, a number, or the position of a choice. */
    double default_value;

    double minimum, maximum;                  /* TYPE_INTEGER and TYPE_NUMBER */
    int decimals;                             /* TYPE_NUMBER: if not 0, the most that it may have */
    const char *const *choices;               /* TYPE_CHOICE; ends at a NULL */
    const calibration_type *calibration_type; /* TYPE_CALIBRATION */

    /* TYPE_KERNEL. Without a default, the kernel has no base unless it is given one. A framework
     * has several descriptors of one name, since its operations depend on those of its base. */
    const struct kernel *default_kernel;
    const struct kernel *(*descriptor_over)(const kernel_spec *base);

    /* TYPE_SCALE and TYPE_CALIBRATION: if not NULL, the name of the kernel's boolean that turns it
     * on. While that is false, it is neither fitted nor accepted. */
    const char *only_with;

    /* TYPE_SCALE: what to multiply the fitted numbers by, for this spec. NULL stands for 1. */
    double (*fitted_factor)(const kernel_spec *spec);

    /* What a grid search tries by default, on few graphs and on many. For a scale, these multiply
     * it. Without the first the parameter cannot be part of a grid, and the second may be left out.
     */
    number_list fine_grid, coarse_grid;

    /* If not 0, the GRAPH_ flag of the part of a graph that this parameter lets the kernel see. By
     * default, a grid has the parameter only for graphs with that part. */
    uint32_t graph_part;
} parameter;

/* The parameters that kernels of several engines share. */
extern const parameter PARAMETER_H, PARAMETER_NORMALIZE;

/* A kernel sees these parts of a graph only if it takes their parameters. */
extern const parameter PARAMETER_EDGE_LABELS, PARAMETER_DIRECTION, PARAMETER_EDGE_WEIGHTS,
    PARAMETER_NODE_ATTRIBUTES;

/* The members of PARAMETER_H, for a kernel that needs another minimum. */
#define DEPTH_PARAMETER                                                                            \
    .name = "h", .summary = "How many rounds of relabeling.", .type = TYPE_INTEGER,                \
    .effect = AFFECTS_DEPTH, .default_value = 3, .maximum = MAX_DEPTH,                             \
    .fine_grid = NUMBER_LIST(1, 2, 3, 4, 5, 7), .coarse_grid = NUMBER_LIST(1, 3, 5)

/* Both pass NULL through. */
const calibration *calibration_retain(const calibration *self);
void calibration_release(const calibration *self);
