#include "core/learn/metrics.h"

#include <math.h>

const char *const METRIC_NAMES[] = {
    "accuracy", "balanced_accuracy", "roc_auc", "average_precision", "rmse", "mae", NULL};

double variance_of(const double *values, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    for (size_t i = 0; i < count; i++) squares += pow(values[i] - sum / count, 2);
    return squares / count;
}

static int most_confident_first(const void *left, const void *right, void *class_number) {
    const outcome *a = left, *b = right;
    uint32_t c = *(uint32_t *)class_number;
    return COMPARE(b->verdict[c].confidence, a->verdict[c].confidence);
}

static void offer_point(roc_curve *self, double false_rate, double true_rate, bool is_last) {
    const double *last = self->points[self->point_count - 1];
    if (!is_last && false_rate + true_rate - last[0] - last[1] < 2.0 / ROC_STEPS) return;
    self->points[self->point_count][0] = false_rate;
    self->points[self->point_count++][1] = true_rate;
}

/* Lowers the threshold past one run of equal confidences at a time. */
void roc_curve_of(uint32_t class_number, outcome *outcomes, size_t count, roc_curve *self) {
    *self = (roc_curve){.point_count = 1};
    for (size_t i = 0; i < count; i++) self->members += outcomes[i].actual == class_number;
    if (!self->members || self->members == count) {
        self->roc_auc = self->average_precision = NAN;
        return;
    }
    qsort_r(outcomes, count, sizeof *outcomes, most_confident_first, &class_number);
    double members = self->members, others = count - self->members, found = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double more = 0;
        do more += outcomes[end++].actual == class_number;
        while (end < count &&
               !most_confident_first(&outcomes[first], &outcomes[end], &class_number));
        self->roc_auc += (end - first - more) * (found + more / 2);
        found += more;
        self->average_precision += more * found / end;
        offer_point(self, (end - found) / others, found / members, end == count);
    }
    self->roc_auc /= members * others;
    self->average_precision /= members;
}

static double metric_of_class(metric self, uint32_t c, outcome *outcomes, size_t count) {
    if (self != METRIC_BALANCED_ACCURACY) {
        roc_curve curve;
        roc_curve_of(c, outcomes, count, &curve);
        return self == METRIC_ROC_AUC ? curve.roc_auc : curve.average_precision;
    }
    double members = 0, found = 0;
    for (size_t i = 0; i < count; i++) {
        members += outcomes[i].actual == c;
        found += outcomes[i].actual == c && outcomes[i].predicted == c;
    }
    return found / members;
}

static double mean_over_classes(metric self, const targets *truth, outcome *outcomes,
                                size_t count) {
    if (truth->class_count == 2 && self != METRIC_BALANCED_ACCURACY)
        return metric_of_class(self, truth->positive, outcomes, count);
    double sum = 0, classes = 0;
    for (uint32_t c = 0; c < truth->class_count; c++) {
        double value = metric_of_class(self, c, outcomes, count);
        if (!isnan(value)) sum += value, classes++;
    }
    return sum / classes;
}

double metric_of(metric self, const targets *truth, outcome *outcomes, size_t count) {
    if (self != METRIC_ACCURACY && !metric_is_error(self))
        return mean_over_classes(self, truth, outcomes, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double error = fabs(outcomes[i].predicted - outcomes[i].actual);
        sum += self == METRIC_ACCURACY ? error == 0 : self == METRIC_MAE ? error : error * error;
    }
    return self == METRIC_RMSE ? sqrt(sum / count) : sum / count;
}
