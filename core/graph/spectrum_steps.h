/* The two steps that take most of the Lanczos iteration's time, in vector code. */
#pragma once

#include "core/simd/simd.h"

enum { PROJECTION_GRAIN = 8 };

/* Takes from `vector` its projection onto `count` orthonormal rows, and returns the length of what
 * is left. Each has `stride` numbers, which is a multiple of PROJECTION_GRAIN. */
typedef double projection_remover(double *vector, const double *rows, size_t count, size_t stride);
SIMD_DECLARE(projection_remover, spectrum_remove_projection);

/* Replaces each of `count` ranks by that eigenvalue of a symmetric tridiagonal matrix, where rank 0
 * is the least. The size - 1 numbers `beside` the diagonal must be positive. */
typedef void eigenvalue_finder(const double *diagonal, const double *beside, size_t size,
                               double *ranks, size_t count);
SIMD_DECLARE(eigenvalue_finder, spectrum_find_eigenvalues);
