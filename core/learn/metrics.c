#include "core/learn/metrics.h"

#include <math.h>

double score_of_sum(const targets *truth, double sum, double count) {
    return truth->class_count ? (count - sum) / count : sqrt(sum / count);
}

static double variance(const double *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    for (size_t i = 0; i < count; i++) squares += pow(values[i] - sum / count, 2);
    return squares / count;
}

static double mean_recall(const double *confusion, size_t classes) {
    double sum = 0;
    for (size_t actual = 0; actual < classes; actual++) {
        double members = 0;
        for (size_t c = 0; c < classes; c++) members += confusion[actual * classes + c];
        sum += confusion[actual * classes + actual] / members;
    }
    return sum / classes;
}

bool metrics_of(const targets *truth, const evaluation *outcome, metrics *self) {
    const protocol *rules = &outcome->folds.rules;
    size_t classes = truth->class_count, total = rules->repeats * truth->count;
    size_t folds = (size_t)rules->repeats * rules->folds;
    *self = (metrics){.fold_graphs = ALLOCATE_ZEROED(size_t, folds),
                      .fold_scores = ALLOCATE_ZEROED(double, folds),
                      .confusion = ALLOCATE_ZEROED(double, (classes * classes))};
    if (!self->fold_graphs || !self->fold_scores || !self->confusion) return false;

    double losses = 0, errors = 0;
    for (size_t i = 0; i < total; i++) {
        size_t repeat = i / truth->count, row = i % truth->count;
        size_t fold = repeat * rules->folds + fold_of(&outcome->folds, repeat, row);
        double actual = truth->values[row], predicted = outcome->predictions[i];
        self->fold_graphs[fold]++;
        self->fold_scores[fold] += targets_loss(truth, row, predicted);
        errors += fabs(predicted - actual);
        if (classes) self->confusion[(size_t)actual * classes + (size_t)predicted]++;
    }
    for (size_t fold = 0; fold < folds; fold++) {
        losses += self->fold_scores[fold];
        self->fold_scores[fold] =
            score_of_sum(truth, self->fold_scores[fold], self->fold_graphs[fold]);
    }
    self->score = score_of_sum(truth, losses, total);
    self->deviation = sqrt(variance(self->fold_scores, folds));
    if (classes) {
        self->balanced_accuracy = mean_recall(self->confusion, classes);
    } else {
        self->mean_absolute_error = errors / total;
        self->explained = 1 - losses / total / variance(truth->values, truth->count);
    }
    return true;
}

void metrics_free(metrics *self) {
    free(self->fold_graphs);
    free(self->fold_scores);
    free(self->confusion);
}
