#include "core/learn/round.h"

#include <math.h>

#include "core/learn/fit.h"

/* One matrix has too few splits to occupy many threads, so a round works on as many matrices at
 * once as fit in this. */
enum { MOST_BYTES_AT_ONCE = 64 << 20 };

typedef struct {
    search *contest;
    sample *source;
    const fold_assignment *folds;
    uint64_t steps_a_split;
    atomic_size_t next_entrant;
} search_round;

/* A sheet has room for one verdict on each graph. A nested search has one for each selection group.
 * Otherwise the only group sees every graph in each repeat, and has a sheet for each. */
static size_t sheet_count(const protocol *rules) {
    return rules->nested ? protocol_selection_groups(rules) : rules->repeats;
}

/* What the fits of one matrix share. */
typedef struct {
    const search_round *whole;
    entrant *scored;
    training_matrix matrix;
    class_score *verdicts; /* by C, then sheet, then graph */
} scoring;

static size_t scores_a_penalty(const evaluation_plan *plan, size_t graphs) {
    return sheet_count(&plan->rules) * graphs * verdict_size(plan->truth.class_count);
}

static class_score *verdict_at(const scoring *self, size_t penalty, size_t sheet, size_t row) {
    const sample *source = self->whole->source;
    return self->verdicts + penalty * scores_a_penalty(source->plan, source->truth.count) +
           (sheet * source->truth.count + row) * verdict_size(source->truth.class_count);
}

typedef struct {
    const scoring *job;
    data_split split;
} split_fit;

static row_use use_in_split(const void *closure, size_t row) {
    const split_fit *self = closure;
    const search_round *whole = self->job->whole;
    graph_role role = data_split_role(&self->split, whole->folds, whole->source->rows[row]);
    if (role == ROLE_TRAINS || role == ROLE_UNUSED) return (row_use){role == ROLE_TRAINS};
    size_t sheet = whole->folds->rules.nested ? self->split.groups[role] : self->split.repeat;
    return (row_use){false, verdict_at(self->job, 0, sheet, row)};
}

/* Whether a selection group's score is of use: to its own chooser, or to the final one. */
static bool is_needed(const scoring *self, size_t group) {
    const bool *wanted = self->scored->wanted;
    return wanted[group] || wanted[search_final_chooser(self->whole->contest)];
}

static bool fit_split(void *closure, size_t number, failure *why) {
    const scoring *self = closure;
    const sample *source = self->whole->source;
    const axis *penalties = space_penalties(&source->plan->space);
    data_split split = protocol_split(&source->plan->rules, number);
    source->context->steps_done += self->whole->steps_a_split;
    if (!is_needed(self, split.groups[0]) &&
        !(protocol_shares_splits(&source->plan->rules) && is_needed(self, split.groups[1])))
        return true;
    fit_order order = {source,
                       &self->matrix,
                       use_in_split,
                       &(split_fit){self, split},
                       {penalties->count, penalties->values},
                       scores_a_penalty(source->plan, source->truth.count),
                       self->scored->unconverged};
    return svm_fit(&order, why);
}

/* The verdicts that count towards a selection group's choice. */
static size_t collect(const scoring *self, size_t penalty, size_t group, outcome *outcomes) {
    const sample *source = self->whole->source;
    const protocol *rules = &source->plan->rules;
    size_t count = 0;
    for (size_t repeat = 0; repeat < rules->repeats; repeat++) {
        if (rules->nested && repeat != group / (sheet_count(rules) / rules->repeats)) continue;
        for (size_t row = 0; row < source->truth.count; row++) {
            size_t fold = fold_of(self->whole->folds, repeat, source->rows[row]);
            if (rules->nested && protocol_selection_group_of(rules, repeat, fold) == group)
                continue;
            const class_score *verdict =
                verdict_at(self, penalty, rules->nested ? group : repeat, row);
            outcomes[count++] = outcome_of(&source->truth, row, verdict);
        }
    }
    return count;
}

static size_t most_outcomes(const protocol *rules, size_t graphs) {
    return (rules->nested ? 1 : rules->repeats) * graphs;
}

/* A score that the graphs leave undefined is so for every candidate, and decides nothing. */
static double score_by(metric by, const targets *truth, outcome *outcomes, size_t count) {
    double score = metric_of(by, truth, outcomes, count);
    return isnan(score) ? 0 : score;
}

static bool judge_penalty(void *closure, size_t penalty, failure *why) {
    const scoring *self = closure;
    const sample *source = self->whole->source;
    const targets *truth = &source->truth;
    size_t groups = search_final_chooser(self->whole->contest);
    size_t penalties = self->whole->contest->penalties;
    outcome *outcomes = ALLOCATE(outcome, most_outcomes(&source->plan->rules, truth->count));
    bool going = outcomes || failure_no_memory(why);
    trial mean = {0};
    for (size_t group = 0; going && group < groups; group++) {
        if (!is_needed(self, group)) continue;
        size_t count = collect(self, penalty, group, outcomes);
        trial *result = &self->scored->trials[group * penalties + penalty];
        if (truth->class_count && truth->count == source->plan->truth.count)
            result->calibration = sigmoid_fit(truth, outcomes, count);
        result->basic_score = score_by(basic_metric(truth), truth, outcomes, count);
        result->score = score_by(source->plan->chooses_by, truth, outcomes, count);
        mean.score += result->score / groups;
        mean.basic_score += result->basic_score / groups;
        mean.calibration.slope += result->calibration.slope / groups;
        mean.calibration.prior += result->calibration.prior / groups;
        going = context_continue(source->context, why);
    }
    if (self->scored->wanted[groups]) self->scored->trials[groups * penalties + penalty] = mean;
    free(outcomes);
    return going;
}

static bool score_entrant(const search_round *self, entrant *scored, failure *why) {
    const sample *source = self->source;
    pool *threads = source->context->pool;
    size_t penalties = self->contest->penalties;
    scoring job = {self, scored};
    job.verdicts =
        ALLOCATE(class_score, penalties * scores_a_penalty(source->plan, source->truth.count));
    if (!job.verdicts) return failure_no_memory(why);
    bool done = training_matrix_make(&job.matrix, source, &scored->kernel, why) &&
                pool_run(threads, protocol_splits(&source->plan->rules), fit_split, &job, why) &&
                pool_run(threads, penalties, judge_penalty, &job, why);
    scored->scored_on = source->truth.count;
    if (scored->wanted[search_final_chooser(self->contest)]) scored->graphs = source->truth.count;
    training_matrix_free(&job.matrix);
    free(job.verdicts);
    return done;
}

static bool is_due(const search_round *self, const entrant *each) {
    return each->scored_on != self->source->truth.count &&
           memchr(each->wanted, true, self->contest->choosers);
}

/* Several of these tasks may run, and each holds one matrix at a time. */
static bool score_remaining(void *closure, size_t task, failure *why) {
    (void)task;
    search_round *self = closure;
    for (size_t i; (i = self->next_entrant++) < self->contest->entrant_count;) {
        entrant *each = &self->contest->entrants[i];
        if (!is_due(self, each) || score_entrant(self, each, why)) continue;
        self->next_entrant = self->contest->entrant_count;
        return false;
    }
    return true;
}

static size_t bytes_a_matrix(const evaluation_plan *plan, size_t graphs,
                             const work_context *context) {
    return (whole_matrix_fits(graphs, context) ? gram_bytes(graphs) : 0) +
           space_penalties(&plan->space)->count * scores_a_penalty(plan, graphs) *
               sizeof(class_score);
}

static size_t matrices_at_once(const evaluation_plan *plan, size_t graphs,
                               const work_context *context) {
    if (!whole_matrix_fits(graphs, context)) return 1;
    size_t room = MIN(MOST_BYTES_AT_ONCE, memory_limit(context) / 16);
    return MAX(MIN(room / bytes_a_matrix(plan, graphs, context), pool_threads(context->pool)), 1);
}

size_t round_bytes(const evaluation_plan *plan, size_t graphs, const work_context *context) {
    size_t a_task =
        MAX(svm_fit_bytes(graphs), 2 * most_outcomes(&plan->rules, graphs) * sizeof(outcome));
    return matrices_at_once(plan, graphs, context) * bytes_a_matrix(plan, graphs, context) +
           pool_threads(context->pool) * a_task;
}

bool round_run(search *contest, sample *source, const fold_assignment *folds, uint64_t steps,
               failure *why) {
    search_round self = {contest, source, folds};
    size_t due = 0;
    for (entrant *each = contest->entrants; each < contest->entrants + contest->entrant_count;
         each++) {
        if (!is_due(&self, each)) continue;
        if (!sample_prepare(source, &each->kernel, why)) return false;
        due++;
    }
    self.steps_a_split = steps / MAX(due * protocol_splits(&folds->rules), 1);
    return pool_run(source->context->pool,
                    matrices_at_once(source->plan, source->truth.count, source->context),
                    score_remaining, &self, why);
}
