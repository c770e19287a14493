/* Fits what a mapping kernel takes from its data: the standardizer, and the typical distance from
 * which an automatic sigma follows. */
#pragma once

#include "core/corpus/graph_list.h"

/* On fewer graphs than this, a fit is too rough to keep. */
enum { LEAST_CALIBRATION_GRAPHS = 64 };

typedef struct {
    const standardizer *standardizer; /* owned; NULL for kernels that take none */
    double typical_distance[MAX_LEVELS];
} calibration;

static inline bool sigma_is_auto(const kernel_spec *spec) {
    return spec->kernel->takes & TAKES_SIGMA && spec->sigma[0] == 0;
}

static inline bool standardizer_is_missing(const kernel_spec *spec) {
    return spec->kernel->takes & TAKES_CALIBRATION && !spec->standardizer;
}

static inline bool is_calibrated(const kernel_spec *spec) {
    return !sigma_is_auto(spec) && !standardizer_is_missing(spec);
}

/* Fits whichever of the two `spec` leaves open. The same graphs in the same order always give the
 * same fit. */
bool calibration_fit(const kernel_spec *spec, const graph_list *graphs, calibration *fit,
                     work_context *context, failure *why);

/* Fills in what `spec` leaves open. If that includes the standardizer, `spec` gains a reference to
 * it. */
void calibration_apply(const calibration *fit, kernel_spec *spec);
