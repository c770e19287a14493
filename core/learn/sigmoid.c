#include "core/learn/sigmoid.h"

#include <math.h>

enum { MOST_STEPS = 50 };

/* A higher margin never means a lower probability, even where margins predict nothing. */
static const double LEAST_SLOPE = 1e-3;

static const double RIDGE = 1e-9, LEAST_GAIN = 1e-9;

static double logit(sigmoid self, const targets *truth, const class_score *verdict, size_t c) {
    return self.slope * verdict[c].confidence +
           (self.prior != 0 ? self.prior * log(truth->shares[c]) : 0);
}

static double greatest_logit(sigmoid self, const targets *truth, const class_score *verdict) {
    double greatest = -INFINITY;
    for (size_t c = 0; c < truth->class_count; c++)
        greatest = fmax(greatest, logit(self, truth, verdict, c));
    return greatest;
}

void sigmoid_apply(sigmoid self, const targets *truth, class_score *verdict) {
    double greatest = greatest_logit(self, truth, verdict), sum = 0;
    for (size_t c = 0; c < truth->class_count; c++)
        sum += verdict[c].confidence = exp(logit(self, truth, verdict, c) - greatest);
    for (size_t c = 0; c < truth->class_count; c++) verdict[c].confidence /= sum;
}

/* The mean cross-entropy, with its derivatives by the slope (0) and by the prior (1). */
typedef struct {
    double loss, gradient[2], hessian[2][2];
} objective;

/* As in Platt's method, a graph counts a little towards the other classes, by the rule of
 * succession. That keeps the slope finite when every prediction is right. */
static void add_outcome(objective *total, sigmoid at, const targets *truth, const outcome *seen,
                        size_t count) {
    size_t classes = truth->class_count, own = (size_t)seen->actual;
    double doubt = 1 / (truth->shares[own] * count + 2);
    double greatest = greatest_logit(at, truth, seen->verdict);
    double sum = 0, wanted[2] = {0}, first[2] = {0}, second[2][2] = {0};
    for (size_t c = 0; c < classes; c++) {
        double x[2] = {seen->verdict[c].confidence, truth->imbalanced ? log(truth->shares[c]) : 0};
        double weight = exp(at.slope * x[0] + at.prior * x[1] - greatest);
        sum += weight;
        for (size_t i = 0; i < 2; i++) {
            wanted[i] += x[i] * (c == own ? 1 - doubt : doubt / (classes - 1));
            first[i] += weight * x[i];
            for (size_t j = 0; j < 2; j++) second[i][j] += weight * x[i] * x[j];
        }
    }
    total->loss += (greatest + log(sum) - at.slope * wanted[0] - at.prior * wanted[1]) / count;
    for (size_t i = 0; i < 2; i++) {
        total->gradient[i] += (first[i] / sum - wanted[i]) / count;
        for (size_t j = 0; j < 2; j++)
            total->hessian[i][j] += (second[i][j] - first[i] * first[j] / sum) / sum / count;
    }
}

static objective objective_at(sigmoid at, const targets *truth, const outcome *outcomes,
                              size_t count) {
    objective total = {.hessian = {{RIDGE, 0}, {0, RIDGE}}};
    for (size_t i = 0; i < count; i++) add_outcome(&total, at, truth, &outcomes[i], count);
    return total;
}

/* To the least of the objective's quadratic model, among the slopes that are allowed. */
static sigmoid newton_step(sigmoid from, const objective *here) {
    const double *g = here->gradient, (*h)[2] = here->hessian;
    double slope = (h[0][1] * g[1] - h[1][1] * g[0]) / (h[0][0] * h[1][1] - h[0][1] * h[0][1]);
    slope = fmax(slope, LEAST_SLOPE - from.slope);
    return (sigmoid){slope, -(g[1] + h[0][1] * slope) / h[1][1]};
}

sigmoid sigmoid_fit(const targets *truth, const outcome *outcomes, size_t count) {
    sigmoid best = {LEAST_SLOPE, truth->imbalanced};
    objective here = objective_at(best, truth, outcomes, count);
    double length = 1;
    for (size_t steps = 0; steps < MOST_STEPS; steps++) {
        sigmoid step = newton_step(best, &here);
        if (-(step.slope * here.gradient[0] + step.prior * here.gradient[1]) < LEAST_GAIN) break;
        sigmoid next = {best.slope + length * step.slope, best.prior + length * step.prior};
        objective there = objective_at(next, truth, outcomes, count);
        if (there.loss < here.loss)
            best = next, here = there, length = 1;
        else
            length /= 2;
    }
    return best;
}
