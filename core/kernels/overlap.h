/* What the histogram kernels share: the step from two histograms to a value. */
#pragma once

#include "core/features/histogram.h"
#include "core/kernels/kernel.h"
#include "core/kernels/postings.h"

typedef enum {
    OVERLAP_PRODUCT,      /* the sum of the counts' products */
    OVERLAP_INTERSECTION, /* the sum of their minima */
    OVERLAP_TANIMOTO,     /* each level's intersection over its union, averaged */
} overlap_measure;

struct histogram_rule {
    histogram_counter *count;
    overlap_measure measure;
};

static inline wide_count overlap_of_counts(overlap_measure measure, uint64_t a, uint64_t b) {
    return measure == OVERLAP_PRODUCT ? (wide_count)a * b : MIN(a, b);
}

/* A histogram's products or minima with itself, summed over all levels. */
static inline wide_count overlap_with_itself(overlap_measure measure, const histogram *self) {
    return measure == OVERLAP_PRODUCT ? histogram_square(self) : self->total;
}

/* The `score` of any kernel that has a `histogram`. */
bool overlap_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                   work_context *context, failure *why);

/* The members of a descriptor that make it a histogram kernel. */
#define HISTOGRAM_KERNEL(type, counter, overlap)                                                   \
    .features = &(type), .histogram = &(const histogram_rule){counter, overlap},                   \
    .score = overlap_score, .index = postings_build

/* These formulas serve both single pairs and whole rows, so that the two give the same bits. Both
 * graphs must have features. */

/* The root of a rounded square is exact, so a graph scores exactly 1 against itself. */
static inline double overlap_cosine(double shared, double own_a, double own_b) {
    return shared / __builtin_sqrt(own_a * own_b);
}

static inline double overlap_tanimoto(double shared, double size_a, double size_b) {
    return shared / (size_a + size_b - shared);
}

static inline double overlap_unit_distance(double value) { return __builtin_sqrt(2 - 2 * value); }
