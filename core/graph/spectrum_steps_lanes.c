/* A sum always has the same eight partial sums, so every instruction set gives the same bits. */
#include <string.h>

#include "core/base/common.h"
#include "core/graph/spectrum_steps.h"
#include "core/simd/lanes.h"

enum { WIDTH = LANES / 2, VECTORS = PROJECTION_GRAIN / WIDTH, ROWS_AT_ONCE = 4 };

typedef double doubles __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t double_bits __attribute__((vector_size(8 * WIDTH)));

LANES_INLINE void find_products(const double *vector, const double *rows, size_t count,
                                size_t stride, double *products) {
    doubles sums[ROWS_AT_ONCE][VECTORS] = {0};
    for (size_t i = 0; i < stride; i += PROJECTION_GRAIN)
        for (size_t row = 0; row < count; row++)
            for (size_t v = 0; v < VECTORS; v++)
                sums[row][v] += ((const doubles *)(vector + i))[v] *
                                ((const doubles *)(rows + row * stride + i))[v];
    for (size_t row = 0; row < count; row++) {
        double s[PROJECTION_GRAIN];
        memcpy(s, sums[row], sizeof s);
        products[row] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
    }
}

LANES_INLINE void subtract_rows(double *vector, const double *rows, size_t count, size_t stride,
                                const double *factors) {
    for (size_t i = 0; i < stride; i += WIDTH) {
        doubles rest = *(doubles *)(vector + i);
        for (size_t row = 0; row < count; row++)
            rest -= factors[row] * *(const doubles *)(rows + row * stride + i);
        *(doubles *)(vector + i) = rest;
    }
}

double LANES_NAME(spectrum_remove_projection)(double *vector, const double *rows, size_t count,
                                              size_t stride) {
    double products[ROWS_AT_ONCE];
    for (; count >= ROWS_AT_ONCE; count -= ROWS_AT_ONCE, rows += ROWS_AT_ONCE * stride) {
        find_products(vector, rows, ROWS_AT_ONCE, stride, products);
        subtract_rows(vector, rows, ROWS_AT_ONCE, stride, products);
    }
    for (; count; count--, rows += stride) {
        find_products(vector, rows, 1, stride, products);
        subtract_rows(vector, rows, 1, stride, products);
    }
    find_products(vector, vector, 1, stride, products);
    return __builtin_sqrt(*products);
}

/* Bisection, with a lane for each eigenvalue. As many eigenvalues lie below x as the matrix less x
 * has negative pivots (Barth, Martin and Wilkinson, 1967). A pivot of 0 makes the next one
 * infinite, which counts correctly. */
void LANES_NAME(spectrum_find_eigenvalues)(const double *diagonal, const double *beside,
                                           size_t size, double *ranks, size_t count) {
    enum { AT_ONCE = 2, HALVINGS = 54 }; /* two divisions can overlap */
    double bound = 0;                    /* Gershgorin's, on the eigenvalues' magnitude */
    for (size_t i = 0; i < size; i++) {
        double left = i ? beside[i - 1] : 0, right = i + 1 < size ? beside[i] : 0;
        bound = MAX(bound, left + __builtin_fabs(diagonal[i]) + right);
    }
    for (size_t first = 0; first < count; first += (size_t)AT_ONCE * WIDTH) {
        size_t bytes = MIN(count - first, (size_t)AT_ONCE * WIDTH) * sizeof *ranks;
        doubles wanted[AT_ONCE] = {0}, x[AT_ONCE] = {0}, pivots[AT_ONCE],
                step = bound / 2 + (doubles){0};
        memcpy(wanted, ranks + first, bytes);
        for (int halving = 0; halving < HALVINGS; halving++, step /= 2) {
            double_bits below[AT_ONCE] = {0};
            for (size_t v = 0; v < AT_ONCE; v++) pivots[v] = 1 + (doubles){0};
            for (size_t i = 0; i < size; i++) {
                double square = i ? beside[i - 1] * beside[i - 1] : 0;
                for (size_t v = 0; v < AT_ONCE; v++) {
                    pivots[v] = (diagonal[i] - x[v]) - square / pivots[v];
                    below[v] -= (double_bits)pivots[v] < 0;
                }
            }
            for (size_t v = 0; v < AT_ONCE; v++) {
                double_bits too_high = __builtin_convertvector(below[v], doubles) > wanted[v];
                x[v] += (doubles)((double_bits)step | (too_high & INT64_MIN));
            }
        }
        memcpy(ranks + first, x, bytes);
    }
}
