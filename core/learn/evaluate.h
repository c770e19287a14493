/* Cross-validates an SVM over a grid. The outcome depends on the seed, and never on the threads. */
#pragma once

#include "core/learn/distance_cache.h"
#include "core/learn/folds.h"
#include "core/learn/model.h"

/* The kernel must accept every graph, and there must be at least one graph a fold. */
typedef struct {
    grid space;
    protocol rules;
    const graph *const *graphs;
    feature_source features;
    targets truth;
    bool trains; /* ends with the final refit: the best candidate, on all of the graphs */
} cross_validation;

typedef struct {
    fold_assignment folds;
    double *predictions; /* for each graph when its fold was left out, repeat after repeat */
    size_t *choices;     /* each selection group's candidate */

    /* Each candidate's validation loss, summed over all splits. NULL for a grid of one candidate,
     * which needs no search. */
    double *losses;

    /* For each candidate, whether any of its fits stopped at the limit of iterations. */
    atomic_bool *unconverged;

    size_t best;  /* the candidate with the least loss */
    double scale; /* what its matrix was divided by */
    model winner; /* its kernel, and after a final refit the rest of a model */
} evaluation;

/* Whether the memory that it needs is within the budget at all. */
bool cross_validation_fits(const cross_validation *plan, work_context *context, failure *why);

/* Claims that memory first. Fails if a final refit does not converge. Free the outcome whether it
 * succeeds or not. */
bool evaluate(const cross_validation *plan, evaluation *outcome, work_context *context,
              failure *why);
void evaluation_free(evaluation *self);
