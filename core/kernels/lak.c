/* The label aggregate kernel, which equals the Hadamard code kernel (Kataoka and Inokuchi, 2016).
 *
 * A vertex's label is its vector x_t, whose numbers outgrow any word. The step from one level to
 * the next is linear, so it can be taken on a linear hash of the vector instead: the dot product
 * with the codes of the labels and edge types, modulo a prime. */
#include "core/engines/histogram/operations.h"

/* Far from any power of two, which is what the counts of regular graphs are multiples of. */
static const uint64_t PRIME = 0xfb5d1c8e9a3706eb;

static bool reduce(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    for (uint32_t v = 0; v < writer->source->vertex_count; v++) next[v] = codes[v] % PRIME;
    return true;
}

static uint64_t add_modulo(uint64_t a, uint64_t b) {
    uint64_t room = PRIME - b;
    return a - room + (a < room ? PRIME : 0);
}

static bool aggregate(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    const adjacency *source = writer->source;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint64_t sum = codes[v];
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            sum = add_modulo(sum, codes[source->neighbours[i]]);
            if (source->edge_types) sum = add_modulo(sum, source->edge_types[i] % PRIME);
        }
        next[v] = sum;
    }
    return true;
}

static bool count_vectors(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, reduce, aggregate, why);
}

const kernel KERNEL_LAK = {
    .name = "lak",
    .alias = "hck",
    .summary = "Label aggregate (Hadamard code): counts vertices with equal summed label vectors",
    .features_name = "aggregates-1",
    .parameters = {&PARAMETER_H, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_vectors, SIMILARITY_DOT_PRODUCT),
};
