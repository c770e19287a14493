/* Cross-validates an SVM. The result depends on the seed, and never on the threads. */
#pragma once

#include "core/learn/model.h"
#include "core/learn/search.h"

typedef enum { SOLVER_SMO, SOLVER_EXPLICIT, SOLVER_NYSTROM } solver_kind;

typedef struct {
    fold_assignment folds;
    search contest;
    candidate *choices; /* by chooser */

    /* On each graph when its fold was left out, repeat after repeat, with probabilities. */
    class_score *verdicts;

    model winner;          /* the best candidate's kernel, and after a final refit all the rest */
    size_t support_graphs; /* those that the winner gives any weight */
    solver_kind solver;    /* the winner's; the last two are LIBLINEAR on such features */
} evaluation;

static inline candidate evaluation_best(const evaluation *self) {
    return self->choices[search_final_chooser(&self->contest)];
}

static inline class_score *evaluation_verdict(const evaluation *self, const targets *truth,
                                              size_t repeat, size_t row) {
    return self->verdicts + (repeat * truth->count + row) * verdict_size(truth->class_count);
}

/* Whether the least memory that it needs is within the budget at all. */
bool evaluation_plan_fits(const evaluation_plan *plan, work_context *context, failure *why);

/* Claims that memory first. Fails if a final refit does not converge. Free the result whether it
 * succeeds or not. */
bool evaluate(const evaluation_plan *plan, evaluation *result, work_context *context, failure *why);
void evaluation_free(evaluation *self);
