/* The reasons behind one pair's value. A mapping kernel's are mapping_match_vertices at each level.
 */
#pragma once

#include "core/engines/mapping/costs/star_edits.h"
#include "core/features/histogram.h"
#include "core/kernels/mapping_rule.h"

/* A feature that both graphs have. */
typedef struct {
    struct {
        const occurrence *begin, *end; /* by ascending vertex, which may repeat */
        uint64_t count;
    } in[2];
    double overlap; /* the product of the counts, or the smaller one, as the kernel has it */
} shared_feature;

typedef struct {
    buffer features; /* shared_feature: by level, then by falling overlap */
    uint32_t level_count;
    double level_values[MAX_LEVELS]; /* each level's part of the value before normalizing */
    buffer occurrences[2];
} shared_features;

/* Whether or not this succeeds, the result is fit for shared_features_free. */
bool shared_features_of(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                        shared_features *self, work_context *context, failure *why);
void shared_features_free(shared_features *self);
