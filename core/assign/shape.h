/* How lanes code walks along a row of a cost matrix: a chunk of columns at a time.
 *
 * Most problems are narrow, one chunk wide. RETURN_WITH_SHAPE compiles a function once for each
 * such width, so that its loops unroll and its vectors stay in registers, and once for all wider
 * ones. */
#pragma once

#include "core/assign/solver.h"
#include "core/simd/lanes.h"

/* Both count vectors. The chunk is a constant, and divides the width. */
typedef struct {
    size_t width, chunk;
} shape;

enum { MAX_CHUNK = ASSIGN_NARROW / LANES };

LANES_INLINE bool is_narrow(shape size) { return size.width == size.chunk; }
LANES_INLINE signed_lanes is_absent(lanes duals) { return (signed_lanes)duals < 0; }

/* A row of costs, or one of the arrays that lie before them. */
LANES_INLINE lanes *row_of(shape size, const assignment *problem, ptrdiff_t row) {
    return (lanes *)problem->costs + row * (ptrdiff_t)size.width;
}

#define EACH_CHUNK(first, size)                                                                    \
    for (size_t first = 0; (first) < (size).width; (first) += (size).chunk)
#define EACH_IN_CHUNK(v, size) UNROLLED for (size_t v = 0; (v) < (size).chunk; (v)++)
#define EACH_VECTOR(v, size)                                                                       \
    EACH_CHUNK(chunk_start, size)                                                                  \
    UNROLLED for (size_t v = chunk_start, k = 0; k < (size).chunk; (v)++, k++)

#define SHAPE_CALL(columns, chunk, function, ...)                                                  \
    function((shape){(columns) / LANES, (chunk) / LANES}, __VA_ARGS__)

/* RETURN_WITH_SHAPE returns function(shape, arguments...), for columns from assign_padded().
 * Sanitizers take minutes over nine copies of everything, and learn nothing more from them. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define UNROLLED
#define RETURN_WITH_SHAPE(columns, ...)                                                            \
    return SHAPE_CALL(columns, (columns) > ASSIGN_NARROW ? ASSIGN_WIDE_CHUNK : (columns),          \
                      __VA_ARGS__)
#else
#ifdef __clang__
#define UNROLLED _Pragma("unroll")
#else
#define UNROLLED _Pragma("GCC unroll 16")
#endif
#define SHAPE_CASE(columns, ...)                                                                   \
    case columns:                                                                                  \
        if ((columns) % LANES) __builtin_unreachable();                                            \
        return SHAPE_CALL(columns, columns, __VA_ARGS__)
#define RETURN_WITH_SHAPE(columns, ...)                                                            \
    switch (columns) {                                                                             \
        SHAPE_CASE(8, __VA_ARGS__);                                                                \
        SHAPE_CASE(16, __VA_ARGS__);                                                               \
        SHAPE_CASE(24, __VA_ARGS__);                                                               \
        SHAPE_CASE(32, __VA_ARGS__);                                                               \
        SHAPE_CASE(40, __VA_ARGS__);                                                               \
        SHAPE_CASE(48, __VA_ARGS__);                                                               \
        SHAPE_CASE(56, __VA_ARGS__);                                                               \
        SHAPE_CASE(64, __VA_ARGS__);                                                               \
    default:                                                                                       \
        if ((columns) <= ASSIGN_NARROW) __builtin_unreachable();                                   \
        return SHAPE_CALL(columns, ASSIGN_WIDE_CHUNK, __VA_ARGS__);                                \
    }
#endif

/* A row's least reduced cost, in every lane. */
LANES_INLINE lanes least_reduced_cost(shape size, const lanes *costs, const lanes *duals) {
    lanes least = lanes_of(UINT32_MAX);
    EACH_VECTOR(v, size) {
        least = v == 0 ? costs[v] + duals[v] : lanes_min(least, costs[v] + duals[v]);
    }
    return lanes_least(least);
}
