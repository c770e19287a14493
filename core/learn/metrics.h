/* How good some predictions are. The definitions are scikit-learn's. These functions allocate
 * nothing, and those that rank reorder the outcomes. */
#pragma once

#include "core/learn/targets.h"

typedef enum {
    METRIC_ACCURACY,
    METRIC_BALANCED_ACCURACY,
    METRIC_ROC_AUC,
    METRIC_AVERAGE_PRECISION,
    METRIC_RMSE, /* from here on they are errors of a regression, so lower is better */
    METRIC_MAE,
} metric;

/* By metric, and then NULL. */
extern const char *const METRIC_NAMES[];

static inline bool metric_is_error(metric self) { return self >= METRIC_RMSE; }

/* The one that every report gives for each fold and candidate. */
static inline metric basic_metric(const targets *truth) {
    return truth->class_count ? METRIC_ACCURACY : METRIC_RMSE;
}

/* ROC AUC and average precision are those of the positive class if there are two classes, and
 * otherwise the mean over the classes that occur. NaN where the outcomes leave it undefined. */
double metric_of(metric self, const targets *truth, outcome *outcomes, size_t count);

enum { ROC_STEPS = 100 };

/* One class against all others, ranked by its confidence. */
typedef struct {
    size_t members;
    double roc_auc, average_precision;

    /* False and true positive rates from (0, 0) to (1, 1), thinned to about even steps. */
    size_t point_count;
    double points[ROC_STEPS + 2][2];
} roc_curve;

void roc_curve_of(uint32_t class_number, outcome *outcomes, size_t count, roc_curve *self);

/* Of the whole population. */
double variance_of(const double *values, size_t count);
