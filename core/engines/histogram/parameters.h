/* The parameters that say how histograms are compared. None of them affects the features. */
#pragma once

#include "core/engines/histogram/histogram.h"
#include "core/engines/histogram/rarity.h"

extern const parameter PARAMETER_SIMILARITY, PARAMETER_RARITY, PARAMETER_RARITY_WEIGHTS;

/* The members of PARAMETER_RARITY, for a kernel that has it on by default. */
#define RARITY_PARAMETER                                                                           \
    .name = "rarity", .summary = "Let a feature weigh more the fewer graphs have it.",             \
    .type = TYPE_BOOLEAN, .effect = AFFECTS_DISTANCES

/* What of a spec the values depend on, looked up once a tile. */
typedef struct {
    similarity_measure measure;
    bool unit;             /* a graph scores 1 against itself */
    const rarity *weights; /* NULL if every feature weighs 1 */
} similarity;

similarity similarity_of(const kernel_spec *spec);

/* Whether the spec has rarity weights, or will have once it is resolved. */
bool similarity_has_rarity(const kernel_spec *spec);
