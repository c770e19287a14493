/* A square kernel matrix in the layout that LIBSVM reads, so that every fit on any of its rows
 * shares the one copy. Once it is filled, any number of threads may read it. */
#pragma once

#include <libsvm/svm.h>

#include "core/base/common.h"

typedef struct {
    size_t size;
    double scale; /* what the kernel's values were divided by */

    /* Each row is a node that holds the row's number, counted from 1, and then its values. */
    struct svm_node nodes[];
} gram;

size_t gram_bytes(size_t size);

/* With its values unset. NULL when memory runs out. */
gram *gram_new(size_t size);
void gram_free(gram *self);

static inline struct svm_node *gram_row(const gram *self, size_t row) {
    return (struct svm_node *)self->nodes + row * (self->size + 1);
}

static inline double *gram_cell(const gram *self, size_t row, size_t column) {
    return &gram_row(self, row)[column + 1].value;
}

/* Brings the mean of the diagonal to 1. Unnormalized values reach 1e8 and more, on which a fit with
 * an ordinary C would not converge. */
void gram_rescale(gram *self);
