#include "core/kernels/mapping.h"

#include <float.h>
#include <math.h>

#include "core/engines/mapping/costs/stars.h"
#include "core/engines/mapping/costs/vectors.h"
#include "core/kernels/mapping_rule.h"

double mapping_value(const kernel_spec *spec, const double *distances) {
    uint32_t levels = kernel_levels(spec);
    double sum = 0;
    for (uint32_t level = 0; level < levels; level++) {
        double scaled = distances[level] / spec->sigma[level];
        sum += exp(spec->form == FORM_LAPLACIAN ? -scaled : -0.5 * scaled * scaled);
    }
    /* Against itself a graph scores 1 at every level. */
    double value = spec->normalize ? sum / levels : sum;
    return value < DBL_MIN ? 0 : value; /* LIBSVM and others refuse to read subnormal numbers */
}

/* With one level, distances are mostly small whole numbers, and the same few recur in a tile. */
enum { WHOLE_DISTANCES = 256 };

static double remembered_value(const kernel_spec *spec, const double *distances, double *known) {
    uint32_t whole = (uint32_t)MIN(distances[0], WHOLE_DISTANCES - 1);
    if (kernel_levels(spec) > 1 || whole != distances[0]) return mapping_value(spec, distances);
    if (known[whole] == 0) known[whole] = mapping_value(spec, distances);
    return known[whole];
}

static void score_cell(const kernel_spec *spec, const double *distances, const tile_scores *out,
                       size_t cell, double *known) {
    uint32_t levels = kernel_levels(spec);
    if (out->values) out->values[cell] = remembered_value(spec, distances, known);
    if (out->level_distances)
        memcpy(out->level_distances + cell * levels, distances, levels * sizeof *distances);
    if (out->distances) {
        double sum = 0;
        for (uint32_t level = 0; level < levels; level++) sum += distances[level];
        out->distances[cell] = sum;
    }
}

bool mapping_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                   work_context *context, failure *why) {
    size_t levels = kernel_levels(spec), columns = pairs->column_count;
    double *distances = ALLOCATE(double, pairs->row_count *columns *levels);
    if (!distances) return failure_no_memory(why);
    double known[WHOLE_DISTANCES] = {0};
    bool matched = spec->kernel->match(spec, pairs, distances, context, why);
    for (size_t r = 0; matched && r < pairs->row_count; r++)
        for (size_t c = pairs->upper_only ? r : 0; c < columns; c++)
            score_cell(spec, distances + (r * columns + c) * levels, out, r * out->stride + c,
                       known);
    free(distances);
    return matched;
}

bool mapping_distances(const kernel_spec *spec, const tile *pairs, double *distances,
                       work_context *context, failure *why) {
    mapping_model model = mapping_model_of(spec);
    return mapping_match(&model, pairs, distances, context, why);
}

static void *index_under(const mapping_cost *cost, const blob *const *features, uint32_t count,
                         const feature_options *options) {
    span spans[BLOCK_CAPACITY];
    for (uint32_t i = 0; i < count; i++) spans[i] = blob_span(features[i]);
    return bound_index_new(&(mapping_model){cost, options->h + 1}, spans, count, &(work_context){0},
                           &(failure){0});
}

void *stars_index(const blob *const *features, uint32_t count, const feature_options *options) {
    return index_under(&COST_STARS, features, count, options);
}

static bool extract_stars(const adjacency *source, const feature_options *options, buffer *out,
                          work_context *context, failure *why) {
    return COST_STARS.extract(source, options->h + 1, out, context, why);
}

const feature_type FEATURES_STARS = {.name = "stars-1", .extract = extract_stars};

void *vectors_index(const blob *const *features, uint32_t count, const feature_options *options) {
    return index_under(&COST_VECTORS, features, count, options);
}

static bool extract_vectors(const adjacency *source, const feature_options *options, buffer *out,
                            work_context *context, failure *why) {
    return COST_VECTORS.extract(source, options->h + 1, out, context, why);
}

const feature_type FEATURES_VECTORS = {.name = "vectors-1", .extract = extract_vectors};
