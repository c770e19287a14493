/* An evaluation makes two passes over the grid. The search scores every candidate on every split
 * (see folds.h), and each selection group chooses the candidate with its least validation loss.
 * Then each fold is predicted with its group's choice.
 *
 * Candidates that differ only in C have the same kernel matrix, so both passes go matrix by matrix.
 */
#include "core/learn/evaluate.h"

/* One matrix has too few splits to occupy many threads, so the search works on as many matrices at
 * once as fit in this. */
enum { MOST_BYTES_OF_GRAMS = 64 << 20 };

typedef struct {
    const cross_validation *plan;
    evaluation *outcome;
    work_context *context;
    distance_cache source;
    size_t candidates, penalties, groups, splits, matrices_at_once;
    double *group_losses; /* by candidate, then selection group */
    atomic_size_t next_setting;
} evaluator;

/* What the fits of one matrix share. */
typedef struct {
    evaluator *whole;
    size_t candidate; /* in the search, the one with the least C */
    gram *matrix;
    kernel_spec spec; /* the matrix's, resolved */
    double *losses;   /* in the search: by split, then C, then the split's two groups */
} matrix_fits;

/* SVMs on one training set, for consecutive values of C, and scratch to predict with them. */
typedef struct {
    svm fitted[MOST_AXIS_VALUES];
    size_t count;
    bool *trains; /* for each graph */
    double *values, *scores;
} predictor;

static bool predictor_init(predictor *self, const targets *truth, size_t count, failure *why) {
    *self = (predictor){.count = count,
                        .trains = ALLOCATE(bool, truth->count),
                        .values = ALLOCATE(double, truth->count),
                        .scores = ALLOCATE(double, 2 * (size_t)truth->class_count)};
    return (self->trains && self->values && self->scores) || failure_no_memory(why);
}

static size_t predictor_bytes(const targets *truth, size_t count) {
    return svm_fit_bytes(truth, count) + truth->count * (sizeof(bool) + sizeof(double)) +
           2 * sizeof(double) * truth->class_count;
}

static void predictor_free(predictor *self) {
    for (size_t p = 0; p < self->count; p++) svm_free(&self->fitted[p]);
    free(self->trains);
    free(self->values);
    free(self->scores);
}

/* For reporting progress. A step is about a nanosecond, as in the distance cache. */
static uint64_t steps_of_fits(const evaluator *self, size_t fits) {
    return 8 * fits * self->source.count * self->source.count;
}

static bool predictor_fit(predictor *self, const matrix_fits *fits, failure *why) {
    const evaluator *whole = fits->whole;
    const double *penalties = grid_penalties(&whole->plan->space)->values;
    if (!svm_fit(fits->matrix, &whole->plan->truth, self->trains,
                 penalties + fits->candidate % whole->penalties, self->count, self->fitted,
                 whole->context, why))
        return false;
    for (size_t p = 0; p < self->count; p++)
        if (self->fitted[p].unconverged) whole->outcome->unconverged[fits->candidate + p] = true;
    whole->context->steps_done += steps_of_fits(whole, self->count);
    return true;
}

/* Writes one prediction for each value of C. */
static void predictor_apply(predictor *self, const gram *matrix, size_t row, double *predictions) {
    for (size_t i = 0; i < self->fitted->row_count; i++)
        self->values[i] = *gram_cell(matrix, row, self->fitted->rows[i]);
    for (size_t p = 0; p < self->count; p++)
        predictions[p] = svm_decide(&self->fitted[p], self->values, self->scores);
}

static bool make_matrix(matrix_fits *self, failure *why) {
    return (self->matrix = distance_cache_gram(&self->whole->source, self->candidate, &self->spec,
                                               self->whole->context, why));
}

static void drop_matrix(matrix_fits *self) {
    gram_free(self->matrix);
    self->matrix = NULL;
    spec_release(&self->spec);
}

/* ---- The search ---- */

static bool score_split(void *closure, size_t number, failure *why) {
    const matrix_fits *fits = closure;
    const cross_validation *plan = fits->whole->plan;
    const targets *truth = &plan->truth;
    const fold_assignment *folds = &fits->whole->outcome->folds;
    data_split split = protocol_split(&plan->rules, number);
    predictor svms;
    bool done = predictor_init(&svms, truth, fits->whole->penalties, why);
    for (size_t row = 0; done && row < truth->count; row++)
        svms.trains[row] = data_split_role(&split, folds, row) == ROLE_TRAINS;
    done = done && predictor_fit(&svms, fits, why);
    for (size_t row = 0; done && row < truth->count; row++) {
        graph_role role = data_split_role(&split, folds, row);
        if (role == ROLE_TRAINS || role == ROLE_UNUSED) continue;
        double predictions[MOST_AXIS_VALUES];
        predictor_apply(&svms, fits->matrix, row, predictions);
        for (size_t p = 0; p < svms.count; p++)
            fits->losses[(number * svms.count + p) * GROUPS_A_SPLIT + role] +=
                targets_loss(truth, row, predictions[p]);
        done = context_continue(fits->whole->context, why);
    }
    predictor_free(&svms);
    return done;
}

static bool score_setting(evaluator *self, size_t setting, failure *why) {
    size_t first = setting * self->penalties;
    matrix_fits fits = {
        self, first,
        .losses = ALLOCATE_ZEROED(double, GROUPS_A_SPLIT * self->splits * self->penalties)};
    if (!fits.losses) return failure_no_memory(why);
    bool done = make_matrix(&fits, why) &&
                pool_run(self->context->pool, self->splits, score_split, &fits, why);

    /* Summed in a fixed order, so that rounding does not depend on which split ended first. */
    const double *loss = fits.losses;
    for (size_t number = 0; done && number < self->splits; number++) {
        data_split split = protocol_split(&self->plan->rules, number);
        for (size_t candidate = first; candidate < first + self->penalties; candidate++)
            for (size_t i = 0; i < GROUPS_A_SPLIT; i++)
                self->group_losses[candidate * self->groups + split.groups[i]] += *loss++;
    }
    drop_matrix(&fits);
    free(fits.losses);
    return done;
}

/* `matrices_at_once` of these tasks run, and each holds one matrix at a time. */
static bool score_remaining_settings(void *closure, size_t task, failure *why) {
    (void)task;
    evaluator *self = closure;
    size_t settings = grid_settings(&self->plan->space);
    for (size_t setting; (setting = self->next_setting++) < settings;) {
        if (score_setting(self, setting, why)) continue;
        self->next_setting = settings;
        return false;
    }
    return true;
}

/* The first, if several are least. */
static size_t index_of_least(const double *values, size_t count, size_t stride) {
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i * stride] < values[found * stride]) found = i;
    return found;
}

static bool search(evaluator *self, failure *why) {
    evaluation *outcome = self->outcome;
    self->group_losses = ALLOCATE_ZEROED(double, self->candidates * self->groups);
    outcome->losses = ALLOCATE_ZEROED(double, self->candidates);
    if (!self->group_losses || !outcome->losses) return failure_no_memory(why);
    if (!pool_run(self->context->pool, self->matrices_at_once, score_remaining_settings, self, why))
        return false;

    for (size_t group = 0; group < self->groups; group++)
        outcome->choices[group] =
            index_of_least(self->group_losses + group, self->candidates, self->groups);
    for (size_t candidate = 0; candidate < self->candidates; candidate++)
        for (size_t group = 0; group < self->groups; group++)
            outcome->losses[candidate] += self->group_losses[candidate * self->groups + group];
    outcome->best = index_of_least(outcome->losses, self->candidates, 1);
    return true;
}

/* ---- The final refit ---- */

static bool gather_supports(const evaluator *self, model *winner, failure *why) {
    const svm *machine = &winner->machine;
    const feature_source *features = &self->plan->features;
    const graph **supports = ALLOCATE(const graph *, machine->row_count);
    if (!supports) return failure_no_memory(why);
    for (size_t i = 0; i < machine->row_count; i++)
        supports[i] = self->plan->graphs[machine->rows[i]];
    bool gathered = features->gather(features->closure, &winner->spec, supports, machine->row_count,
                                     &winner->supports, self->context, why);
    free(supports);
    return gathered;
}

static bool refit(const matrix_fits *fits, model *winner, failure *why) {
    const cross_validation *plan = fits->whole->plan;
    predictor svms;
    bool done = predictor_init(&svms, &plan->truth, 1, why);
    if (done) memset(svms.trains, true, plan->truth.count);
    done = done && predictor_fit(&svms, fits, why);
    if (done && svms.fitted->unconverged)
        done = failure_set(why, FAILURE_INVALID, "fit_not_converged",
                           "The SVM did not converge on all of the graphs at C = %g, so no model "
                           "was stored. Use a smaller C, or a kernel that tells more of the graphs "
                           "apart.",
                           grid_value(&plan->space, fits->candidate, grid_penalties(&plan->space)));
    if (done) {
        svm *machine = &winner->machine;
        *machine = svms.fitted[--svms.count];
        svm_prune(machine);

        /* The fit saw values divided by the scale, and the model will see them undivided. */
        for (size_t i = 0; i < svm_weights_a_row(machine) * machine->row_count; i++)
            machine->weights[i] /= fits->matrix->scale;
    }
    predictor_free(&svms);
    return done && gather_supports(fits->whole, winner, why);
}

static bool keep_best(const matrix_fits *fits, failure *why) {
    evaluation *outcome = fits->whole->outcome;
    outcome->winner.spec = spec_copy(&fits->spec);
    outcome->scale = fits->matrix->scale;
    return !fits->whole->plan->trains || refit(fits, &outcome->winner, why);
}

/* ---- Predicting the folds ---- */

/* Does nothing unless the fold's selection group chose this candidate. */
static bool predict_fold(void *closure, size_t number, failure *why) {
    const matrix_fits *fits = closure;
    const cross_validation *plan = fits->whole->plan;
    evaluation *outcome = fits->whole->outcome;
    size_t repeat = number / plan->rules.folds, fold = number % plan->rules.folds;
    size_t group = protocol_selection_group_of(&plan->rules, repeat, fold);
    if (outcome->choices[group] != fits->candidate) return true;
    size_t count = plan->truth.count;
    predictor svms;
    bool done = predictor_init(&svms, &plan->truth, 1, why);
    for (size_t row = 0; done && row < count; row++)
        svms.trains[row] = fold_of(&outcome->folds, repeat, row) != fold;
    done = done && predictor_fit(&svms, fits, why);
    for (size_t row = 0; done && row < count; row++) {
        if (svms.trains[row]) continue;
        predictor_apply(&svms, fits->matrix, row, &outcome->predictions[repeat * count + row]);
        done = context_continue(fits->whole->context, why);
    }
    predictor_free(&svms);
    return done;
}

static bool is_chosen(const evaluator *self, size_t candidate) {
    for (size_t group = 0; group < self->groups; group++)
        if (self->outcome->choices[group] == candidate) return true;
    return candidate == self->outcome->best;
}

/* Also keeps the best candidate, while its matrix is at hand. */
static bool predict_folds(evaluator *self, failure *why) {
    size_t folds = (size_t)self->plan->rules.repeats * self->plan->rules.folds;
    matrix_fits fits = {self};
    bool done = true;
    for (; done && fits.candidate < self->candidates; fits.candidate++) {
        if (fits.candidate % self->penalties == 0) drop_matrix(&fits);
        if (!is_chosen(self, fits.candidate)) continue;
        done = (fits.matrix || make_matrix(&fits, why)) &&
               pool_run(self->context->pool, folds, predict_fold, &fits, why) &&
               (fits.candidate != self->outcome->best || keep_best(&fits, why));
    }
    drop_matrix(&fits);
    return done;
}

/* ---- The whole ---- */

static size_t bytes_needed(const evaluator *self) {
    const cross_validation *plan = self->plan;
    size_t count = plan->truth.count, folds = (size_t)plan->rules.repeats * plan->rules.folds;
    size_t fits_at_once =
        MIN(pool_threads(self->context->pool), MAX(self->matrices_at_once * self->splits, folds));
    size_t numbers = self->candidates * (self->groups + 2) + 2 * count * plan->rules.repeats +
                     self->matrices_at_once * self->splits * self->penalties * GROUPS_A_SPLIT;
    return distance_cache_bytes(&self->source) + self->matrices_at_once * gram_bytes(count) +
           fits_at_once * predictor_bytes(&plan->truth, self->penalties) + numbers * sizeof(double);
}

static evaluator evaluator_of(const cross_validation *plan, work_context *context) {
    evaluator self = {plan,
                      .context = context,
                      .source = {&plan->space, plan->graphs, plan->truth.count, plan->features},
                      .candidates = grid_candidates(&plan->space),
                      .penalties = grid_penalties(&plan->space)->count,
                      .groups = protocol_selection_groups(&plan->rules)};
    self.splits = self.candidates > 1 ? protocol_splits(&plan->rules) : 0;
    size_t room = MIN(MOST_BYTES_OF_GRAMS, context->budget ? context->budget->limit / 8 : SIZE_MAX);
    self.matrices_at_once =
        MAX(MIN(room / gram_bytes(plan->truth.count), pool_threads(context->pool)), 1);
    return self;
}

bool cross_validation_fits(const cross_validation *plan, work_context *context, failure *why) {
    evaluator self = evaluator_of(plan, context);
    size_t bytes = bytes_needed(&self), limit = context->budget ? context->budget->limit : SIZE_MAX;
    return bytes <= limit ||
           failure_set(why, FAILURE_LIMIT, "memory_limit",
                       "Learning from %zu graphs needs %zu MiB, and requests may use %zu MiB. The "
                       "need grows with the square of the graphs: take fewer with a filter, or "
                       "raise --max-memory.",
                       plan->truth.count, howmany(bytes, MEBIBYTE), limit / MEBIBYTE);
}

bool evaluate(const cross_validation *plan, evaluation *outcome, work_context *context,
              failure *why) {
    const protocol *rules = &plan->rules;
    size_t count = plan->truth.count;
    *outcome = (evaluation){0};
    evaluator self = evaluator_of(plan, context);
    self.outcome = outcome;
    size_t bytes = bytes_needed(&self);
    if (!context_reserve(context, bytes, why)) return false;

    size_t fits =
        self.candidates * self.splits + (size_t)rules->repeats * rules->folds + plan->trains;
    context->steps_planned += distance_cache_steps(&self.source) + steps_of_fits(&self, fits);
    outcome->predictions = ALLOCATE(double, count * rules->repeats);
    outcome->choices = ALLOCATE_ZEROED(size_t, self.groups);
    outcome->unconverged = ALLOCATE_ZEROED(atomic_bool, self.candidates);
    bool done = outcome->predictions && outcome->choices && outcome->unconverged &&
                fold_assignment_init(&outcome->folds, rules, &plan->truth);
    done = (done || failure_no_memory(why)) && distance_cache_fill(&self.source, context, why) &&
           (!self.splits || search(&self, why)) && predict_folds(&self, why);
    distance_cache_free(&self.source);
    free(self.group_losses);
    context_unreserve(context, bytes);
    return done;
}

void evaluation_free(evaluation *self) {
    free(self->folds.positions);
    free(self->predictions);
    free(self->choices);
    free(self->losses);
    free(self->unconverged);
    model_free(&self->winner);
}
