#include "core/engines/histogram/operations.h"

#include <math.h>

#include "core/engines/histogram/growing_postings.h"
#include "core/engines/histogram/signatures.h"

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return histogram_extract(spec, source, out, NULL, context, why);
}

static bool accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why) {
    (void)limits;
    const histogram_definition *definition = histogram_definition_of(spec);
    return !definition->accepts || definition->accepts(spec, subject, why);
}

static bool fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why) {
    parameter_value *weights = spec_find(spec, &PARAMETER_RARITY_WEIGHTS);
    if (!weights) return true; /* a framework whose histograms are joined has none */
    return (weights->fitted = (const calibration *)rarity_fit(graphs, context, why));
}

/* A ratio that depends on both graphs is no dot product. */
static bool has_vectors(const kernel_spec *spec) {
    similarity_measure measure = similarity_of(spec).measure;
    kernel_spec counted = spec_innermost(spec);
    return measure == SIMILARITY_DOT_PRODUCT ||
           (measure == SIMILARITY_INTERSECTION && !histogram_definition_of(&counted)->large_counts);
}

static void vector(const kernel_spec *spec, span features, buffer *out) {
    similarity rule = similarity_of(spec);
    const histogram *counts = histogram_of(features);
    double length = rule.unit ? sqrt((double)similarity_with_itself(rule, counts)) : 1;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        uint64_t key = histogram_key(counts, i), count = histogram_count(counts, i);
        if (rule.measure == SIMILARITY_DOT_PRODUCT) {
            BUFFER_PUSH(out, sparse_entry,
                        {key, (double)rarity_weigh(rule.weights, key, count) / length});
            continue;
        }
        /* Written in unary, the product of two counts is the smaller one. */
        for (uint64_t copy = 0; copy < count; copy++) {
            uint64_t weight =
                rarity_weigh(rule.weights, key, copy + 1) - rarity_weigh(rule.weights, key, copy);
            BUFFER_PUSH(out, sparse_entry, {key + copy, sqrt((double)weight) / length});
        }
    }
    /* Graphs without features score 1 against each other, so they share one of their own. */
    if (!counts->entry_count && rule.unit) BUFFER_PUSH(out, sparse_entry, {0, 1});
}

#define SHARED_OPERATIONS                                                                          \
    .extract = extract, .scores_by_index = true, .fit = fit, .explain = histogram_explain,         \
    .vector = vector, .has_vectors = has_vectors, .growing_index = &GROWING_POSTINGS,              \
    .sketches = &HISTOGRAM_SKETCHES

const kernel_operations HISTOGRAM_OPERATIONS = {
    SHARED_OPERATIONS,
    .score = histogram_score,
    .accepts = accepts,
    .index = postings_build,
};

/* Row tables read no index. `scores_by_index` still suits them, since it makes tiles a block wide,
 * and a table is built once a tile. */
const kernel_operations SIGNATURE_OPERATIONS = {
    SHARED_OPERATIONS,
    .score = histogram_score,
    .bounds = &SIGNATURE_BOUNDS,
};
