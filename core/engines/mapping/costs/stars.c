#include "core/engines/mapping/costs/stars.h"

#include <math.h>

#include "core/engines/mapping/axes.h"
#include "core/graph/refinement.h"

/* A leaf at the end of a plain edge shares the axis of its label. */
static bool open_axes(const adjacency *source, graph_axes *axes, work_context *context,
                      failure *why) {
    if (!source->edge_types) return graph_axes_open(axes, source, NULL, 0, context, why);
    uint32_t count = source->first[source->vertex_count];
    growing_claim claim = {context};
    if (!claim_cover(&claim, count * sizeof(uint64_t), why)) return false;
    uint64_t *leaves = ALLOCATE(uint64_t, count);
    for (uint32_t e = 0; leaves && e < count; e++)
        leaves[e] =
            typed_code(adjacency_code(source, source->neighbours[e]), source->edge_types[e]);
    bool opened = leaves ? graph_axes_open(axes, source, leaves, count, context, why)
                         : failure_no_memory(why);
    free(leaves);
    claim_release(&claim);
    return opened;
}

static bool list_stars(const adjacency *source, const graph_axes *axes, point_list *stars,
                       work_context *context, failure *why) {
    const uint32_t *label_of = axes->of_vertex, *leaf_of = axes->of_code;
    if (!point_list_init(stars, source->vertex_count, STAR_LEAVES + axes->histogram.label_count,
                         context, why))
        return false;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        if (label_of[v]) point_list_add(stars, STAR_ROOT, label_of[v]);
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
            point_list_add(stars, STAR_DEGREE, 1);
            point_list_add(
                stars, STAR_LEAVES + (leaf_of ? leaf_of[e] : label_of[source->neighbours[e]]), 1);
        }
        if (!point_list_end_point(stars, why)) return false;
    }
    return point_list_rank(stars, why);
}

static bool list_points(const adjacency *source, const point_space *space, point_list *stars,
                        buffer *out, work_context *context, failure *why) {
    (void)space;
    graph_axes axes = {0};
    bool listed =
        open_axes(source, &axes, context, why) && list_stars(source, &axes, stars, context, why);
    if (listed && out) label_histogram_append(&axes.histogram, out);
    graph_axes_close(&axes);
    return listed;
}

static bool extract(const adjacency *source, uint32_t level_count, buffer *out,
                    work_context *context, failure *why) {
    (void)level_count;
    point_list stars = {0};
    bool listed = list_points(source, NULL, &stars, out, context, why);
    if (listed) point_table_append(&stars, out);
    point_list_free(&stars);
    return listed;
}

static void measure(point_set *set, const point_space *space) {
    (void)space;
    distinct_point *restrict points = set->points;
    size_t count = set->table.count;
    for (uint32_t label = 0; label < set->histogram.label_count; label++) {
        set->axes[STAR_LEAVES + label] = (point_axis){.weight = 1};
        uint64_t code = set->histogram.codes[label];
        const double *leaves = point_set_read_axis(set, STAR_LEAVES + label);
        for (size_t i = 0; i < count; i++) points[i].key += point_key_term(code, leaves[i], true);
    }
    set->axes[STAR_DEGREE] = set->axes[STAR_ROOT] = (point_axis){.weight = 1};
    set->radius = 0;

    /* Swapping its bytes keeps the root's code from counting as one more leaf. */
    const double *roots = point_set_read_axis(set, STAR_ROOT);
    for (size_t i = 0; i < count; i++)
        points[i].key += __builtin_bswap64(set->histogram.codes[(uint32_t)roots[i]]);
    const double *degrees = point_set_read_axis(set, STAR_DEGREE);
    for (size_t i = 0; i < count; i++) set->dummy_costs[i] = STAR_COST(1, degrees[i], degrees[i]);
}

static void finish_costs(const set_pair *pair, uint32_t point, double *sums, double *spare) {
    const point_table *own = &pair->rows->table, *others = &pair->columns->table;
    double degree = point_coordinate(own, STAR_DEGREE, point);
    uint64_t root = pair->rows->histogram.codes[(uint32_t)point_coordinate(own, STAR_ROOT, point)];
    point_table_read(others, STAR_DEGREE, spare);
    for (uint32_t i = 0; i < others->count; i++)
        sums[i] = STAR_COST(0, sums[i], fabs(spare[i] - degree));
    point_table_read(others, STAR_ROOT, spare);
    for (uint32_t i = 0; i < others->count; i++)
        sums[i] += STAR_COST(pair->columns->histogram.codes[(uint32_t)spare[i]] != root, 0, 0);
}

const mapping_cost COST_STARS = {
    .extract = extract,
    .list_points = list_points,
    .first_label_axis = STAR_LEAVES,
    .norm = 1,
    .measure = measure,
    .finish_costs = finish_costs,
    .integral = true,
    .needs_nonzeros = true,
    .match_dense = {SIMD_VERSIONS(stars_match_dense)},
    .bound_by_sums = {SIMD_VERSIONS(stars_bound_by_sums)},
    .bound_by_marginals = {SIMD_VERSIONS(stars_bound_by_marginals)},
};
