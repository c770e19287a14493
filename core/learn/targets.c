#include "core/learn/targets.h"

#include <math.h>

bool targets_count_classes(targets *self) {
    double *shares = self->shares = ALLOCATE_ZEROED(double, self->class_count), most = 0;
    if (!shares) return false;
    if (!self->class_count) return true;
    for (size_t row = 0; row < self->count; row++) shares[(size_t)self->values[row]]++;
    self->rarest = 0;
    for (uint32_t c = 0; c < self->class_count; c++) {
        most = MAX(most, shares[c]);
        if (shares[c] <= shares[self->rarest]) self->rarest = c;
    }
    self->imbalanced = 2 * shares[self->rarest] < most;
    for (uint32_t c = 0; c < self->class_count; c++) shares[c] /= self->count;
    return true;
}

void targets_free(targets *self) {
    free(self->values);
    free(self->shares);
}

void verdict_begin(class_score *verdict, uint32_t class_count) {
    for (size_t c = 0; c < class_count; c++) verdict[c] = (class_score){.confidence = INFINITY};
}

void verdict_end(class_score *verdict, uint32_t class_count) {
    class_score *surest = verdict;
    for (class_score *each = verdict; each < verdict + class_count; each++) {
        double sum = each->margin_sum;
        each->score = class_count == 2 ? sum : each->score + sum / (3 * (fabs(sum) + 1));
        if (each->confidence > surest->confidence) surest = each;
    }
    if (!class_count) return;

    /* A class that beats all others has both the highest score and the greatest least margin. If
     * none does the two may disagree, and the score decides. */
    class_score *winner = verdict + (size_t)verdict_prediction(verdict, class_count);
    double greatest = surest->confidence;
    surest->confidence = winner->confidence;
    winner->confidence = greatest;
}

double verdict_prediction(const class_score *verdict, uint32_t class_count) {
    size_t best = 0;
    for (size_t c = 1; c < class_count; c++)
        if (verdict[c].score > verdict[best].score) best = c;
    return class_count ? (double)best : verdict->score;
}
