/* A square kernel matrix in single precision, which every fit on any of its rows shares. Once it
 * is filled, any number of threads may read it. */
#pragma once

#include <string.h>

#include "core/base/common.h"

/* Rows are aligned for the widest vector instructions, and padded with zeros to whole vectors. */
enum { GRAM_ALIGNMENT = 64 };

typedef struct {
    size_t size;
    float *cells; /* to free() */
} gram;

static inline size_t gram_stride(size_t size) {
    return roundup(size, GRAM_ALIGNMENT / sizeof(float));
}

static inline size_t gram_bytes(size_t size) { return size * gram_stride(size) * sizeof(float); }

static inline float *gram_row(const gram *self, size_t row) {
    return self->cells + row * gram_stride(self->size);
}

/* Values that no fit could notice become 0, since arithmetic on subnormal numbers is slow. */
static inline float gram_cell(double value) { return value < 1e-12 ? 0 : (float)value; }

/* Kernels are divided by this. Unnormalized values reach 1e8 and more, on which a fit with an
 * ordinary C would not converge. */
static inline double mean_of_diagonal(double trace, size_t size) {
    return trace > 0 ? trace / size : 1;
}

/* All zeros. False when memory runs out. */
static inline bool gram_init(gram *self, size_t size) {
    *self = (gram){size, aligned_alloc(GRAM_ALIGNMENT, gram_bytes(size))};
    return self->cells && memset(self->cells, 0, gram_bytes(size));
}
