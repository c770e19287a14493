/* The GraphHopper kernel (Feragen et al., 2013): over all pairs of shortest paths of one length,
 * the sum of a vertex kernel on the vertices that they reach at the same time. That equals
 * Σ ⟨M(u), M(v)⟩ · k(u, v) over pairs of vertices, for the tables M of occurrences.h.
 *
 * k is 0 between different labels, so the features are runs of points, one for each label. Under
 * the Gaussian kernel a point is a vertex. Without measurements, a run is one point: the sum of its
 * vertices' tables. The linear kernel has such a sum for each measurement, weighted by it. */
#include "core/base/hash.h"
#include "core/engines/hopper/occurrences.h"
#include "core/engines/hopper/pair_sum.h"
#include "core/engines/mapping/parameters.h"
#include "core/engines/mapping/scaler_fit.h"
#include "core/graph/incident_labels.h"
#include "core/interface/inner_product.h"
#include "core/kernels/node_labels.h"

enum { VERTEX_KERNEL_GAUSSIAN, VERTEX_KERNEL_LINEAR };

static const parameter VERTEX_KERNEL = {
    .name = "vertex_kernel",
    .summary = "How two vertices' measurements are compared.",
    .type = TYPE_CHOICE,
    .effect = AFFECTS_FEATURES,
    .choices = (const char *const[]){"gaussian", "linear", NULL},
};

static const parameter SIGMA = {
    .name = "sigma",
    .summary = "The Gaussian's width on standardized measurements: a number, or \"auto\".",
    .type = TYPE_SCALE,
    .effect = AFFECTS_DISTANCES,
    .fine_grid = NUMBER_LIST(0.5, 1, 2),
    .coarse_grid = NUMBER_LIST(1),
};

static const parameter LENGTH = {
    .name = "length",
    .summary = "The most edges in a path.",
    .type = TYPE_INTEGER,
    .effect = AFFECTS_FEATURES,
    .default_value = 100,
    .maximum = 1000,
    .fine_grid = NUMBER_LIST(2, 4, 100),
    .coarse_grid = NUMBER_LIST(4, 100),
};

/* Any sum of products of such entries stays below 1e300. */
static const double MAX_ENTRY = 1e140;

/* ---- Features ---- */

/* A key's top bit says that its vertices stand for edges, which have no measurements. Its low bits
 * are 0, or under the linear kernel the number of a measurement, from 1. */
#define KEY_OF_EDGE ((uint64_t)1 << 63)
enum { KEY_COLUMN_BITS = 16 };

typedef struct {
    uint64_t key;
    uint32_t first, count;
} stored_run;

/* The features are this, the runs by ascending key, then as in a point_run the measurements, the
 * folded tables and any whole tables, and last PAIR_SUM_LANES zeros.
 *
 * In an undirected graph each path has a reverse, so a table's entries for one length read the same
 * backwards. A folded table has the mean of each two such entries, and half of a middle entry
 * twice. If either of two tables is symmetric, their product is twice that of the folded ones. So
 * only a graph with other tables keeps them whole. */
typedef struct {
    uint32_t run_count, point_count, folded_count, whole_count; /* entries in a table */
    uint32_t measured_count, measurement_count;
    stored_run runs[];
} hopper_graph;

static const hopper_graph *hopper_graph_of(span features) { return (const void *)features.data; }

static double *measurements_of(const hopper_graph *self) {
    return (double *)(self->runs + self->run_count);
}

static double *folded_tables_of(const hopper_graph *self) {
    return measurements_of(self) + (size_t)self->measurement_count * self->point_count;
}

static double *whole_tables_of(const hopper_graph *self) {
    return folded_tables_of(self) + (size_t)self->folded_count * self->point_count;
}

static size_t number_count(const hopper_graph *self) {
    return ((size_t)self->measurement_count + self->folded_count + self->whole_count) *
           self->point_count;
}

/* ---- Extraction ---- */

typedef struct {
    uint64_t key;
    uint64_t digest; /* of its numbers, for an order that the vertices' numbering has no part in */
    uint32_t vertex;
} keyed_vertex;

typedef struct {
    const adjacency *source;
    bool linear;
    occurrence_tables counts;
    keyed_vertex *order;
    work_context *context;
} extraction;

static int by_key_and_digest(const void *a, const void *b) {
    const keyed_vertex *x = a, *y = b;
    return x->key != y->key ? COMPARE(x->key, y->key) : COMPARE(x->digest, y->digest);
}

static const double *table_at(const extraction *self, uint32_t vertex) {
    return self->counts.tables + vertex * self->counts.entry_count;
}

static const double *measurements_at(const extraction *self, uint32_t vertex) {
    return self->source->measurements + (size_t)vertex * self->source->measurement_count;
}

static void sort_vertices(const extraction *self) {
    const adjacency *source = self->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint64_t key = hash_mix(code_with_edge_labels(source, v)) >> 1, digest = 0;
        key = key >> KEY_COLUMN_BITS << KEY_COLUMN_BITS;
        if (source->labels[source->label_of[v]].of_edge) key |= KEY_OF_EDGE;
        if (source->measurement_count) {
            digest = hash_bytes(table_at(self, v), self->counts.entry_count * sizeof(double), 0);
            digest = hash_bytes(measurements_at(self, v),
                                source->measurement_count * sizeof(double), digest);
        }
        self->order[v] = (keyed_vertex){key, digest, v};
    }
    qsort(self->order, source->vertex_count, sizeof *self->order, by_key_and_digest);
}

static void add_table(const extraction *self, uint32_t vertex, double weight, hopper_graph *out,
                      size_t point) {
    const double *table = table_at(self, vertex);
    size_t stride = out->point_count;
    for (size_t e = 0; e < out->whole_count; e++)
        whole_tables_of(out)[e * stride + point] += weight * table[e];
    double *folded = folded_tables_of(out) + point;
    for (size_t first = 0, arcs = 0, e = 0; e < out->folded_count; first += ++arcs) {
        const double *entries = table + first;
        for (size_t i = 0; 2 * i < arcs; i++)
            folded[e++ * stride] += weight * (entries[i] + entries[arcs - i]) / 2;
        for (size_t copy = 0; arcs % 2 == 0 && copy < 2; copy++)
            folded[e++ * stride] += weight * entries[arcs / 2] / 2;
    }
}

static void count_entries(const extraction *self, hopper_graph *size) {
    for (size_t first = 0, arcs = 0; first < self->counts.entry_count; first += ++arcs)
        size->folded_count += (arcs + 1) / 2 + (arcs % 2 ? 0 : 2);
    for (uint32_t v = 0; !size->whole_count && v < self->source->vertex_count; v++)
        for (size_t first = 0, arcs = 0; first < self->counts.entry_count; first += ++arcs)
            for (size_t i = 0; 2 * i < arcs; i++)
                if (table_at(self, v)[first + i] != table_at(self, v)[first + arcs - i])
                    size->whole_count = self->counts.entry_count;
}

/* Counts the runs and the points of some vertices with one key in `size`. Unless `out` is NULL,
 * writes them too. */
static bool add_runs(const extraction *self, const keyed_vertex *vertices, uint32_t count,
                     hopper_graph *size, hopper_graph *out, failure *why) {
    uint32_t columns = vertices->key & KEY_OF_EDGE ? 0 : self->source->measurement_count;
    bool weighted = columns && self->linear, separate = columns && !self->linear;
    for (uint32_t run = 0; run < (weighted ? columns : 1); run++) {
        stored_run added = {vertices->key + (weighted ? run + 1 : 0), size->point_count,
                            separate ? count : 1};
        if (out) out->runs[size->run_count] = added;
        if (out && !context_continue(self->context, why)) return false;
        for (uint32_t i = 0; out && i < count; i++) {
            uint32_t vertex = vertices[i].vertex, point = added.first + (separate ? i : 0);
            add_table(self, vertex, weighted ? measurements_at(self, vertex)[run] : 1, out, point);
            for (size_t m = 0; separate && m < columns; m++)
                measurements_of(out)[m * out->point_count + point] =
                    measurements_at(self, vertex)[m];
        }
        size->run_count++;
        size->point_count += added.count;
    }
    if (separate) {
        size->measured_count += count;
        size->measurement_count = columns;
    }
    return true;
}

static bool add_all_runs(const extraction *self, hopper_graph *size, hopper_graph *out,
                         failure *why) {
    size->run_count = size->point_count = size->measured_count = 0;
    for (uint32_t first = 0, end = 0; first < self->source->vertex_count; first = end) {
        while (end < self->source->vertex_count && self->order[end].key == self->order[first].key)
            end++;
        if (!add_runs(self, self->order + first, end - first, size, out, why)) return false;
    }
    return true;
}

static bool append_graph(const extraction *self, buffer *out, growing_claim *claim, failure *why) {
    hopper_graph size = {0};
    count_entries(self, &size);
    sort_vertices(self);
    if (!add_all_runs(self, &size, NULL, why)) return false;
    size_t bytes = sizeof size + size.run_count * sizeof(stored_run) +
                   (number_count(&size) + PAIR_SUM_LANES) * sizeof(double);
    if (!claim_grow(claim, bytes, why)) return false;
    hopper_graph *stored = buffer_extend(out, bytes);
    if (!stored) return failure_no_memory(why);
    memcpy(memset(stored, 0, bytes), &size, sizeof size);
    if (!add_all_runs(self, &size, stored, why)) return false;
    for (size_t i = 0; i < number_count(stored); i++)
        if (!(fabs(measurements_of(stored)[i]) <= MAX_ENTRY))
            return failure_set(why, FAILURE_LIMIT, "too_many_paths",
                               "A graph has too many shortest paths to count. Lower \"length\".");
    return true;
}

static bool extract_shown(const kernel_spec *spec, const adjacency *source, buffer *out,
                          work_context *context, failure *why) {
    extraction self = {source, spec_integer(spec, &VERTEX_KERNEL) == VERTEX_KERNEL_LINEAR,
                       .order = ALLOCATE(keyed_vertex, source->vertex_count), .context = context};
    growing_claim claim = {context};
    bool extracted =
        (self.order || failure_no_memory(why)) &&
        occurrences_count(source, spec_integer(spec, &LENGTH), &self.counts, &claim, why) &&
        append_graph(&self, out, &claim, why);
    free(self.order);
    free(self.counts.tables);
    claim_release(&claim);
    return extracted;
}

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return node_labels_extract(extract_shown, spec, source, out, context, why);
}

/* ---- The kernel ---- */

static point_run run_at(const hopper_graph *self, uint32_t position, bool whole) {
    stored_run run = self->runs[position];
    return (point_run){(whole ? whole_tables_of(self) : folded_tables_of(self)) + run.first,
                       measurements_of(self) + run.first,
                       run.count,
                       self->point_count,
                       whole ? self->whole_count : self->folded_count,
                       run.key & KEY_OF_EDGE ? 0 : self->measurement_count};
}

static bool product_of(span first, span second, const column_scale *scales, double *sum,
                       work_context *context, failure *why) {
    bool in_order = inner_product_in_order(first, second);
    const hopper_graph *a = hopper_graph_of(in_order ? first : second);
    const hopper_graph *b = hopper_graph_of(in_order ? second : first);
    pair_summer *add_pairs = SIMD_CHOSEN(pair_sum);
    bool whole = a->whole_count && b->whole_count;
    *sum = 0;
    for (uint32_t i = 0, j = 0; i < a->run_count && j < b->run_count;) {
        int order = COMPARE(a->runs[i].key, b->runs[j].key);
        if (!order) {
            point_run rows = run_at(a, i, whole), columns = run_at(b, j, whole);
            if (!add_pairs(&rows, &columns, scales, sum, context, why)) return false;
        }
        i += order <= 0;
        j += order >= 0;
    }
    if (!whole) *sum *= 2;
    return true;
}

static span tile_features(const tile *pairs, size_t position) {
    return position < pairs->rows.count
               ? slice_features(pairs->rows, position)
               : slice_features(pairs->columns, position - pairs->rows.count);
}

/* For as many measurements as the tile's graphs have. NULL when memory runs out. */
static column_scale *scales_of(const kernel_spec *spec, const tile *pairs) {
    const scaler *units = (const scaler *)spec_value(spec, &PARAMETER_SCALER)->fitted;
    double width = M_SQRT2 * spec_value(spec, &SIGMA)->scale[0];
    uint32_t count = 0;
    for (size_t g = 0; g < pairs->rows.count + pairs->columns.count; g++)
        count = MAX(count, hopper_graph_of(tile_features(pairs, g))->measurement_count);
    column_scale *scales = ALLOCATE(column_scale, count);
    for (uint32_t m = 0; scales && m < count; m++) {
        column_moments moments = scaler_moments(units, m);
        scales[m] = (column_scale){moments.mean, MIN(1 / (moments.deviation * width), DBL_MAX)};
    }
    return scales;
}

/* A graph's product with itself depends on sigma, so each tile finds those of its own graphs. */
static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    size_t rows = pairs->rows.count, columns = pairs->columns.count;
    bool normalize = spec_integer(spec, &PARAMETER_NORMALIZE);
    column_scale *scales = scales_of(spec, pairs);
    double *own = ALLOCATE_ZEROED(double, rows + columns);
    bool ok = (scales && own) || failure_no_memory(why);
    for (size_t g = 0; ok && (normalize || out->distances) && g < rows + columns; g++) {
        span features = tile_features(pairs, g);
        ok = product_of(features, features, scales, &own[g], context, why);
    }
    for (size_t r = 0; ok && r < rows; r++)
        for (size_t c = pairs->upper_only ? r : 0; ok && c < columns; c++) {
            double shared;
            ok = product_of(tile_features(pairs, r), tile_features(pairs, rows + c), scales,
                            &shared, context, why);
            tile_scores_set(out, r, c,
                            inner_product_score(shared, own[r], own[rows + c], normalize));
        }
    free(scales);
    free(own);
    return ok;
}

static graph_numbers numbers_of(span features) {
    const hopper_graph *self = hopper_graph_of(features);
    return (graph_numbers){.measured_count = self->measured_count,
                           .measurement_count = self->measurement_count,
                           .measurements = measurements_of(self),
                           .vertex_stride = 1,
                           .column_stride = self->point_count};
}

/* The paper's width: exp(-|x - y|² / d), for d measurements. */
static bool fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why) {
    parameter_value *units = spec_find(spec, &PARAMETER_SCALER);
    if (!units->fitted &&
        !(units->fitted = (const calibration *)scaler_fit(graphs, numbers_of, context, why)))
        return false;
    double *sigma = spec_find(spec, &SIGMA)->scale;
    if (sigma[0] == 0) sigma[0] = sqrt(MAX(((const scaler *)units->fitted)->column_count, 1) / 2.0);
    return true;
}

/* Less than the truth, for tiles that are large enough to spread the cost of `own` in score(). */
static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    (void)spec;
    return row_vertices * column_vertices / 4;
}

const kernel KERNEL_GRAPH_HOPPER = {
    .name = "graph-hopper",
    .summary = "GraphHopper: compares the vertices along shortest paths of equal length",
    .family = "walk",
    .features_name = "hopper-2",
    .parameters = {&VERTEX_KERNEL, &SIGMA, &LENGTH, &PARAMETER_NORMALIZE, &PARAMETER_NODE_LABELS,
                   &PARAMETER_EDGE_LABELS, &PARAMETER_DIRECTION, &PARAMETER_NODE_ATTRIBUTES,
                   &PARAMETER_SCALER},
    .operations =
        &(const kernel_operations){extract, score, kernel_can_match, pair_cost, .fit = fit},
};
