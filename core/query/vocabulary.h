/* Numbers a histogram kernel's features, so that each graph becomes a sparse vector and the dot
 * product of two vectors is the kernel's value. */
#pragma once

#include "core/features/histogram.h"
#include "core/kernels/kernel.h"

typedef struct {
    uint64_t index; /* from 1, in the order that features were first met */
    double value;
} sparse_entry;

/* Starts as {spec, context}. */
typedef struct {
    const kernel_spec *spec;
    work_context *context;
    counter indexes; /* a key's "count" is its index */
    size_t reserved;
    buffer vector; /* sparse_entry, of the last graph */
} vocabulary;

/* Whether the kernel has such vectors. */
bool vocabulary_exists(const kernel_spec *spec, failure *why);

/* Leaves the graph's entries in `vector`, in no order, and numbers the features that are new. */
bool vocabulary_read(vocabulary *self, const blob *features, failure *why);
void vocabulary_sort(vocabulary *self);
void vocabulary_free(vocabulary *self);
