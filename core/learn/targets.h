/* What there is to learn about some graphs, and what an SVM says of one. */
#pragma once

#include "core/base/common.h"

typedef struct {
    size_t count;
    uint32_t class_count; /* 0 when the values are quantities */
    double *values;       /* the quantities, or class numbers from 0 */

    /* The rest describes the classes of the whole data set, also in a sample of it. */
    double *shares;
    uint32_t rarest, positive; /* of two classes, scores are reported for the positive one */
    bool imbalanced;           /* the rarest has under half as many graphs as the commonest */
} targets;

/* Fills in `shares`, `rarest` and `imbalanced`. False when memory runs out. */
bool targets_count_classes(targets *self);
void targets_free(targets *self);

/* A verdict is an array of these, one for each class. A regression's has one, whose `score` is the
 * predicted quantity.
 *
 * With two classes a score is the signed margin. With more it is the class's votes in the pairwise
 * problems, plus its summed margins mapped into (-1/3, 1/3), so that they only break ties. */
typedef struct {
    double score, margin_sum;

    /* The class's least margin against any other, until sigmoid_apply makes it a probability. */
    double confidence;
} class_score;

static inline size_t verdict_size(uint32_t class_count) { return MAX(class_count, 1); }

/* Tallies the margins of every pair of classes a < b, each of which is positive in favour of a. */
void verdict_begin(class_score *verdict, uint32_t class_count);
void verdict_end(class_score *verdict, uint32_t class_count);

static inline void verdict_add(class_score *verdict, size_t a, size_t b, double margin) {
    verdict[margin > 0 ? a : b].score++;
    verdict[a].margin_sum += margin;
    verdict[b].margin_sum -= margin;
    verdict[a].confidence = MIN(verdict[a].confidence, margin);
    verdict[b].confidence = MIN(verdict[b].confidence, -margin);
}

/* The quantity, or the number of the first class with the highest score. */
double verdict_prediction(const class_score *verdict, uint32_t class_count);

/* A verdict on a graph whose target is known. */
typedef struct {
    double actual, predicted;
    const class_score *verdict;
} outcome;

static inline outcome outcome_of(const targets *truth, size_t row, const class_score *verdict) {
    return (outcome){truth->values[row], verdict_prediction(verdict, truth->class_count), verdict};
}
