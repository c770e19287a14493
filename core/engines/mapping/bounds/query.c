#include "core/engines/mapping/bounds/query.h"

#include <float.h>
#include <math.h>

/* Near underflow, rounding can lift a value by any factor. */
static const double LEAST_BOUNDED_VALUE = 1e-300;

static size_t numbers_in(marginal packed) { return 3 * ((size_t)packed.size + MARGINAL_GROUP); }

static query_marginal unpack(marginal packed, double mean, double deviation, float *numbers) {
    float *values = numbers + MARGINAL_GROUP, *above = values + packed.size + MARGINAL_GROUP;
    float *below = above + packed.size + 1;
    for (uint32_t i = 0; i < MARGINAL_GROUP; i++) {
        numbers[i] = INFINITY;
        values[packed.size + i] = 0;
    }
    /* Only a calibration written by hand has a negative mean. Its label then adds nothing. */
    bool usable = mean >= 0;
    query_marginal unpacked = {values,
                               above,
                               below,
                               packed.size,
                               usable ? (float)marginal_cap(mean) : 0,
                               packed.error,
                               usable ? 1 / deviation : 0};
    double sum_above = above[unpacked.size] = 0, sum_below = below[unpacked.size] = 0;
    for (uint32_t i = unpacked.size; i--;) {
        values[i] = (float)packed.steps[i] * packed.step;
        above[i] = (float)(sum_above += MAX(values[i] - unpacked.mean, 0));
        below[i] = (float)(sum_below += MIN(values[i], unpacked.mean));
    }
    return unpacked;
}

bool prepared_query_open(prepared_query *self, const mapping_model *model, bound_order order,
                         span features, work_context *context, failure *why) {
    *self = (prepared_query){
        *model, order, label_histogram_of(features), {&self->model, {context}}, .claim = {context}};
    size_t labels = self->histogram.label_count, numbers = 0;
    size_t count = mapping_table_count(model) * (labels + 1);
    buffer stored = {0};
    bool opened = marginals_append(&self->writer, features, &stored, why);
    const char *at = stored.data;
    for (size_t i = 0; opened && i < count; i++) numbers += numbers_in(marginal_next(&at));
    opened = opened && claim_cover(&self->claim,
                                   numbers * sizeof(float) + count * sizeof(query_marginal), why);
    if (opened) {
        self->marginals = ALLOCATE(query_marginal, count);
        self->numbers = ALLOCATE(float, numbers);
        opened = (self->marginals && self->numbers) || failure_no_memory(why);
    }
    at = stored.data;
    float *room = self->numbers;
    for (size_t i = 0; opened && i < count; i++) {
        size_t label = i % (labels + 1), level = model->cost->first_table_level + i / (labels + 1);
        const label_moments *moments =
            label < labels ? standardizer_find(model->standardizer, self->histogram.codes[label])
                           : standardizer_find(NULL, 0);
        marginal packed = marginal_next(&at);
        self->marginals[i] = unpack(packed, moments->mean[level], moments->deviation[level], room);
        room += numbers_in(packed);
    }
    buffer_free(&stored);
    return opened;
}

void prepared_query_close(prepared_query *self) {
    marginal_writer_free(&self->writer);
    free(self->marginals);
    free(self->numbers);
    claim_release(&self->claim);
}

quantized_bound quantized_bound_of_distance(double distance) {
    return distance < FLT_MAX ? quantize_bound((float)MAX(distance, 0)) : WORST_QUANTIZED_BOUND;
}

quantized_bound quantized_bound_of_value(double value) {
    if (!(value > LEAST_BOUNDED_VALUE)) return WORST_QUANTIZED_BOUND;
    /* The margins cover the float arithmetic of the bound. */
    return quantize_bound((float)(MAX(-log(value), 0) * 1.0001 + 1e-5));
}

/* Its margins are twice those above. */
pair_score quantized_bound_best_case(const value_rule *rule, bool by_distance,
                                     quantized_bound bound) {
    union {
        int32_t bits;
        float value;
    } number = {bound << 16};
    double least = number.value * 0.9998;
    if (by_distance) return (pair_score){INFINITY, least};
    double value = fmax(exp(2e-5 - least), 2 * LEAST_BOUNDED_VALUE);
    return (pair_score){value * (rule->normalize ? 1 : rule->level_count), 0};
}
