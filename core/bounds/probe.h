/* One graph, made ready to be bounded against sketched ones in two stages: a strip at a time from
 * their sums, then one at a time from their profiles. Any number of threads may read a probe. */
#pragma once

#include "core/bounds/sketch.h"
#include "core/features/standardizer.h"
#include "core/simd/simd.h"

/* What of a kernel the bounds depend on. */
typedef struct {
    profile_kind kind;
    uint32_t tiers;
    const standardizer *standardizer; /* or NULL */
    const double *sigma;
    bool laplacian;
} probe_terms;

/* A run of the profile, unpacked. */
typedef struct {
    /* A group of infinities comes before these, and a group of zeros after. */
    const float *values;

    /* From each position on, the sum of the values' parts above the mean, and of those up to it. */
    const float *above, *below;

    uint32_t size;
    float mean, error;
    double weight; /* one over the deviation */
} probe_run;

typedef struct {
    probe_terms terms;
    label_census census;
    profiler maker;
    probe_run *runs;
    float *numbers;
    size_t reserved;
} probe;

/* Borrows `features`. Whether or not this succeeds, the probe is fit for probe_close. */
bool probe_open(probe *self, const probe_terms *terms, const blob *features, work_context *context,
                failure *why);
void probe_close(probe *self, work_context *context);

/* A grade rises with -log of a ceiling on the mean of the levels' values, which never underflows.
 * Any graph whose normalized value can reach `value` has a grade of at most grade_reaching(value).
 */
typedef int16_t grade;
enum { WORST_GRADE = INT16_MAX - 1 };
grade grade_reaching(double value);

/* Writes a grade for each of the sketch's graphs, and more to fill the last strip. */
typedef void probe_grade_function(const probe *self, const sketch *block, grade *grades);
SIMD_DECLARE(probe_grade_function, probe_grade);

/* For each level, a number that is not above the distance that `match` gives. */
typedef void probe_floor_function(const probe *self, const blob *features, const char *profile,
                                  double *floors);
SIMD_DECLARE(probe_floor_function, probe_floor);
