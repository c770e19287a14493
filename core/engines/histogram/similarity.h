/* The step from two histograms to a value. */
#pragma once

#include "core/engines/histogram/postings.h"
#include "core/simd/simd.h"

static inline wide_count similarity_term(similarity_measure measure, uint64_t a, uint64_t b) {
    return measure == SIMILARITY_DOT_PRODUCT ? (wide_count)a * b : MIN(a, b);
}

/* A histogram's products or minima with itself, summed over all levels. */
static inline wide_count similarity_with_itself(similarity_measure measure, const histogram *self) {
    return measure == SIMILARITY_DOT_PRODUCT ? histogram_square(self) : self->total;
}

/* What of a spec the values depend on, looked up once a tile. */
typedef struct {
    similarity_measure measure;
    bool normalize;
} similarity;

static inline similarity similarity_of(const kernel_spec *spec) {
    return (similarity){histogram_definition_of(spec)->measure,
                        spec_integer(spec, &PARAMETER_NORMALIZE)};
}

/* A histogram kernel's `score`. */
bool similarity_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                      work_context *context, failure *why);

/* Scores a histogram that postings_accept() against a whole block, into the cells from `first_cell`
 * on. The cells of the columns that the index left out get wrong numbers. */
typedef void similarity_row_function(similarity rule, const histogram *row, const postings *index,
                                     const tile_scores *out, size_t first_cell);
SIMD_DECLARE(similarity_row_function, similarity_row);

/* These formulas serve both single pairs and whole rows, so that the two give the same bits. Both
 * graphs must have features. */

/* The root of a rounded square is exact, so a graph scores exactly 1 against itself. */
static inline double similarity_cosine(double shared, double own_a, double own_b) {
    return shared / __builtin_sqrt(own_a * own_b);
}

static inline double similarity_tanimoto(double shared, double size_a, double size_b) {
    return shared / (size_a + size_b - shared);
}

static inline double similarity_unit_distance(double value) {
    return __builtin_sqrt(2 - 2 * value);
}
