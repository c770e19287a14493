/* Up to BLOCK_CAPACITY graphs with their features of one kind. Immutable once filled, but for the
 * index that is built at first use, and shared between threads by reference count. */
#pragma once

#include "core/kernels/kernel.h"

typedef struct {
    refcount references;
    uint32_t count;

    /* Stands in `features` for each graph that the kernel cannot take, or is NULL if it takes all.
     * Those graphs must be refused or filtered out before anything is scored. */
    const blob *placeholder;

    const graph **graphs;
    const blob **features;
    _Atomic(void *) index;
} block;

/* With room for `count` graphs, all NULL. It releases whatever is put in it. */
block *block_new(uint32_t count);

/* Both pass NULL through. */
const block *block_retain(const block *self);
void block_release(const block *self);

/* Extracts, in parallel, the features that are NULL in a block that is not yet shared, and counts
 * them. Their memory stays claimed in `context`. */
bool block_extract(block *self, const kernel_spec *spec, size_t *extracted, work_context *context,
                   failure *why);

/* The kernel's index of this block. */
const void *block_index(const block *self, const kernel_spec *spec, failure *why);
