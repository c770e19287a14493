#include "core/engines/mapping/wasserstein.h"

/* Sums of many squares of these fit a float. */
static const double MAX_FLOAT_COORDINATE = 1e15;

/* Vectors are `axes` doubles a vertex. */
static void start_vectors(const vector_graph *source, size_t axes, double *vectors) {
    for (uint32_t v = 0; v < source->histogram.vertex_count; v++, vectors += axes) {
        vectors[source->label_axes[v]] = 1;
        for (uint32_t i = 0; v < source->measured_count && i < source->measurement_count; i++)
            vectors[source->measurement_axes[i]] = vector_graph_measurement(source, v, i);
    }
}

static void average_neighbours(const vector_graph *source, size_t axes, const double *before,
                               uint32_t vertex, double *restrict sum) {
    uint32_t begin = source->first[vertex], end = source->first[vertex + 1];
    memset(sum, 0, axes * sizeof *sum);
    for (uint32_t e = begin; e < end; e++) {
        const double *neighbour = before + source->neighbours[e] * axes;
        double weight = vector_graph_weight(source, e);
        for (size_t axis = 0; axis < axes; axis++) sum[axis] += weight * neighbour[axis];
        if (source->type_axes && source->type_axes[e] != NO_AXIS)
            sum[source->type_axes[e]] += weight;
    }
    double share = 1.0 / MAX(end - begin, 1);
    for (size_t axis = 0; axis < axes; axis++)
        sum[axis] = coordinate_clamped((before[vertex * axes + axis] + sum[axis] * share) / 2);
}

static void store_level(point_cloud *self, uint32_t level, const double *vectors) {
    size_t axes = self->axes.label_count, padded = transport_padded(self->count);
    for (size_t axis = 0; axis < axes; axis++) {
        float *out = self->coordinates + (axis * self->level_count + level) * padded;
        for (size_t v = 0; v < self->count; v++)
            out[v] = (float)MAX(MIN(vectors[v * axes + axis], MAX_FLOAT_COORDINATE),
                                -MAX_FLOAT_COORDINATE);
        for (size_t v = self->count; v < padded; v++) out[v] = out[0];
    }
}

bool wasserstein_embed(const vector_graph *source, uint32_t level_count, point_cloud *self,
                       growing_claim *claim, failure *why) {
    size_t vertices = source->histogram.vertex_count, axes = source->histogram.label_count;
    *self = (point_cloud){source->histogram, MAX(vertices, 1), level_count};
    size_t size = MAX(axes, 1) * level_count * transport_padded(self->count) * sizeof(float);
    size_t cells = self->count * axes;
    growing_claim scratch = {claim->context};
    if (!claim_grow(claim, size, why) || !claim_grow(&scratch, 2 * cells * sizeof(double), why))
        return false;
    self->coordinates = aligned_alloc(ARENA_ALIGNMENT, size);
    double *room = ALLOCATE_ZEROED(double, 2 * cells);
    bool ok = (self->coordinates && room) || failure_no_memory(why);
    if (ok) start_vectors(source, axes, room);
    for (uint32_t level = 0; ok && level < level_count; level++) {
        double *vectors = room + level % 2 * cells, *before = room + !(level % 2) * cells;
        for (uint32_t v = 0; ok && level && v < vertices; v++) {
            average_neighbours(source, axes, before, v, vectors + v * axes);
            ok = v % 16 < 15 || context_continue(claim->context, why);
        }
        store_level(self, level, vectors);
    }
    free(room);
    claim_release(&scratch);
    return ok;
}
