/* GraphHopper's sum over pairs of points: Σ ⟨table(p), table(q)⟩ · exp(-Σ gap²), where a gap is the
 * scaled difference of one measurement. */
#pragma once

#include "core/base/context.h"
#include "core/simd/simd.h"

/* Each array may be read this many numbers past its end, and those must be finite. */
enum { PAIR_SUM_LANES = 8 };

/* Some consecutive points of a graph. Entry or measurement i of point p is number i * stride + p.
 */
typedef struct {
    const double *tables, *measurements;
    size_t count, stride, entry_count, measurement_count;
} point_run;

typedef struct {
    double mean;   /* stands in for a measurement that a point lacks */
    double factor; /* finite; turns a difference into a gap */
} column_scale;

/* Adds to `sum`, in an order that is the same on every instruction set. Fails only when the work is
 * cancelled. */
typedef bool pair_summer(const point_run *rows, const point_run *columns,
                         const column_scale *scales, double *sum, work_context *context,
                         failure *why);
SIMD_DECLARE(pair_summer, pair_sum);
