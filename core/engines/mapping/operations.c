#include "core/engines/mapping/operations.h"

#include "core/engines/mapping/bounds/index.h"
#include "core/engines/mapping/match.h"

static void combine_levels(const kernel_spec *spec, const double *distances, size_t stride,
                           size_t count, double *values) {
    value_rule rule = value_rule_of(spec);
    for (size_t i = 0; i < count; i++) values[i] = mapping_value(&rule, distances + i * stride);
}

/* With one level, distances are mostly small whole numbers, and the same few recur in a tile. */
enum { WHOLE_DISTANCES = 256 };

static double memoized_value(const value_rule *rule, const double *distances, double *known) {
    uint32_t whole = (uint32_t)MIN(distances[0], WHOLE_DISTANCES - 1);
    if (rule->level_count > 1 || whole != distances[0]) return mapping_value(rule, distances);
    if (known[whole] == 0) known[whole] = mapping_value(rule, distances);
    return known[whole];
}

static void score_cell(const value_rule *rule, const double *distances, const tile_scores *out,
                       size_t cell, double *known) {
    uint32_t levels = rule->level_count;
    if (out->values) out->values[cell] = memoized_value(rule, distances, known);
    if (out->level_distances)
        memcpy(out->level_distances + cell * levels, distances, levels * sizeof *distances);
    if (out->distances) {
        double sum = 0;
        for (uint32_t level = 0; level < levels; level++) sum += distances[level];
        out->distances[cell] = sum;
    }
}

static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    mapping_model model = mapping_model_of(spec);
    value_rule rule = value_rule_of(spec);
    size_t levels = model.level_count, rows = pairs->rows.count, columns = pairs->columns.count;
    double *distances = ALLOCATE(double, (rows * columns * levels));
    if (!distances) return failure_no_memory(why);
    double known[WHOLE_DISTANCES] = {0};
    bool matched = mapping_match(&model, pairs, distances, context, why);
    for (size_t r = 0; matched && r < rows; r++)
        for (size_t c = pairs->upper_only ? r : 0; c < columns; c++)
            score_cell(&rule, distances + (r * columns + c) * levels, out, r * out->stride + c,
                       known);
    free(distances);
    return matched;
}

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return mapping_definition_of(spec)->cost->extract(source, spec_levels(spec), out, context, why);
}

static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    return 0.5 * row_vertices * column_vertices * spec_levels(spec);
}

/* Each tile derives its graphs' points anew, which costs a graph as much as several pairs. Calling
 * the pairs cheaper than they are gets tiles large enough to spread that over. */
static double derived_pair_cost(const kernel_spec *spec, double row_vertices,
                                double column_vertices) {
    return pair_cost(spec, row_vertices, column_vertices) / 64;
}

static void *index_block(const kernel_spec *spec, const feature_block *block, size_t *size,
                         work_context *context, failure *why) {
    mapping_model model = mapping_model_of(spec);
    bound_index *built = bound_index_new(&model, block, context, why);
    if (built) *size = built->size;
    return built;
}

#define SHARED_OPERATIONS                                                                          \
    .extract = extract, .score = score, .accepts = kernel_can_match,                               \
    .combine_levels = combine_levels, .fit = mapping_fit, .explain = mapping_explain

const kernel_operations MAPPING_OPERATIONS = {
    SHARED_OPERATIONS,         .pair_cost = pair_cost,        .index = index_block,
    .bounds = &MAPPING_BOUNDS, .sketches = &MAPPING_SKETCHES,
};

const kernel_operations ATTRIBUTED_OPERATIONS = {
    SHARED_OPERATIONS,
    .pair_cost = derived_pair_cost,
    .bounds = &ATTRIBUTED_BOUNDS,
};
