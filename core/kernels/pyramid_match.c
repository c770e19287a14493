/* The pyramid match kernel (Nikolentzos, Meladianos and Vazirgiannis, 2017). The leading
 * eigenvectors place the vertices in a unit cube. Each axis is cut into 1, 2, 4... bins, and
 * vertices of one label match in the finest bin that they share.
 *
 * A match is worth twice as much at each finer level, and a match at one level is also one at every
 * coarser level. So the kernel is the intersection of histograms in which a vertex counts 1, 1, 2,
 * 4... times. */
#include <inttypes.h>

#include "core/base/claim.h"
#include "core/base/text.h"
#include "core/engines/histogram/operations.h"
#include "core/graph/refinement.h"
#include "core/graph/spectrum.h"

enum { MOST_VERTICES = 8192 };

/* Symmetric graphs have coordinates such as 1/2, on a bin's very edge. Moving the edges down by
 * this much keeps rounding from deciding their bins. */
static const double EDGE_SHIFT = 1e-6;

static const parameter LEVELS = {
    .name = "levels",
    .summary = "How many ever finer grids the pyramid has.",
    .type = TYPE_INTEGER,
    .default_value = 4,
    .minimum = 1,
    .maximum = 10,
    .fine_grid = NUMBER_LIST(2, 4, 6),
    .coarse_grid = NUMBER_LIST(4, 6),
};

static const parameter DIMENSIONS = {
    .name = "dimensions",
    .summary = "How many eigenvectors place each vertex.",
    .type = TYPE_INTEGER,
    .default_value = 6,
    .minimum = 1,
    .maximum = 32,
    .fine_grid = NUMBER_LIST(4, 6, 10),
    .coarse_grid = NUMBER_LIST(6),
};

static bool count_level(histogram_writer *writer, const uint64_t *codes, const double *coordinates,
                        uint32_t dimensions, uint32_t level, failure *why) {
    uint32_t vertices = writer->source->vertex_count, bins = 1U << level;
    counter_start(&writer->level, MIN(vertices, bins * writer->source->label_count) * dimensions);
    for (uint32_t axis = 0; axis < dimensions; axis++) {
        uint64_t salt = hash_mix(((uint64_t)level << 32) + axis + 1);
        for (uint32_t v = 0; v < vertices; v++) {
            uint32_t bin = (uint32_t)((*coordinates++ + EDGE_SHIFT) * bins);
            histogram_add(writer, (occurrence){.key = hash_mix(hash_mix(codes[v] + salt) +
                                                               MIN(bin, bins - 1)),
                                               .count = MAX(bins / 2, 1),
                                               .vertex = v,
                                               .detail = {"dimension", axis}});
        }
    }
    return histogram_end_level(writer, why);
}

static bool count_bins(histogram_writer *writer, failure *why) {
    const adjacency *source = writer->source;
    size_t vertices = source->vertex_count;
    size_t dimensions = MIN((size_t)spec_integer(writer->spec, &DIMENSIONS), vertices);
    growing_claim claim = {writer->context};
    if (!claim_grow(&claim, dimensions * vertices * sizeof(double), why)) return false;
    double *coordinates = ALLOCATE(double, (dimensions * vertices));
    uint64_t *codes = ALLOCATE(uint64_t, vertices);
    bool going = ((coordinates && codes) || failure_no_memory(why)) &&
                 spectral_embedding(source, dimensions, coordinates, writer->context, why);
    for (uint32_t v = 0; going && v < vertices; v++) codes[v] = code_with_edge_types(source, v);
    for (uint32_t level = 0; going && level < spec_integer(writer->spec, &LEVELS); level++)
        going = count_level(writer, codes, coordinates, dimensions, level, why);
    free(coordinates);
    free(codes);
    claim_release(&claim);
    return going;
}

static bool accepts(const kernel_spec *spec, const graph *subject, failure *why) {
    uint64_t vertices = kernel_vertex_count(spec, subject);
    return vertices <= MOST_VERTICES ||
           failure_set(why, FAILURE_LIMIT, "kernel_limit",
                       "The graph \"%.*s\" has %" PRIu64 " vertices%s, and pyramid-match takes at "
                       "most %d. Use a kernel such as wl, or filter the graph out.",
                       SHORTENED(graph_id(subject), 100), vertices,
                       vertices > subject->vertex_count ? " with its edges" : "", MOST_VERTICES);
}

const kernel KERNEL_PYRAMID_MATCH = {
    .name = "pyramid-match",
    .summary = "Pyramid match: matches vertices that lie near each other in a spectral embedding",
    .features_name = "pyramids-1",
    .parameters = {&LEVELS, &DIMENSIONS, HISTOGRAM_PARAMETERS, &PARAMETER_EDGE_WEIGHTS},
    HISTOGRAM_KERNEL(count_bins, SIMILARITY_INTERSECTION, .accepts = accepts),
};
