#include "core/engines/mapping/costs/vectors.h"

#include "core/engines/mapping/costs/aggregation.h"

static bool open_graph(const adjacency *source, graph_axes *axes, vector_graph *opened,
                       work_context *context, failure *why) {
    uint32_t half_edges = source->first[source->vertex_count];
    if (!graph_axes_open(axes, source, source->edge_types, half_edges, context, why)) return false;
    *opened = (vector_graph){axes->histogram, axes->of_vertex, source->first, source->neighbours,
                             axes->of_code};
    return true;
}

static bool list_points(const adjacency *source, const point_space *space, point_list *vectors,
                        buffer *out, work_context *context, failure *why) {
    graph_axes axes;
    vector_graph opened;
    bool ok = open_graph(source, &axes, &opened, context, why) &&
              aggregate_to_level(&opened, space->level, vectors, context, why);
    if (ok && out) label_histogram_append(&axes.histogram, out);
    graph_axes_close(&axes);
    return ok;
}

static bool extract(const adjacency *source, uint32_t level_count, buffer *out,
                    work_context *context, failure *why) {
    graph_axes axes;
    vector_graph opened;
    bool ok = open_graph(source, &axes, &opened, context, why) &&
              aggregate_into_tables(&opened, 1, level_count, out, context, why);
    graph_axes_close(&axes);
    return ok;
}

/* Adds a label's part to each point's key, squared length and squared distance from a dummy. */
static inline void add_label(point_set *set, const point_space *space, uint32_t label,
                             bool may_be_real) {
    uint64_t code = set->histogram.codes[label];
    double mean = 0, weight = 1;
    if (space->standardizer) {
        const label_moments *moments = standardizer_find(space->standardizer, code);
        mean = moments->mean[space->level];
        weight = 1 / moments->deviation[space->level];
    }
    set->axes[label] = (point_axis){.mean = mean, .weight = weight};
    const double *counts = point_set_read_axis(set, label);
    distinct_point *restrict points = set->points;
    double *restrict lengths = set->lengths, *restrict dummy_costs = set->dummy_costs;
    bool all_counts = true;
    for (size_t i = 0, count = set->table.count; i < count; i++) {
        bool is_count = !may_be_real || coordinate_is_count(counts[i]);
        all_counts &= is_count;
        points[i].key += point_key_term(code, counts[i], is_count);
        double plain = counts[i] * weight, centred = (counts[i] - mean) * weight;
        lengths[i] += plain * plain;
        dummy_costs[i] += centred * centred;
    }
    if (!all_counts) set->real = true;
}

void vectors_measure(point_set *set, const point_space *space) {
    double absent = standardizer_absent(space->standardizer, &set->histogram, space->level),
           longest = 0;
    size_t count = set->table.count;
    for (size_t i = 0; i < count; i++) {
        set->lengths[i] = 0;
        set->dummy_costs[i] = absent;
    }
    for (uint32_t label = 0; label < set->histogram.label_count; label++) {
        if (set->table.values.width == sizeof(double))
            add_label(set, space, label, true);
        else
            add_label(set, space, label, false);
    }
    for (size_t i = 0; i < count; i++) {
        set->dummy_costs[i] = sqrt(set->dummy_costs[i]);
        longest = MAX(longest, set->lengths[i]);
    }
    set->radius = sqrt(longest);
}

void vectors_finish_costs(const set_pair *pair, uint32_t point, double *sums, double *spare) {
    (void)point, (void)spare;
    for (uint32_t i = 0; i < pair->columns->table.count; i++) sums[i] = sqrt(sums[i]);
}

const mapping_cost COST_VECTORS = {
    .extract = extract,
    .list_points = list_points,
    .first_table_level = 1,
    EUCLIDEAN_COST,
    .bound_by_sums = {SIMD_VERSIONS(vectors_bound_by_sums)},
    .bound_by_marginals = {SIMD_VERSIONS(vectors_bound_by_marginals)},
};
