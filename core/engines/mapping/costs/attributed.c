#include "core/engines/mapping/costs/attributed.h"

#include "core/engines/mapping/costs/vectors.h"

/* The features are a label histogram, padding to a multiple of 8 bytes, this, and then the arrays
 * in the order of lay_out(). */
typedef struct {
    uint32_t half_edges, measured_count, measurement_count;
    uint16_t weighted, typed;
} graph_shape;

/* NULL for an array that the graph does not have. */
static const void *take(const char *base, size_t *size, bool present, size_t bytes) {
    if (!present) return NULL;
    *size += bytes;
    return base ? base + *size - bytes : NULL;
}

/* Points `self`, which has its histogram, at arrays that start at `base`, and returns their size.
 */
static size_t lay_out(const graph_shape *shape, const char *base, vector_graph *self) {
    size_t size = 0, vertices = self->histogram.vertex_count, half_edges = shape->half_edges;
    size_t columns = self->measurement_count = shape->measurement_count;
    self->measured_count = shape->measured_count;
    self->measurements =
        take(base, &size, columns, shape->measured_count * columns * sizeof(double));
    self->weights = take(base, &size, shape->weighted, half_edges * sizeof(double));
    self->label_axes = take(base, &size, true, vertices * sizeof(uint32_t));
    self->first = take(base, &size, true, (vertices + 1) * sizeof(uint32_t));
    self->neighbours = take(base, &size, true, half_edges * sizeof(uint32_t));
    self->type_axes = take(base, &size, shape->typed, half_edges * sizeof(uint32_t));
    self->measurement_axes = take(base, &size, columns, columns * sizeof(uint32_t));
    return size;
}

vector_graph attributed_graph_of(span features, const scaler *units) {
    vector_graph self = {label_histogram_of(features), .scaler = units};
    size_t counts = roundup(self.histogram.label_count, 2);
    const graph_shape *shape = (const void *)(self.histogram.counts + counts);
    lay_out(shape, (const char *)(shape + 1), &self);
    return self;
}

/* ---- Extraction ---- */

static uint64_t measurement_code(uint32_t column) {
    return hash_mix(0x6d65617375726564 + (uint64_t)column);
}

/* The codes are those of the measurements, and then of each half-edge's type. */
static bool open_axes(const adjacency *source, const graph_shape *shape, graph_axes *axes,
                      work_context *context, failure *why) {
    size_t columns = shape->measurement_count, types = shape->typed ? shape->half_edges : 0;
    uint64_t *codes = ALLOCATE(uint64_t, columns + types);
    if (!codes) return failure_no_memory(why);
    for (size_t i = 0; i < columns; i++) codes[i] = measurement_code(i);
    for (size_t e = 0; e < types; e++) codes[columns + e] = source->edge_types[e];
    bool opened = graph_axes_open(axes, source, codes, columns + types, context, why);
    free(codes);
    return opened;
}

typedef struct {
    double weight;
    uint32_t half_edge;
} weighted_half_edge;

static int lightest_first(const void *a, const void *b) {
    return COMPARE(((const weighted_half_edge *)a)->weight,
                   ((const weighted_half_edge *)b)->weight);
}

/* A neighbour's vector comes along the arc that arrives from it. If the only arc leaves, the vector
 * comes back along that one, and the edge's type tells the two cases apart. */
static double weight_from_neighbour(const adjacency *source, uint32_t half_edge) {
    bool arrives = !(adjacency_type(source, half_edge) & EDGE_HAS_NO_ARC_IN);
    return adjacency_weight(source, half_edge, arrives);
}

static bool fill_edges(const adjacency *source, const graph_axes *axes, const vector_graph *self) {
    uint32_t count = source->first[source->vertex_count];
    weighted_half_edge *order = ALLOCATE(weighted_half_edge, count);
    if (!order) return false;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            order[e] = (weighted_half_edge){weight_from_neighbour(source, e), e};
        if (self->weights)
            qsort(order + source->first[v], adjacency_degree(source, v), sizeof *order,
                  lightest_first);
    }
    for (uint32_t e = 0; e < count; e++) {
        uint32_t given = order[e].half_edge;
        ((uint32_t *)self->neighbours)[e] = source->neighbours[given];
        if (self->weights) ((double *)self->weights)[e] = order[e].weight;
        if (self->type_axes)
            ((uint32_t *)self->type_axes)[e] = axes->of_code[self->measurement_count + given];
    }
    free(order);
    return true;
}

static bool append_graph(const adjacency *source, const graph_shape *shape, const graph_axes *axes,
                         buffer *out, growing_claim *claim, failure *why) {
    vector_graph self = {axes->histogram};
    size_t size = lay_out(shape, NULL, &self), vertices = source->vertex_count;
    label_histogram_append(&axes->histogram, out);
    if (axes->histogram.label_count % 2) BUFFER_PUSH(out, uint32_t, 0);
    buffer_append(out, shape, sizeof *shape);
    if (!claim_grow(claim, out->size + size, why)) return false;
    char *arrays = buffer_extend(out, size);
    if (!arrays || out->failed) return failure_no_memory(why);
    lay_out(shape, arrays, &self);
    memcpy((void *)self.label_axes, axes->of_vertex, vertices * sizeof(uint32_t));
    memcpy((void *)self.first, source->first, (vertices + 1) * sizeof(uint32_t));
    if (self.measurement_count) {
        memcpy((void *)self.measurement_axes, axes->of_code,
               self.measurement_count * sizeof(uint32_t));
        memcpy((void *)self.measurements, source->measurements,
               (size_t)self.measured_count * self.measurement_count * sizeof(double));
    }
    return fill_edges(source, axes, &self) || failure_no_memory(why);
}

/* The vertices that stand for edges come last, and have no measurements. */
static graph_shape shape_of(const adjacency *source) {
    uint32_t own = source->vertex_count;
    while (own && source->labels[source->label_of[own - 1]].of_edge) own--;
    return (graph_shape){source->first[source->vertex_count], own,
                         own ? source->measurement_count : 0, source->weighted,
                         source->edge_types != NULL};
}

static bool extract(const adjacency *source, uint32_t level_count, buffer *out,
                    work_context *context, failure *why) {
    (void)level_count;
    graph_shape shape = shape_of(source);
    graph_axes axes = {0};
    growing_claim claim = {context};
    bool ok = claim_grow(&claim, shape.half_edges * sizeof(weighted_half_edge), why) &&
              open_axes(source, &shape, &axes, context, why) &&
              append_graph(source, &shape, &axes, out, &claim, why);
    graph_axes_close(&axes);
    claim_release(&claim);
    return ok;
}

/* ---- Points ---- */

static bool derive(const mapping_model *model, span features, buffer *out, work_context *context,
                   failure *why) {
    vector_graph source = attributed_graph_of(features, model->scaler);
    return aggregate_into_tables(&source, 0, model->level_count, out, context, why);
}

static bool list_points(const adjacency *source, const point_space *space, point_list *vectors,
                        buffer *out, work_context *context, failure *why) {
    buffer features = {0};
    growing_claim claim = {context};
    bool ok =
        extract(source, 0, &features, context, why) && claim_cover(&claim, features.capacity, why);
    if (ok) {
        vector_graph opened = attributed_graph_of(buffer_span(&features), space->scaler);
        if (out) label_histogram_append(&opened.histogram, out);
        ok = aggregate_to_level(&opened, space->level, vectors, context, why);
    }
    buffer_free(&features);
    claim_release(&claim);
    return ok;
}

const mapping_cost COST_ATTRIBUTED = {
    .extract = extract,
    .derive = derive,
    .list_points = list_points,
    EUCLIDEAN_COST,
};
