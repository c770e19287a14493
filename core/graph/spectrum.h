/* The spectral embedding of a graph: a coordinate for each of its leading eigenvectors. */
#pragma once

#include "core/base/context.h"
#include "core/graph/adjacency.h"

/* Takes the `count` eigenvalues of greatest magnitude of the symmetric matrix whose entries are the
 * arcs' mean weights, where a positive one wins a tie, and orders them by falling value. For each,
 * it writes a number from 0 to 1 for every vertex: the absolute value of its entry in the unit
 * eigenvector.
 *
 * A repeated eigenvalue has no one eigenvector. Each of its copies gets the root mean square over
 * an orthonormal basis of the eigenspace, which is the same for every basis. So the result does not
 * depend on the order of the vertices, but for rounding.
 *
 * Needs count <= vertex_count. Most graphs take time and memory about linear in their size. It is
 * cubic and quadratic at worst: where the leading eigenvalues crowd together, as in a long path. */
bool spectral_embedding(const adjacency *source, uint32_t count, double *coordinates,
                        work_context *context, failure *why);
