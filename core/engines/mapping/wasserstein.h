/* The 1-Wasserstein distance between two graphs' continuous Weisfeiler-Lehman embeddings
 * (Togninalli et al., 2019). With x_0 and e as in costs/aggregation.h,
 *
 *   x_t(v) = (x_{t-1}(v) + Σ w(u, v) · (x_{t-1}(u) + e(v, u)) / deg(v)) / 2,
 *
 * and v's point is x_0(v) to x_h(v) end to end. A graph spreads a unit of mass evenly over its
 * points, and the empty graph puts it at the origin. Points are a Euclidean distance apart. */
#pragma once

#include "core/assign/transport.h"
#include "core/engines/mapping/costs/aggregation.h"

/* One graph's points. It borrows the codes of its axes from the features. */
typedef struct {
    label_histogram axes;
    uint32_t count, level_count;

    /* By axis, then level, then point. Points are padded as transport_padded() says, with copies of
     * the first, so that the padding brings no new cost. */
    float *coordinates;
} point_cloud;

/* The caller frees `coordinates`, even on failure, and they stay in `claim`. */
bool wasserstein_embed(const vector_graph *source, uint32_t level_count, point_cloud *self,
                       growing_claim *claim, failure *why);

/* Neither graph may have more than TRANSPORT_MAX_SIZE points. The result is the same, bit for bit,
 * either way round. */
typedef bool wasserstein_solver(const point_cloud *a, const point_cloud *b, arena *memory,
                                double *distance, failure *why);
SIMD_DECLARE(wasserstein_solver, wasserstein_distance);
