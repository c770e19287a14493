#include "core/bounds/probe.h"

#include <math.h>

static size_t numbers_in(profile_run run) { return 3 * ((size_t)run.size + RUN_GROUP); }

static probe_run unpack(profile_run packed, double mean, double deviation, float *numbers) {
    float *values = numbers + RUN_GROUP, *above = values + packed.size + RUN_GROUP;
    float *below = above + packed.size + 1;
    for (uint32_t i = 0; i < RUN_GROUP; i++) {
        numbers[i] = INFINITY;
        values[packed.size + i] = 0;
    }
    /* Only a calibration written by hand has a negative mean. Its label then adds nothing. */
    bool usable = mean >= 0;
    probe_run run = {values,
                     above,
                     below,
                     packed.size,
                     usable ? (float)profile_cap(mean) : 0,
                     packed.error,
                     usable ? 1 / deviation : 0};
    double sum_above = above[run.size] = 0, sum_below = below[run.size] = 0;
    for (uint32_t i = run.size; i--;) {
        values[i] = (float)packed.steps[i] * packed.step;
        above[i] = (float)(sum_above += MAX(values[i] - run.mean, 0));
        below[i] = (float)(sum_below += MIN(values[i], run.mean));
    }
    return run;
}

bool probe_open(probe *self, const probe_terms *terms, const blob *features, work_context *context,
                failure *why) {
    *self = (probe){*terms, census_of(features), {terms->kind, terms->tiers}};
    size_t labels = self->census.label_count, runs = terms->tiers * (labels + 1), numbers = 0;
    buffer profile = {0};
    bool opened = profile_append(&self->maker, features, &profile) || failure_no_memory(why);
    const char *at = profile.data;
    for (size_t i = 0; opened && i < runs; i++) numbers += numbers_in(profile_next(&at));
    opened = opened && context_reserve(context, numbers * sizeof(float), why);
    if (opened) {
        self->reserved = numbers * sizeof(float);
        self->runs = ALLOCATE(probe_run, runs);
        self->numbers = ALLOCATE(float, numbers);
        opened = (self->runs && self->numbers) || failure_no_memory(why);
    }
    at = profile.data;
    float *room = self->numbers;
    for (size_t i = 0; opened && i < runs; i++) {
        size_t label = i % (labels + 1), level = 1 + i / (labels + 1);
        const label_moments *moments =
            label < labels ? standardizer_find(terms->standardizer, self->census.codes[label])
                           : standardizer_find(NULL, 0);
        profile_run packed = profile_next(&at);
        self->runs[i] = unpack(packed, moments->mean[level], moments->deviation[level], room);
        room += numbers_in(packed);
    }
    buffer_free(&profile);
    return opened;
}

void probe_close(probe *self, work_context *context) {
    profiler_free(&self->maker);
    free(self->runs);
    free(self->numbers);
    context_unreserve(context, self->reserved);
}

/* A grade is the upper half of a float. */
grade grade_reaching(double value) {
    /* Near underflow, rounding can lift a value by any factor. */
    if (!(value > 1e-300)) return WORST_GRADE;
    union {
        float value;
        int32_t bits;
    } remoteness = {(float)(MAX(-log(value), 0) * 1.0001 + 1e-5)};
    return (grade)(remoteness.bits >> 16);
}
