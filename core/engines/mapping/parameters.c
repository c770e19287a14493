#include "core/engines/mapping/parameters.h"

#include <float.h>
#include <math.h>

enum { FORM_GAUSSIAN, FORM_LAPLACIAN };

static const char *const FORMS[] = {"gaussian", "laplacian", NULL};

#define FORM_PARAMETER                                                                             \
    .name = "form", .summary = "How a distance becomes a value.", .type = TYPE_CHOICE,             \
    .effect = AFFECTS_VALUE, .choices = FORMS

const parameter PARAMETER_FORM = {
    FORM_PARAMETER,
    .fine_grid = NUMBER_LIST(FORM_GAUSSIAN, FORM_LAPLACIAN),
};

const parameter PARAMETER_LAPLACIAN_FORM = {
    FORM_PARAMETER,
    .default_value = FORM_LAPLACIAN,
    .fine_grid = NUMBER_LIST(FORM_LAPLACIAN),
};

static bool is_laplacian(const kernel_spec *spec) {
    return spec_integer(spec, mapping_definition_of(spec)->form) == FORM_LAPLACIAN;
}

/* What is fitted is the median distance. With that as its sigma the kernel is too flat, and an SVM
 * on it loses half its accuracy. */
static double share_of_median(const kernel_spec *spec) { return is_laplacian(spec) ? 0.5 : 0.25; }

#define SIGMA_PARAMETER                                                                            \
    .name = "sigma", .summary = "The width: a number, a list with one a level, or \"auto\".",      \
    .type = TYPE_SCALE, .effect = AFFECTS_VALUE, .fitted_factor = share_of_median

const parameter PARAMETER_SIGMA = {
    SIGMA_PARAMETER,
    .fine_grid = NUMBER_LIST(0.25, 0.5, 1, 2, 4),
    .coarse_grid = NUMBER_LIST(0.5, 1),
};

/* An SVM on the Laplacian form does not collapse when sigma is large, and often gains. */
const parameter PARAMETER_LAPLACIAN_SIGMA = {
    SIGMA_PARAMETER,
    .fine_grid = NUMBER_LIST(0.5, 1, 2, 4, 8),
    .coarse_grid = NUMBER_LIST(1, 4),
};

const parameter PARAMETER_STANDARDIZER = {
    .name = "calibration",
    .summary = "The means and deviations of an earlier reply, or their id. Left out, the corpus's.",
    .type = TYPE_CALIBRATION,
    .effect = AFFECTS_DISTANCES,
    .calibration_type = &STANDARDIZER_TYPE,
};

const parameter PARAMETER_SCALER = {
    .name = "calibration",
    .summary = "The units of weights and measurements in an earlier reply, or their id. Left out, "
               "the corpus's.",
    .type = TYPE_CALIBRATION,
    .effect = AFFECTS_DISTANCES,
    .calibration_type = &SCALER_TYPE,
};

mapping_model mapping_model_of(const kernel_spec *spec) {
    return (mapping_model){mapping_definition_of(spec)->cost, spec_levels(spec),
                           (const standardizer *)spec_value(spec, &PARAMETER_STANDARDIZER)->fitted,
                           (const scaler *)spec_value(spec, &PARAMETER_SCALER)->fitted};
}

value_rule value_rule_of(const kernel_spec *spec) {
    return (value_rule){spec_levels(spec),
                        spec_value(spec, mapping_definition_of(spec)->sigma)->scale,
                        is_laplacian(spec), spec_integer(spec, &PARAMETER_NORMALIZE)};
}

double mapping_value(const value_rule *rule, const double *distances) {
    double sum = 0;
    for (uint32_t level = 0; level < rule->level_count; level++) {
        double scaled = distances[level] / rule->sigma[level];
        sum += exp(rule->laplacian ? -scaled : -0.5 * scaled * scaled);
    }
    /* Against itself a graph scores 1 at every level. */
    double value = rule->normalize ? sum / rule->level_count : sum;
    return value < DBL_MIN ? 0 : value; /* LIBSVM and others refuse to read subnormal numbers */
}
