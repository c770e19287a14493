/* A histogram's sketch. Its tokens are its keys, each weighted by its term in the histogram's sum
 * with itself. Its point is the weighted counts, folded by key onto a few axes in a way that brings
 * no two histograms further apart: by their sum under the 1-norm, where the measure takes minima,
 * and by their Euclidean length under the 2-norm, where it takes products.
 *
 * Below, a and b are two histograms' sums with themselves and s is their sum with each other. Then
 * a + b - 2s is the distance between their counts: by the 1-norm, or the 2-norm squared. */
#include <math.h>

#include "core/engines/histogram/operations.h"
#include "core/engines/histogram/similarity.h"

/* More than all that rounding changes a value or a sum of weights by, in proportion. */
static const double ROUNDING_ERROR = 1e-9;

static double least_unit_value(pair_score cutoff) {
    return fmin(fmax(cutoff.value, 1 - cutoff.distance * cutoff.distance / 2), 1) - ROUNDING_ERROR;
}

/* At a value of a half, the radius is as long as the point. */
static bool apply(const kernel_spec *spec, pair_score cutoff) {
    similarity rule = similarity_of(spec);
    return rule.measure != SIMILARITY_TANIMOTO &&
           (rule.unit ? least_unit_value(cutoff) > 0.5 : isfinite(cutoff.distance));
}

/* Let the keys that the other lacks make up m of a, and let the value be at least t. */
static void set_limits(similarity rule, pair_score cutoff, double a, sketch *out) {
    double t = least_unit_value(cutoff);
    bool product = rule.measure == SIMILARITY_DOT_PRODUCT;
    if (!rule.unit) {
        /* The distance squared is a + b - 2s, which is at least m. */
        out->slack = cutoff.distance * cutoff.distance * (1 + ROUNDING_ERROR);
        out->radius = product ? sqrt(out->slack) : out->slack;
    } else if (rule.measure == SIMILARITY_MINMAX) {
        /* t <= s / (a + b - s) <= (a - m) / a, and a + b - s <= a / t. */
        out->slack = (1 - t) * a;
        out->radius = out->slack / t;
    } else {
        /* t² <= s² / ab <= (a - m) / a. With minima, a + b - 2s is greatest where b = a / t². With
         * products, the points are scaled to a length of 1. */
        out->slack = (1 - t * t) * a;
        out->radius = product ? sqrt(2 - 2 * t) : out->slack / (t * t);
    }
}

static bool draw(const kernel_spec *spec, pair_score cutoff, const void *choices, span features,
                 sketch *out, failure *why) {
    (void)choices;
    similarity rule = similarity_of(spec);
    const histogram *counts = histogram_of(features);
    bool product = rule.measure == SIMILARITY_DOT_PRODUCT;
    sparse_entry *tokens = buffer_extend(&out->tokens, counts->entry_count * sizeof *tokens);
    if (!tokens) return failure_no_memory(why);
    double own = 0;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        double weighted = (double)similarity_weighted_count(rule, counts, i);
        tokens[i] =
            (sparse_entry){histogram_key(counts, i), product ? weighted * weighted : weighted};
    }
    /* Keys ascend, so their top bits would send one addition after another to the same axis. */
    for (uint32_t i = 0; i < counts->entry_count; i++)
        out->point[(tokens[i].key >> 33) % SKETCH_AXES] += tokens[i].value;
    for (size_t axis = 0; axis < SKETCH_AXES; axis++) own += out->point[axis];
    for (size_t axis = 0; product && own && axis < SKETCH_AXES; axis++)
        out->point[axis] = sqrt(out->point[axis] / (rule.unit ? own : 1));
    out->norm = product ? 2 : 1;
    set_limits(rule, cutoff, own, out);
    return true;
}

const sketch_operations HISTOGRAM_SKETCHES = {apply, draw};
