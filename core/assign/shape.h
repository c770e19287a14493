/* How lanes code walks along a row of a cost matrix: a chunk of columns at a time.
 *
 * Most problems are narrow, one chunk wide. RETURN_WITH_SHAPE compiles a function once for each
 * such width, so that its loops unroll and its vectors stay in registers, and once for all wider
 * ones. */
#pragma once

#include <string.h>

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

/* Rows are taken ASSIGN_QUAD at a time wherever a number is wanted for each. */
#define EACH_QUAD(first, problem)                                                                  \
    for (size_t first = 0, row_end = (problem)->row_count; (first) < row_end;                      \
         (first) += ASSIGN_QUAD)
#define EACH_IN_QUAD(i) UNROLLED for (size_t i = 0; (i) < ASSIGN_QUAD; (i)++)

/* Fills the last quad with copies of the last row. They demand nothing, so they change no column's
 * minimum or sum. */
LANES_INLINE void pad_rows(shape size, const assignment *self) {
    size_t rows = self->row_count;
    lanes *last = row_of(size, self, (ptrdiff_t)rows - 1);
    EACH_VECTOR(v, size) {
        lanes costs = last[v];
        for (size_t i = 1; i < ASSIGN_QUAD; i++) last[i * size.width + v] = costs;
    }
    memset(self->demands + rows, 0, (ASSIGN_QUAD - 1) * sizeof *self->demands);
}

/* The least reduced cost in each of four rows, as a quad. */
LANES_INLINE lanes least_reduced_costs(shape size, const lanes *costs, const lanes *duals) {
    lanes least[ASSIGN_QUAD];
    EACH_IN_QUAD(i) least[i] = costs[i * size.width] + duals[0];
    EACH_VECTOR(v, size) {
        if (v == 0) continue;
        EACH_IN_QUAD(i) least[i] = lanes_min(least[i], costs[i * size.width + v] + duals[v]);
    }
    return lanes_quad_of_least(least);
}

/* A narrow row is copied to `registers`, so that stores elsewhere cannot be taken to change it. */
LANES_INLINE const lanes *held(shape size, const lanes *row, lanes registers[MAX_CHUNK]) {
    if (!is_narrow(size)) return row;
    EACH_IN_CHUNK(v, size) registers[v] = row[v];
    return registers;
}
