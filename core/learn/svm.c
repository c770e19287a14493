#include "core/learn/svm.h"

#include <math.h>
#include <string.h>

bool svm_init(svm *self, uint32_t class_count, uint32_t row_count) {
    *self = (svm){.class_count = class_count, .row_count = row_count};
    self->rows = ALLOCATE_ZEROED(uint32_t, row_count);
    self->group_start = ALLOCATE_ZEROED(uint32_t, svm_groups(self) + 1);
    self->weights = ALLOCATE_ZEROED(double, svm_weights_a_row(self) * row_count);
    self->offsets = ALLOCATE_ZEROED(double, svm_problems(self));
    if (self->rows && self->group_start && self->weights && self->offsets) return true;
    svm_free(self);
    return false;
}

void svm_free(svm *self) {
    free(self->rows);
    free(self->group_start);
    free(self->weights);
    free(self->offsets);
    *self = (svm){0};
}

static bool is_support(const svm *self, size_t position) {
    for (size_t other = 0; other < svm_weights_a_row(self); other++)
        if (self->weights[other * self->row_count + position] != 0) return true;
    return false;
}

void svm_prune(svm *self) {
    size_t kept = 0, stride = self->row_count;
    for (size_t group = 0, i = 0; group < svm_groups(self); group++) {
        for (; i < self->group_start[group + 1]; i++) {
            if (!is_support(self, i)) continue;
            for (size_t other = 0; other < svm_weights_a_row(self); other++)
                self->weights[other * stride + kept] = self->weights[other * stride + i];
            self->rows[kept++] = self->rows[i];
        }
        self->group_start[group + 1] = kept;
    }
    for (size_t other = 1; other < svm_weights_a_row(self); other++)
        memmove(self->weights + other * kept, self->weights + other * stride,
                kept * sizeof *self->weights);
    self->row_count = kept;
}

/* The weighted sum of kernel values over one group's rows. It keeps four partial sums, because a
 * single one would wait for each addition in turn. */
static double group_sum(const svm *self, size_t group, size_t other, const double *values) {
    const double *weights = self->weights + other * self->row_count;
    size_t i = self->group_start[group], end = self->group_start[group + 1];
    double sums[4] = {0};
    for (; i + 4 <= end; i += 4)
        for (size_t k = 0; k < 4; k++) sums[k] += weights[i + k] * values[i + k];
    for (; i < end; i++) sums[0] += weights[i] * values[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

double svm_decide(const svm *self, const double *values, double *scores) {
    size_t classes = self->class_count, best = 0;
    if (!classes) return group_sum(self, 0, 0, values) + self->offsets[0];

    double *margins = scores + classes;
    memset(scores, 0, 2 * classes * sizeof *scores);
    for (size_t a = 0, pair = 0; a < classes; a++) {
        for (size_t b = a + 1; b < classes; b++, pair++) {
            double margin = group_sum(self, a, b - 1, values) + group_sum(self, b, a, values) +
                            self->offsets[pair];
            scores[margin > 0 ? a : b]++;
            margins[a] += margin;
            margins[b] -= margin;
        }
    }
    for (size_t c = 0; c < classes; c++) {
        scores[c] =
            classes == 2 ? margins[c] : scores[c] + margins[c] / (3 * (fabs(margins[c]) + 1));
        if (scores[c] > scores[best]) best = c;
    }
    return best;
}
