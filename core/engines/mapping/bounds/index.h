/* A block's index: every graph's sorted marginals. Immutable once built. */
#pragma once

#include "core/engines/mapping/bounds/marginals.h"

/* The marginals follow in the same allocation. */
typedef struct {
    size_t size;     /* in bytes */
    size_t starts[]; /* of each graph's marginals, from the start of the index */
} bound_index;

/* To free(). It depends on the model's cost and level count alone. Its `size` stays claimed in
 * `context`. */
bound_index *bound_index_new(const mapping_model *model, const feature_block *block,
                             work_context *context, failure *why);

static inline const char *bound_index_marginals(const bound_index *self, size_t position) {
    return (const char *)self + self->starts[position];
}
