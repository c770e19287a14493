/* A graph's sketch under a mapping distance: a point, and no tokens.
 *
 * However the vertices are matched, the costs add up to at least the cost between the two graphs'
 * sums. So the point holds the sums of the commonest labels in each layer, which is the label
 * histogram or a point table. Leaving out other labels and layers only brings points closer. */
#include <math.h>

#include "core/base/counter.h"
#include "core/engines/mapping/costs/stars.h"
#include "core/engines/mapping/operations.h"

enum { MOST_LAYERS = 8 };

typedef struct {
    uint32_t layer_count, label_count;
    uint64_t codes[SKETCH_AXES];
} chosen_labels;

/* Two graphs are within the cutoff only if their levels' distances, each in its `unit`, make a
 * vector no longer than `radius`. */
typedef struct {
    const double *units; /* NULL where all are 1 */
    double radius;
} ball;

/* A level adds exp(-x) to the value, where x is d² / 2σ² or d / σ. The value allows the levels'
 * 1 - exp(-x) some total. That function is subadditive, so the total holds for the sum of the x
 * too. From 1 on it limits nothing, as one level may then be at any distance. */
static ball ball_of(const kernel_spec *spec, pair_score cutoff) {
    value_rule rule = value_rule_of(spec);
    double levels = rule.level_count;
    double total = fmax(levels - cutoff.value * (rule.normalize ? levels : 1), 0) + 1e-12;
    double x = total < 1 ? -log1p(-total) : INFINITY, radius = rule.laplacian ? x : sqrt(2 * x);
    return radius * rule.sigma[rule.level_count - 1] < cutoff.distance
               ? (ball){rule.sigma, radius}
               : (ball){NULL, cutoff.distance};
}

static bool apply(const kernel_spec *spec, pair_score cutoff) {
    return isfinite(ball_of(spec, cutoff).radius);
}

static int commonest_first(const void *a, const void *b) {
    const counter_entry *left = a, *right = b;
    return left->count != right->count ? COMPARE(right->count, left->count) : compare_uint64(a, b);
}

static void *choose(const kernel_spec *spec, const feature_block *sample, failure *why) {
    enum { MOST_COUNTED = 4096 };
    mapping_model model = mapping_model_of(spec);
    counter holders = {0};
    counter_start(&holders, MOST_COUNTED);
    for (uint32_t g = 0; g < sample->count; g++) {
        label_histogram labels = label_histogram_of(block_features(sample, g));
        for (uint32_t i = 0; i < labels.label_count && holders.used < MOST_COUNTED; i++)
            counter_add(&holders, labels.codes[i], 1);
    }
    chosen_labels *self = holders.failed ? NULL : calloc(1, sizeof *self);
    if (self) {
        counter_sort(&holders);
        qsort(holders.entries, holders.used, sizeof *holders.entries, commonest_first);
        self->layer_count = MIN(mapping_table_count(&model) + 1, MOST_LAYERS);
        /* Stars take two axes more. */
        self->label_count =
            MIN(holders.used, SKETCH_AXES / self->layer_count - (model.cost == &COST_STARS));
        for (uint32_t i = 0; i < self->label_count; i++) self->codes[i] = holders.entries[i].key;
    }
    counter_free(&holders);
    return self ? self : (failure_no_memory(why), NULL);
}

static double axis_sum(const point_table *table, uint32_t axis, double *values) {
    double sum = 0;
    point_table_read(table, axis, values);
    for (uint32_t i = 0; i < table->count; i++) sum += point_copies(table, i) * values[i];
    return sum;
}

/* Into an array of zeros, layer by layer. `values` has room for a number a vertex. */
static void sum_labels(const mapping_cost *cost, const chosen_labels *chosen, span features,
                       double *values, double *sums) {
    label_histogram labels = label_histogram_of(features);
    point_table tables[MOST_LAYERS] = {0};
    for (uint32_t layer = 1; layer < chosen->layer_count; layer++)
        tables[layer] = point_table_of(features, layer - 1);
    for (uint32_t i = 0; i < chosen->label_count; i++) {
        const uint64_t *found = bsearch(&chosen->codes[i], labels.codes, labels.label_count,
                                        sizeof *found, compare_uint64);
        if (!found) continue;
        uint32_t label = found - labels.codes;
        sums[i] = labels.counts[label];
        for (uint32_t layer = 1; layer < chosen->layer_count; layer++)
            sums[layer * chosen->label_count + i] =
                axis_sum(&tables[layer], cost->first_label_axis + label, values);
    }
}

/* A layer is a level. A dummy lies at the mean, so it adds nothing to a sum that is centred. */
static void scale_vectors(const mapping_model *model, const chosen_labels *chosen, ball limit,
                          double vertices, double *point) {
    for (uint32_t i = 0; i < chosen->label_count; i++) {
        const label_moments *moments = standardizer_find(model->standardizer, chosen->codes[i]);
        for (uint32_t level = 0; level < chosen->layer_count; level++) {
            double *sum = &point[level * chosen->label_count + i];
            *sum = (*sum - vertices * moments->mean[level]) / moments->deviation[level] /
                   (limit.units ? limit.units[level] : 1);
        }
    }
}

/* Roots that differ move the label histogram by 2, and a dummy moves it and the vertex count by 1.
 */
static void scale_stars(const chosen_labels *chosen, ball limit, double vertices, double degrees,
                        double *point) {
    double unit = limit.units ? limit.units[0] : 1, *leaves = point + chosen->label_count;
    for (uint32_t i = 0; i < chosen->label_count; i++) {
        point[i] = STAR_COST(point[i] / 2, 0, 0) / unit;
        leaves[i] = STAR_COST(0, leaves[i], 0) / unit;
    }
    point[SKETCH_AXES - 2] = STAR_COST(vertices / 2, 0, 0) / unit;
    point[SKETCH_AXES - 1] = STAR_COST(0, 0, degrees) / unit;
}

static bool draw(const kernel_spec *spec, pair_score cutoff, const void *choices, span features,
                 sketch *out, failure *why) {
    mapping_model model = mapping_model_of(spec);
    ball limit = ball_of(spec, cutoff);
    uint32_t vertices = label_histogram_of(features).vertex_count;
    double *values = ALLOCATE(double, vertices + 1);
    if (!values) return failure_no_memory(why);
    sum_labels(model.cost, choices, features, values, out->point);
    if (model.cost == &COST_STARS) {
        point_table stars = point_table_of(features, 0);
        scale_stars(choices, limit, vertices, axis_sum(&stars, STAR_DEGREE, values), out->point);
    } else {
        scale_vectors(&model, choices, limit, vertices, out->point);
    }
    free(values);
    out->norm = model.cost->norm;
    out->radius = limit.radius;
    return true;
}

const sketch_operations MAPPING_SKETCHES = {apply, draw, choose};
