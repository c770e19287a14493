#include "core/engines/histogram/bins.h"

#include <float.h>

/* How many bits of a number's fraction each scale keeps. The first drops two of the exponent's too,
 * so its bins span a factor of 16. The last tells any two numbers apart. */
enum { FRACTION_BITS = DBL_MANT_DIG - 1 };
static const int SCALES[] = {-2, 0, 2, 4, 8, FRACTION_BITS};

enum { NUMBERS_BETWEEN_CHECKS = 1024 };

typedef struct {
    histogram_writer *writer;
    size_t scale, numbers;
} binning;

/* The bits of a double, read as a whole number, rise with the logarithm of its size. Rounding them,
 * and not cutting them off, puts round numbers in the middle of their bins. */
static uint64_t bin_of(double number, size_t scale) {
    uint64_t bits = 0;
    if (number != 0) memcpy(&bits, &number, sizeof bits); /* -0 is 0 */
    int dropped = FRACTION_BITS - SCALES[scale];
    return (bits + ((uint64_t)1 << dropped >> 1)) >> dropped;
}

static bool step(binning *self, failure *why) {
    return ++self->numbers % NUMBERS_BETWEEN_CHECKS || histogram_continue(self->writer, why);
}

static uint64_t stem_of(const binning *self, uint32_t vertex) {
    return hash_mix(adjacency_code(self->writer->source, vertex) - self->scale);
}

/* Each measurement by itself, and all of them together. Zeros are left out, so that a sparse list
 * costs only what it holds. */
static bool count_measurements(binning *self, uint32_t vertex, failure *why) {
    const adjacency *source = self->writer->source;
    uint64_t stem = stem_of(self, vertex), together = 0;
    for (uint32_t i = 0; i < source->measurement_count; i++) {
        double number = source->measurements[(size_t)vertex * source->measurement_count + i];
        if (number == 0) continue;
        uint64_t code = hash_mix(hash_mix(stem + i) + bin_of(number, self->scale));
        together += code;
        histogram_add_narrow(self->writer, code,
                             (occurrence){.vertex = vertex, .detail = {"measurement", i}});
        if (!step(self, why)) return false;
    }
    if (together)
        histogram_add_narrow(
            self->writer, together + stem,
            (occurrence){.vertex = vertex, .detail = {"measurements_scale", self->scale}});
    return true;
}

/* Each arc that leaves the vertex. The bins of 1 are left out, since a graph without weights is the
 * same as one whose weights are all 1. */
static bool count_weights(binning *self, uint32_t vertex, failure *why) {
    const adjacency *source = self->writer->source;
    uint64_t stem = hash_mix(~stem_of(self, vertex));
    for (uint32_t i = source->first[vertex]; i < source->first[vertex + 1]; i++) {
        uint64_t type = adjacency_type(source, i);
        uint64_t bin = bin_of(adjacency_weight(source, i, false), self->scale);
        if (type & EDGE_HAS_NO_ARC_OUT || bin == bin_of(1, self->scale)) continue;
        uint32_t end = source->neighbours[i];
        histogram_add_narrow(self->writer,
                             hash_mix(hash_mix(stem + adjacency_code(source, end)) + type) + bin,
                             (occurrence){.vertex = end,
                                          .length = 1,
                                          .start = vertex,
                                          .is_pair = true,
                                          .detail = {"weight_scale", self->scale}});
        if (!step(self, why)) return false;
    }
    return true;
}

bool histogram_count_bins(histogram_writer *writer, failure *why) {
    const adjacency *source = writer->source;
    if (!source->measurement_count && !source->weighted) return true;
    binning self = {writer};
    for (uint32_t v = 0; v < source->vertex_count; v++)
        for (self.scale = 0; self.scale < COUNT_OF(SCALES); self.scale++)
            if (!count_measurements(&self, v, why) ||
                (source->weighted && !count_weights(&self, v, why)))
                return false;
    return true;
}
