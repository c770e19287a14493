/* Chooses a candidate for each selection group (see folds.h), and one for the final refit.
 *
 * Each of those choices is made by a chooser. A selection group's chooser goes by the group's own
 * validation graphs alone, at every step, which is what keeps a nested score honest. The last
 * chooser goes by the mean of the others' scores.
 *
 * On many graphs, a nested search is successive halving (Jamieson and Talwalkar, 2016): every
 * recipe is scored on a small sample, each chooser keeps its best few, and the sample doubles. The
 * last round has all of the graphs. After the first, each chooser also enters the sums of its best
 * kernel with each of the others. */
#pragma once

#include "core/learn/sample.h"
#include "core/learn/sigmoid.h"

/* How one candidate did for one chooser. */
typedef struct {
    double score, basic_score; /* by the plan's metric, and by basic_metric() */
    sigmoid calibration;       /* only from the last round */
} trial;

/* A recipe in the search, with all values of C. */
typedef struct {
    recipe kernel;
    size_t scored_on; /* the size of the last sample that it was scored on, or 0 */
    size_t graphs;    /* the same, counting only those that the final chooser wanted it for */
    bool *wanted;     /* by chooser */
    trial *trials;    /* by chooser, then C */
    atomic_bool *unconverged; /* by C: whether any fit stopped at the limit of iterations */
} entrant;

typedef struct {
    size_t entrant, penalty;
} candidate;

typedef struct {
    size_t choosers, penalties, entrant_count;
    bool lower_is_better;
    entrant *entrants;
} search;

/* The most that a search holds, beside feature matrices and distances. The caller claims it. */
size_t search_bytes(const evaluation_plan *plan, const work_context *context);

/* For reporting progress: about the nanoseconds that fits on so many graphs take. */
uint64_t steps_of_fits(size_t fits, size_t graphs);

/* `all` is a sample of every graph. Free the result whether this succeeds or not. */
bool search_run(search *self, sample *all, const fold_assignment *folds, failure *why);
void search_free(search *self);

static inline size_t search_final_chooser(const search *self) { return self->choosers - 1; }

static inline const trial *search_trial(const search *self, size_t chooser, candidate tried) {
    return &self->entrants[tried.entrant].trials[chooser * self->penalties + tried.penalty];
}

candidate search_choice(const search *self, size_t chooser);

/* Moves to the candidate that the final chooser ranks next. False if there is none. */
bool search_next_best(const search *self, candidate *last);
