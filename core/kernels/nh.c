/* The neighborhood hash kernel, simple and count-sensitive (Hido and Kashima, 2009). */
#include <math.h>

#include "core/engines/histogram/operations.h"
#include "core/graph/refinement.h"

/* Level 0 is not counted, so there must be another. */
static const parameter ROUNDS = {DEPTH_PARAMETER, .minimum = 1};

static const parameter BITS = {
    .name = "bits",
    .summary = "The width of each label's hash.",
    .type = TYPE_INTEGER,
    .default_value = 64,
    .minimum = 8,
    .maximum = 64,
};

static const parameter SEED = {
    .name = "seed",
    .summary = "Picks the labels' hashes.",
    .type = TYPE_INTEGER,
    .maximum = INFINITY,
};

/* Up to this degree, comparing every two neighbours is quicker than sorting them. */
enum { FEW_NEIGHBOURS = 12 };

static uint64_t low_bits(uint64_t code, uint32_t bits) { return code & UINT64_MAX >> (64 - bits); }

static uint64_t rotate(uint64_t code, uint32_t by, uint32_t bits) {
    if (by >= bits) by %= bits;
    return by ? low_bits(code << by | code >> (bits - by), bits) : code;
}

static bool draw_bits(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    uint64_t seed = hash_mix(spec_integer(writer->spec, &SEED));
    uint32_t bits = spec_integer(writer->spec, &BITS);
    for (uint32_t v = 0; v < writer->source->vertex_count; v++)
        next[v] = low_bits(hash_mix(codes[v] ^ seed), bits);
    return true;
}

static bool hash_simply(const histogram_writer *writer, const uint64_t *codes, uint64_t *next) {
    const adjacency *source = writer->source;
    uint32_t bits = spec_integer(writer->spec, &BITS);
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        next[v] = rotate(codes[v], 1, bits);
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++)
            next[v] ^= low_bits(neighbour_code(source, codes, i), bits);
    }
    return true;
}

static uint64_t counted(uint64_t code, uint32_t count, uint32_t bits) {
    return rotate(low_bits(code ^ count, bits), count, bits);
}

static uint64_t hash_few(const uint64_t *near, uint32_t degree, uint32_t bits) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < degree; i++) {
        uint32_t before = 0, count = 1;
        for (uint32_t j = 0; j < i; j++) before += near[j] == near[i];
        for (uint32_t j = i + 1; j < degree; j++) count += near[j] == near[i];
        hash ^= before ? 0 : counted(near[i], count, bits);
    }
    return hash;
}

static uint64_t hash_many(uint64_t *near, uint32_t degree, uint32_t bits) {
    uint64_t hash = 0;
    qsort(near, degree, sizeof *near, compare_uint64);
    for (uint32_t first = 0, end = 0; first < degree; first = end) {
        while (end < degree && near[end] == near[first]) end++;
        hash ^= counted(near[first], end - first, bits);
    }
    return hash;
}

static bool hash_with_counts(const histogram_writer *writer, const uint64_t *codes,
                             uint64_t *next) {
    const adjacency *source = writer->source;
    uint32_t bits = spec_integer(writer->spec, &BITS);
    uint64_t *near = ALLOCATE(uint64_t, source->vertex_count);
    if (!near) return false;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        uint32_t degree = adjacency_degree(source, v);
        for (uint32_t i = 0; i < degree; i++)
            near[i] = low_bits(neighbour_code(source, codes, source->first[v] + i), bits);
        next[v] =
            rotate(codes[v], 1, bits) ^ (degree <= FEW_NEIGHBOURS ? hash_few(near, degree, bits)
                                                                  : hash_many(near, degree, bits));
    }
    free(near);
    return true;
}

static bool count_simple(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, draw_bits, hash_simply, why);
}

static bool count_sensitive(histogram_writer *writer, failure *why) {
    return histogram_count_levels(writer, draw_bits, hash_with_counts, why);
}

const kernel KERNEL_NH = {
    .name = "nh",
    .summary = "Neighborhood hash: the share of vertices with equal hashed neighbourhoods",
    .features_name = "hashes-1",
    .parameters = {&ROUNDS, &BITS, &SEED, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_simple, SIMILARITY_TANIMOTO, .first_level = 1),
};

const kernel KERNEL_CSNH = {
    .name = "csnh",
    .summary = "Count-sensitive neighborhood hash: as nh, but equal neighbours do not cancel",
    .features_name = "counted-hashes-1",
    .parameters = {&ROUNDS, &BITS, &SEED, HISTOGRAM_PARAMETERS},
    HISTOGRAM_KERNEL(count_sensitive, SIMILARITY_TANIMOTO, .first_level = 1),
};
