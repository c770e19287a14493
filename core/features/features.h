/* Features are what relabeling leaves of a graph: all that a kernel needs to compare it.
 *
 * They are one flat blob a graph. A blob depends on its graph and its options alone, holds no
 * pointers, and is cached in the database as it is. */
#pragma once

#include "core/base/blob.h"
#include "core/base/buffer.h"
#include "core/base/context.h"
#include "core/graph/adjacency.h"

enum { MAX_H = 20, MAX_LEVELS = MAX_H + 1 };

/* Those that a kernel does not take are zero. */
typedef struct {
    uint32_t h, bits;
    uint64_t seed;
    bool edge_labels;
} feature_options;

typedef struct {
    /* Names the cached form: a new layout takes a new name, and old entries age out. */
    const char *name;

    /* Appends the features to `out`, which is empty. The caller checks `out->failed`. */
    bool (*extract)(const adjacency *source, const feature_options *options, buffer *out,
                    work_context *context, failure *why);
} feature_type;

/* Every row against every column: the unit of work for one thread. */
typedef struct {
    const blob *const *rows, *const *columns;
    uint32_t row_count, column_count;

    /* The kernel's index of exactly these columns, or NULL. */
    const void *index;

    /* The rows are the columns, and cells below the diagonal need not be filled. */
    bool upper_only;
} tile;
