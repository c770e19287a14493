#include "core/engines/histogram/operations.h"

#include <math.h>

#include "core/engines/histogram/similarity.h"

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    return histogram_extract(spec, source, out, NULL, context, why);
}

/* A ratio that depends on both graphs is no dot product. */
static bool has_vectors(const kernel_spec *spec) {
    return similarity_of(spec).measure != SIMILARITY_TANIMOTO;
}

static void vector(const kernel_spec *spec, span features, buffer *out) {
    similarity rule = similarity_of(spec);
    const histogram *counts = histogram_of(features);
    double length = rule.normalize ? sqrt((double)similarity_with_itself(rule.measure, counts)) : 1;
    for (uint32_t i = 0; i < counts->entry_count; i++) {
        uint64_t count = histogram_count(counts, i);
        if (rule.measure == SIMILARITY_DOT_PRODUCT) {
            BUFFER_PUSH(out, sparse_entry, {counts->keys[i], (double)count / length});
            continue;
        }
        /* Written in unary, the product of two counts is the smaller one. */
        for (uint64_t copy = 0; copy < count; copy++)
            BUFFER_PUSH(out, sparse_entry, {counts->keys[i] + copy, 1 / length});
    }
    /* Graphs without features score 1 against each other, so they share one of their own. */
    if (!counts->entry_count && rule.normalize) BUFFER_PUSH(out, sparse_entry, {0, 1});
}

const kernel_operations HISTOGRAM_OPERATIONS = {
    .extract = extract,
    .score = similarity_score,
    .index = postings_build,
    .scores_by_index = true,
    .explain = histogram_explain,
    .vector = vector,
    .has_vectors = has_vectors,
};
