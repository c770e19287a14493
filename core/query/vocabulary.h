/* Numbers the coordinates of a kernel's sparse vectors 1, 2, 3... in the order that they are first
 * met, as LIBSVM's files need. */
#pragma once

#include "core/base/counter.h"
#include "core/interface/kernel.h"

/* Starts as {spec, context}. */
typedef struct {
    const kernel_spec *spec;
    work_context *context;
    counter indexes; /* a key's "count" is its index */
    size_t reserved;
    buffer vector; /* sparse_entry, of the last graph, with its number as its key */
} vocabulary;

/* Whether the kernel has such vectors, which the functions below need. */
bool vocabulary_exists(const kernel_spec *spec);

/* Leaves the graph's entries in `vector`, in no order, and numbers the features that are new. */
bool vocabulary_read(vocabulary *self, span features, failure *why);
void vocabulary_sort(vocabulary *self);
void vocabulary_free(vocabulary *self);
