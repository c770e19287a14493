/* A fitted support vector machine, in a form that can be stored: one against one for classes, and
 * epsilon-SVR for quantities. It has a problem for each pair of classes a < b, ordered by a and
 * then b, or just one for a regression. A problem's margin is its offset plus a weighted sum of the
 * kernel's values against some of the training graphs. */
#pragma once

#include "core/base/buffer.h"
#include "core/learn/targets.h"

/* A problem's weights are in two runs, which are summed apart: those that speak for a, and those
 * that speak for b. That order of additions is part of what a stored model predicts. */
enum { RUNS_A_PROBLEM = 2 };

typedef struct {
    uint32_t row;
    double weight;
} support;

/* Starts as {class_count}, and is filled a problem at a time. */
typedef struct {
    uint32_t class_count;
    buffer supports; /* support */
    buffer run_ends; /* size_t, counted in supports */
    buffer offsets;  /* double */
} svm;

static inline size_t svm_problems(uint32_t class_count) {
    return class_count ? (size_t)class_count * (class_count - 1) / 2 : 1;
}

static inline void svm_end_run(svm *self) {
    BUFFER_PUSH(&self->run_ends, size_t, BUFFER_COUNT(&self->supports, support));
}

/* Whether memory ran out while it was filled. */
static inline bool svm_failed(const svm *self) {
    return self->supports.failed || self->run_ends.failed || self->offsets.failed;
}

void svm_free(svm *self);

/* For a graph whose kernel values against the training graphs are these. */
void svm_decide(const svm *self, const double *values, class_score *verdict);
