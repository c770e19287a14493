/* The Wasserstein Weisfeiler-Lehman kernel (Togninalli et al., 2019): exp(-d/σ), where d is the
 * cost of the optimal transport between two graphs' vertices.
 *
 * The continuous form is in core/engines/mapping/wasserstein.h. In the categorical form, moving a
 * vertex costs the share of the levels at which its label changes. Each level refines the one
 * before, so that is a tree metric, and its optimal transport has a closed form: at each level,
 * only the mass that the two histograms do not share moves. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "core/base/counter.h"
#include "core/engines/mapping/costs/attributed.h"
#include "core/engines/mapping/operations.h"
#include "core/engines/mapping/wasserstein.h"
#include "core/graph/refinement.h"
#include "core/kernels/node_labels.h"

/* All levels make one distance, so no depth shares any work with another. */
static const parameter DEPTH = {
    .name = "h",
    .summary = "How many rounds of relabeling.",
    .type = TYPE_INTEGER,
    .effect = AFFECTS_FEATURES,
    .default_value = 3,
    .maximum = MAX_DEPTH,
    .fine_grid = NUMBER_LIST(0, 1, 3, 5),
    .coarse_grid = NUMBER_LIST(1, 3, 5),
};

static const parameter SIGMA = {
    .name = "sigma",
    .summary = "The width: a number, or \"auto\" for the median distance.",
    .type = TYPE_SCALE,
    .effect = AFFECTS_VALUE,
    .fine_grid = NUMBER_LIST(0.25, 1, 4),
    .coarse_grid = NUMBER_LIST(0.25, 1),
};

/* ---- Features ---- */

/* The features are those of COST_ATTRIBUTED, then the count of each label of each level by
 * ascending key, and last this. */
typedef struct {
    uint64_t entry_count;
    uint32_t vertex_count;
    uint32_t has_numbers; /* weights or measurements */
} summary;

static const summary *summary_of(span features) {
    return (const summary *)(features.data + features.size) - 1;
}

static bool count_levels(const adjacency *source, size_t levels, counter *counts,
                         work_context *context, failure *why) {
    size_t vertices = source->vertex_count;
    uint64_t *room = ALLOCATE(uint64_t, 2 * vertices);
    if (!room) return failure_no_memory(why);
    counter_start(counts, levels * vertices);
    for (uint32_t v = 0; v < vertices; v++) room[v] = adjacency_code(source, v);
    bool going = true;
    for (size_t level = 0; level < levels && (going = context_continue(context, why)); level++) {
        uint64_t *codes = room + level % 2 * vertices;
        if (level) refine_labels(source, room + !(level % 2) * vertices, codes);
        for (size_t v = 0; v < vertices; v++) counter_add(counts, hash_mix(codes[v] + level), 1);
    }
    free(room);
    counter_sort(counts);
    return going && (!counts->failed || failure_no_memory(why));
}

static bool extract_shown(const kernel_spec *spec, const adjacency *source, buffer *out,
                          work_context *context, failure *why) {
    size_t levels = spec_integer(spec, &DEPTH) + 1;
    growing_claim claim = {context};
    counter counts = {0};
    bool extracted =
        COST_ATTRIBUTED.extract(source, 0, out, context, why) &&
        claim_grow(&claim, out->size + 4 * levels * source->vertex_count * sizeof(counter_entry),
                   why) &&
        count_levels(source, levels, &counts, context, why);
    if (extracted) {
        buffer_append(out, &(uint64_t){0}, -out->size % sizeof(uint64_t));
        buffer_append(out, counts.entries, counts.used * sizeof *counts.entries);
        BUFFER_PUSH(
            out, summary,
            {counts.used, source->vertex_count, source->weighted || source->measurement_count});
    }
    counter_free(&counts);
    claim_release(&claim);
    return extracted;
}

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return node_labels_extract(extract_shown, spec, source, out, context, why);
}

/* ---- Distances ---- */

/* A vertex's mass is the other graph's vertex count, so that all sums are whole. */
static double categorical_distance(const summary *a, const summary *b, uint64_t levels) {
    if (!a->vertex_count || !b->vertex_count) return a->vertex_count != b->vertex_count;
    const counter_entry *a_end = (const void *)a, *x = a_end - a->entry_count;
    const counter_entry *b_end = (const void *)b, *y = b_end - b->entry_count;
    uint64_t all = levels * a->vertex_count * b->vertex_count, staying = 0;
    while (x < a_end && y < b_end) {
        uint64_t left = x->key, right = y->key;
        staying += MIN(x->count * b->vertex_count, y->count * a->vertex_count) * (left == right);
        x += left <= right;
        y += left >= right;
    }
    return (double)(all - MIN(staying, all)) / (double)all;
}

static const scaler *scaler_of(const kernel_spec *spec) {
    return (const scaler *)spec_value(spec, &PARAMETER_SCALER)->fitted;
}

/* Whether the graphs that the kernel was fitted on had measurements or weights. */
static bool fitted_on_numbers(const kernel_spec *spec) {
    const scaler *units = scaler_of(spec);
    return units && (units->column_count || units->weight_unit != 1);
}

/* A tile's graphs are embedded at their first continuous pair. */
typedef struct {
    const scaler *units;
    uint32_t levels;
    point_cloud *rows, column;
    growing_claim row_claim, column_claim;
    arena memory;
} embeddings;

static bool embed(const embeddings *self, span features, point_cloud *cloud, growing_claim *claim,
                  failure *why) {
    if (cloud->coordinates) return true;
    vector_graph source = attributed_graph_of(features, self->units);
    if (source.histogram.vertex_count > TRANSPORT_MAX_SIZE)
        return failure_set(why, FAILURE_LIMIT, "assignment_limit",
                           "A graph has %" PRIu32 " vertices, and wwl takes at most %d where there "
                           "are measurements or weights. Filter the graph out, or set "
                           "\"node_attributes\" and \"edge_weights\" to false.",
                           source.histogram.vertex_count, TRANSPORT_MAX_SIZE);
    return wasserstein_embed(&source, self->levels, cloud, claim, why);
}

static bool continuous_distance(embeddings *self, span row, uint32_t position, span column,
                                double *distance, failure *why) {
    return context_continue(self->memory.context, why) &&
           embed(self, row, &self->rows[position], &self->row_claim, why) &&
           embed(self, column, &self->column, &self->column_claim, why) &&
           SIMD_CHOSEN(wasserstein_distance)(&self->rows[position], &self->column, &self->memory,
                                             distance, why);
}

static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    embeddings self = {scaler_of(spec),
                       spec_integer(spec, &DEPTH) + 1,
                       ALLOCATE_ZEROED(point_cloud, pairs->rows.count),
                       .row_claim = {context},
                       .column_claim = {context},
                       .memory = {context}};
    if (!self.rows) return failure_no_memory(why);
    double sigma = spec_value(spec, &SIGMA)->scale[0];
    bool always_continuous = fitted_on_numbers(spec), ok = true;
    for (uint32_t c = 0; ok && c < pairs->columns.count; c++) {
        span column = slice_features(pairs->columns, c);
        for (uint32_t r = 0; ok && r < (pairs->upper_only ? c + 1 : pairs->rows.count); r++) {
            span row = slice_features(pairs->rows, r);
            const summary *a = summary_of(row), *b = summary_of(column);
            double distance = 0;
            if (always_continuous || a->has_numbers || b->has_numbers)
                ok = continuous_distance(&self, row, r, column, &distance, why);
            else
                distance = categorical_distance(a, b, self.levels);
            double value = out->values ? exp(-distance / sigma) : 0;
            tile_scores_set(out, r, c, (pair_score){value < DBL_MIN ? 0 : value, distance});
        }
        free(self.column.coordinates);
        self.column.coordinates = NULL;
        claim_release(&self.column_claim);
    }
    for (uint32_t r = 0; r < pairs->rows.count; r++) free(self.rows[r].coordinates);
    free(self.rows);
    claim_release(&self.row_claim);
    arena_free(&self.memory);
    return ok;
}

/* The categorical form is linear in a graph's size. */
static bool accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why) {
    graph_parts parts = kernel_parts(spec);
    bool has_numbers = (parts.weights && subject->flags & GRAPH_HAS_WEIGHTS) ||
                       (parts.measurements && subject->flags & GRAPH_HAS_MEASUREMENTS);
    return !has_numbers || kernel_can_match(spec, subject, limits, why);
}

/* Continuous pairs are called cheaper than they are, for tiles that are large enough to spread the
 * cost of embedding their graphs. */
static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    return fitted_on_numbers(spec) ? row_vertices * column_vertices / 2
                                   : 5 * (row_vertices + column_vertices);
}

const kernel KERNEL_WWL = {
    .name = "wwl",
    .summary = "Wasserstein Weisfeiler-Lehman: the cheapest transport between the vertices",
    .family = "transport",
    .features_name = "wasserstein-1",
    .parameters = {&DEPTH, &SIGMA, MAPPING_PARAMETERS, &PARAMETER_NODE_LABELS,
                   &PARAMETER_EDGE_WEIGHTS, &PARAMETER_NODE_ATTRIBUTES, &PARAMETER_SCALER},
    .operations =
        &(const kernel_operations){extract, score, accepts, pair_cost, .fit = mapping_fit},
    .definition = &(const mapping_definition){.sigma = &SIGMA},
};
