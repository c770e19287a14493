/* A lane for each column. A vector holds as many doubles as the instruction set has room for, and
 * column c always adds to partial sum c mod PAIR_SUM_LANES, so every set gives the same bits. */
#include <math.h>
#include <string.h>

#include "core/engines/hopper/pair_sum.h"
#include "core/simd/lanes.h"

enum { WIDTH = LANES / 2, ROWS_AT_ONCE = 4 };

typedef double doubles __attribute__((vector_size(8 * WIDTH)));
typedef int64_t double_bits __attribute__((vector_size(8 * WIDTH)));

LANES_INLINE doubles load(const double *from) {
    doubles loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

/* exp(-x) for x ≥ 0, to within 1e-12 of itself, and 0 from 700 on. With x = n·ln 2 - r for a whole
 * n, it is 2^-n times Taylor's series for exp(r), grouped by Estrin's scheme. */
LANES_INLINE doubles falling_exponential(doubles x) {
    static const double ROUNDER = 0x1.8p52; /* adding it leaves n in the low bits */
    double_bits in_range = x < 700;
    x = (doubles)((double_bits)x & in_range);
    doubles shifted = x * M_LOG2E + ROUNDER;
    doubles r = (shifted - ROUNDER) * M_LN2 - x, r2 = r * r, r4 = r2 * r2;
    doubles low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
    doubles middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
    doubles high = (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800);
    doubles series = low + r4 * (middle + r4 * high);
    return (doubles)(((double_bits)series - (((double_bits)shifted & 0x7ff) << 52)) & in_range);
}

/* The terms of `height` rows with one vector of columns, added up. */
LANES_INLINE doubles sum_terms(const point_run *rows, size_t row, size_t height,
                               const point_run *columns, size_t column,
                               const column_scale *scales) {
    doubles products[ROWS_AT_ONCE] = {0}, squares[ROWS_AT_ONCE] = {0}, sum = {0};
    for (size_t e = 0; e < MIN(rows->entry_count, columns->entry_count); e++) {
        doubles entries = load(columns->tables + e * columns->stride + column);
        for (size_t i = 0; i < height; i++)
            products[i] += entries * rows->tables[e * rows->stride + row + i];
    }
    size_t measurements = MAX(rows->measurement_count, columns->measurement_count);
    for (size_t m = 0; m < measurements; m++) {
        doubles theirs = m < columns->measurement_count
                             ? load(columns->measurements + m * columns->stride + column)
                             : scales[m].mean - (doubles){0};
        for (size_t i = 0; i < height; i++) {
            double own = m < rows->measurement_count
                             ? rows->measurements[m * rows->stride + row + i]
                             : scales[m].mean;
            doubles gap = (theirs - own) * scales[m].factor;
            squares[i] += gap * gap;
        }
    }
    for (size_t i = 0; i < height; i++)
        sum += measurements ? products[i] * falling_exponential(squares[i]) : products[i];
    return sum;
}

LANES_INLINE void add_rows(const point_run *rows, size_t row, size_t height,
                           const point_run *columns, const column_scale *scales, doubles *sums) {
    static const double POSITIONS[PAIR_SUM_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    for (size_t column = 0; column < columns->count; column += WIDTH) {
        double_bits present = load(POSITIONS) < (double)(columns->count - column);
        doubles terms = sum_terms(rows, row, height, columns, column, scales);
        sums[column % PAIR_SUM_LANES / WIDTH] += (doubles)((double_bits)terms & present);
    }
}

bool LANES_NAME(pair_sum)(const point_run *rows, const point_run *columns,
                          const column_scale *scales, double *sum, work_context *context,
                          failure *why) {
    doubles sums[PAIR_SUM_LANES / WIDTH] = {0};
    size_t row = 0, numbers = columns->count * (columns->entry_count + columns->measurement_count);
    for (; row + ROWS_AT_ONCE <= rows->count; row += ROWS_AT_ONCE) {
        if (numbers > 1 << 14 && !context_continue(context, why)) return false;
        add_rows(rows, row, ROWS_AT_ONCE, columns, scales, sums);
    }
    /* A constant height keeps the sums in registers. */
    if (rows->count - row == 3) add_rows(rows, row, 3, columns, scales, sums);
    if (rows->count - row == 2) add_rows(rows, row, 2, columns, scales, sums);
    if (rows->count - row == 1) add_rows(rows, row, 1, columns, scales, sums);
    for (size_t lane = 0; lane < PAIR_SUM_LANES; lane++) *sum += sums[lane / WIDTH][lane % WIDTH];
    return true;
}
