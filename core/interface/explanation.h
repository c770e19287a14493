/* Why two graphs have the value that they have. A kernel fills in the parts that apply to it.
 * Vertices are those of the two adjacencies that it was given. Starts as {0}. */
#pragma once

#include "core/base/buffer.h"
#include "core/graph/edits.h"

/* Tells a feature from others of the same vertices, as in "radius": 1. `name` may be NULL. */
typedef struct {
    const char *name;
    uint32_t number;
} feature_detail;

/* A feature that both graphs have. */
typedef struct {
    double overlap; /* what it adds to the sum of the level's minima or products */

    /* For each graph: how often it occurs, and at which vertices, as a range of `vertices`. Where
     * the kernel knows both ends of each occurrence, those follow, two by two, up to `pairs_end`.
     */
    struct {
        uint64_t count;
        size_t begin, end, pairs_end;
    } in[2];

    const char *label;
    feature_detail detail;

    /* For a feature of two vertices, `length` edges apart, of which `label` is the second's. */
    uint32_t length;
    const char *start_label;
} shared_feature;

typedef struct {
    uint32_t number;
    enum { LEVEL_OF_MAPPED_PAIRS, LEVEL_OF_SHARED_FEATURES } kind;
    double amount;     /* the pairs' total cost, or the features' part of the value */
    size_t begin, end; /* in `pairs` or in `shared` */
} explained_level;

/* For kernels that bound the edit distance: from below, and from above by a path. */
typedef struct {
    bool found;
    double lower, upper;
    buffer mapping; /* mapped_pair */
    buffer path;    /* edit_operation */
} edit_explanation;

typedef struct {
    buffer levels;   /* explained_level */
    buffer pairs;    /* mapped_pair */
    buffer shared;   /* shared_feature */
    buffer vertices; /* uint32_t */

    /* For each graph, a double for each level of shared features and each vertex, level by level:
     * the vertex's part of the level's overlaps. */
    buffer portions[2];

    edit_explanation edits;
} explanation;

static inline bool explanation_failed(const explanation *self) {
    return self->levels.failed || self->pairs.failed || self->shared.failed ||
           self->vertices.failed || self->portions[0].failed || self->portions[1].failed ||
           self->edits.mapping.failed || self->edits.path.failed;
}

static inline void explanation_free(explanation *self) {
    buffer_free(&self->levels);
    buffer_free(&self->pairs);
    buffer_free(&self->shared);
    buffer_free(&self->vertices);
    buffer_free(&self->portions[0]);
    buffer_free(&self->portions[1]);
    buffer_free(&self->edits.mapping);
    buffer_free(&self->edits.path);
}
