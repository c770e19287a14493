/* A framework derives a sequence of graphs from each graph, which are its stages, and sums a base
 * kernel over the stages that two graphs both have. It says only how to derive them: see core.c.
 *
 * The sum is computed in one of two ways, each with its own descriptor:
 *
 * - Joined. If the base is a sum over the keys of a histogram, so is the framework. The stages'
 *   histograms become one, and the histogram engine supplies every operation.
 * - Summed. For any other base, the features list those of the stages, and the base scores each. */
#pragma once

#include "core/engines/histogram/operations.h"

/* The graph of the stages `first` to `last`, which are all the same. */
typedef struct {
    const adjacency *graph;
    const uint32_t *source_vertex; /* by vertex; NULL where the vertices are the source's */
    uint32_t first, last;
} stage;

typedef bool stage_visitor(void *closure, const stage *visited, failure *why);

typedef struct {
    histogram_definition joined;

    /* Visits the stages in order. Stage 0 must be the graph itself, since fits are made on it. */
    bool (*visit_stages)(const kernel_spec *spec, const adjacency *source, stage_visitor *visit,
                         void *closure, failure *why);

    const char *stage_name; /* the key that gives a feature's stage in explanations */
} framework_definition;

/* The members of a framework's TYPE_KERNEL parameter. */
#define BASE_PARAMETER                                                                             \
    .name = "base", .type = TYPE_KERNEL, .effect = AFFECTS_FEATURES,                               \
    .summary = "The kernel to sum over the graphs that the framework derives from each graph."

/* The members of a descriptor: FRAMEWORK(), and then JOINED() or SUMMED(). */
#define FRAMEWORK(...)                                                                             \
    .family = "framework", .definition = &(const framework_definition) {                           \
        {framework_join}, __VA_ARGS__                                                              \
    }
#define JOINED(features) .features_name = (features), .operations = &HISTOGRAM_OPERATIONS
#define SUMMED(features) .features_name = (features), .operations = &SUMMED_OPERATIONS

bool framework_can_join(const kernel_spec *base);
bool framework_join(histogram_writer *writer, failure *why);

extern const kernel_operations SUMMED_OPERATIONS;
