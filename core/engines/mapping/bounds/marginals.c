#include "core/engines/mapping/bounds/marginals.h"

#include <math.h>

/* One axis of a table. */
typedef struct {
    const double *values;
    const uint32_t *copies;
    uint32_t count;
    char *sorted; /* room for a byte a vertex, and two groups more */
} table_axis;

/* Writes a step as many times as it was counted. It writes 16 bytes at a time, and the next call
 * overwrites the excess. */
static char *write_step(marginal_writer *self, unsigned step, char *at) {
    uint32_t copies = self->copies_at[step], written = 0;
    self->copies_at[step] = 0;
    do memset(at + written, (int)step, 2 * (size_t)MARGINAL_GROUP);
    while ((written += 2 * MARGINAL_GROUP) < copies);
    return at + copies;
}

/* `rounding` is the step and the error, or NULL. */
static void append_sorted(const char *sorted, char *end, const float *rounding, buffer *out) {
    size_t groups = howmany(end - sorted, MARGINAL_GROUP);
    memset(end, 0, MARGINAL_GROUP);
    varint_append(out, 2 * groups + (rounding != NULL));
    if (rounding) buffer_append(out, rounding, 2 * sizeof *rounding);
    buffer_append(out, sorted, groups * MARGINAL_GROUP);
}

/* These two append an axis's marginal, by a counting sort, and return the sum of its values. */

static double append_rounded(marginal_writer *self, const table_axis *from, buffer *out) {
    double largest = 0, sum = 0, error = 0;
    for (uint32_t i = 0; i < from->count; i++) largest = MAX(largest, from->values[i]);
    float step = largest ? (float)(marginal_cap(largest) / UINT8_MAX) : 1;
    double per_step = 1.0 / step;
    uint64_t present[4] = {0};
    for (uint32_t i = 0; i < from->count; i++) {
        double value = marginal_cap(from->values[i]);
        int steps = (int)(value * per_step + 0.5); // NOLINT(bugprone-incorrect-roundings)
        sum += from->copies[i] * value;
        error += from->copies[i] * fabs(value - steps * (double)step);
        self->copies_at[steps] += from->copies[i];
        present[steps / 64] |= (uint64_t)1 << steps % 64;
    }
    char *end = from->sorted;
    present[0] &= ~(uint64_t)1;
    for (int word = 3; word >= 0; word--)
        for (unsigned bit; present[word]; present[word] ^= (uint64_t)1 << bit) {
            bit = 63 - __builtin_clzll(present[word]);
            end = write_step(self, 64 * word + bit, end);
        }
    append_sorted(from->sorted, end, (float[]){step, (float)error}, out);
    return sum;
}

static double append_bytes(marginal_writer *self, const table_axis *from, buffer *out) {
    uint64_t sum = 0, largest = 0;
    for (uint32_t i = 0; i < from->count; i++) {
        uint64_t step = (int)from->values[i];
        sum += step * from->copies[i];
        largest = MAX(largest, step);
        self->copies_at[step] += from->copies[i];
    }
    char *end = from->sorted;
    for (; largest; largest--) end = write_step(self, largest, end);
    append_sorted(from->sorted, end, NULL, out);
    return (double)sum;
}

static double sum_axis(const table_axis *from) {
    double sum = 0;
    for (uint32_t i = 0; i < from->count; i++)
        sum += from->copies[i] * marginal_cap(from->values[i]);
    return sum;
}

static double add_axis(marginal_writer *self, const table_axis *from, bool in_bytes, buffer *out) {
    return out ? (in_bytes ? append_bytes : append_rounded)(self, from, out) : sum_axis(from);
}

static bool may_continue(marginal_writer *self, span features, failure *why) {
    enum { POLL_BYTES = 1 << 16 };
    bool due = features.size >= self->until_poll;
    self->until_poll = due ? POLL_BYTES : self->until_poll - features.size;
    return !due || context_continue(self->claim.context, why);
}

bool marginals_append(marginal_writer *self, span features, buffer *out, failure *why) {
    label_histogram histogram = label_histogram_of(features);
    uint32_t tables = mapping_table_count(self->model);
    size_t vertices = histogram.vertex_count;
    size_t sums_size = ((size_t)tables + 1) * (histogram.label_count + 1) * sizeof(double);
    size_t scratch_size = (vertices + MARGINAL_GROUP) * (2 * sizeof(double) + sizeof(uint32_t) + 1);
    if (!may_continue(self, features, why) ||
        !claim_cover(&self->claim, sums_size + scratch_size, why))
        return false;
    double *sums = (void *)buffer_reserve(&self->sums, sums_size);
    double *values = (void *)buffer_reserve(&self->scratch, scratch_size);
    if (!sums || !values) return failure_no_memory(why);
    double *lengths = values + vertices;
    uint32_t *copies = (uint32_t *)(lengths + vertices);
    for (uint32_t label = 0; label < histogram.label_count; label++)
        *sums++ = histogram.counts[label];
    *sums++ = histogram.vertex_count;

    uint32_t first_axis = self->model->cost->first_label_axis;
    bool euclidean = self->model->cost->norm == 2;
    for (uint32_t number = 0; number < tables; number++) {
        point_table table = point_table_of(features, number);
        table_axis each = {values, copies, table.count, (char *)(copies + vertices)};
        bool in_bytes = table.values.width == 1;
        for (uint32_t i = 0; i < table.count; i++) {
            copies[i] = point_copies(&table, i);
            lengths[i] = 0;
        }
        for (uint32_t label = 0; label < histogram.label_count; label++) {
            point_table_read(&table, first_axis + label, values);
            for (uint32_t i = 0; i < table.count; i++)
                lengths[i] += euclidean ? values[i] * values[i] : values[i];
            *sums++ = add_axis(self, &each, in_bytes, out);
        }
        for (uint32_t i = 0; euclidean && i < table.count; i++) lengths[i] = sqrt(lengths[i]);
        in_bytes &= !euclidean;
        for (uint32_t i = 0; in_bytes && i < table.count; i++) in_bytes = lengths[i] <= UINT8_MAX;
        each.values = lengths;
        *sums++ = add_axis(self, &each, in_bytes, out);
    }
    if (!out) return true;
    return (!out->failed || failure_no_memory(why)) &&
           claim_cover(&self->claim, sums_size + scratch_size + out->capacity, why);
}

void marginal_writer_free(marginal_writer *self) {
    buffer_free(&self->sums);
    buffer_free(&self->scratch);
    claim_release(&self->claim);
}
