/* Turns margins into probabilities, by Platt's scaling (1999) widened to any number of classes.
 *
 * A class's probability is proportional to exp(slope × its least margin) × (its share)^prior. The
 * prior is 0 unless the classes are imbalanced, so that among balanced classes the predicted one is
 * always the most probable. */
#pragma once

#include "core/learn/targets.h"

typedef struct {
    double slope, prior;
} sigmoid;

/* The most likely sigmoid, given verdicts on graphs that the SVM was not fitted on. */
sigmoid sigmoid_fit(const targets *truth, const outcome *outcomes, size_t count);

/* Replaces each confidence with a probability. */
void sigmoid_apply(sigmoid self, const targets *truth, class_score *verdict);
