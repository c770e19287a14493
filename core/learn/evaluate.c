/* Two passes. The search runs every trial on every candidate, and each jury chooses. Then each fold
 * is predicted with its jury's choice. */
#include "core/learn/evaluate.h"

#include "core/learn/distance_cache.h"

/* Small matrices are worked on several at a time, since one has too few trials for many threads. */
enum { MOST_BYTES_OF_GRAMS = 64 << 20 };

typedef struct {
    const cross_validation *plan;
    evaluation *outcome;
    work_context *context;
    distance_cache source;
    size_t candidates, juries, trials, lanes;
    double *jury_losses; /* by candidate, then jury */
    atomic_size_t next_setting;
} run;

/* The fits on one matrix. */
typedef struct {
    run *whole;
    size_t candidate; /* in the search, the first of its setting */
    gram *matrix;
    double *losses; /* by trial, then C, then role */
} sitting;

/* One fit, for one or more values of C, and room to apply it. */
typedef struct {
    svm fitted[MOST_AXIS_VALUES];
    size_t count;
    bool *trained;
    double *values, *scores;
} learner;

static bool learner_init(learner *self, const targets *truth, size_t count, failure *why) {
    *self = (learner){.count = count,
                      .trained = ALLOCATE(bool, truth->count),
                      .values = ALLOCATE(double, truth->count),
                      .scores = ALLOCATE(double, 2 * (size_t)truth->class_count)};
    return (self->trained && self->values && self->scores) || failure_no_memory(why);
}

static void learner_free(learner *self) {
    for (size_t p = 0; p < self->count; p++) svm_free(&self->fitted[p]);
    free(self->trained);
    free(self->values);
    free(self->scores);
}

/* A step is about a nanosecond, as in the bank. */
static uint64_t steps_of_fits(const run *self, size_t fits) {
    return 8 * fits * self->source.count * self->source.count;
}

static bool learner_fit(learner *self, const sitting *on, failure *why) {
    const cross_validation *plan = on->whole->plan;
    const axis *penalties = &plan->space.axes[AXIS_C];
    if (!svm_fit(on->matrix, &plan->truth, self->trained,
                 penalties->values + on->candidate % penalties->count, self->count, self->fitted,
                 on->whole->context, why))
        return false;
    on->whole->context->steps_done += steps_of_fits(on->whole, self->count);
    return true;
}

static void learner_predict(learner *self, const gram *matrix, size_t row, double *predictions) {
    for (size_t i = 0; i < self->fitted->row_count; i++)
        self->values[i] = *gram_cell(matrix, row, self->fitted->rows[i]);
    for (size_t p = 0; p < self->count; p++)
        predictions[p] = svm_decide(&self->fitted[p], self->values, self->scores);
}

static bool run_trial(void *closure, size_t number, failure *why) {
    const sitting *on = closure;
    const cross_validation *plan = on->whole->plan;
    const targets *truth = &plan->truth;
    const deal *dealt = &on->whole->outcome->dealt;
    trial test = protocol_trial(&plan->rules, number);
    learner pupil;
    bool done = learner_init(&pupil, truth, plan->space.axes[AXIS_C].count, why);
    for (size_t row = 0; done && row < truth->count; row++)
        pupil.trained[row] = trial_role(&test, dealt, row) == ROLE_TRAINED;
    done = done && learner_fit(&pupil, on, why);
    for (size_t row = 0; done && row < truth->count; row++) {
        role part = trial_role(&test, dealt, row);
        if (part > ROLE_SECOND_JURY) continue;
        double predictions[MOST_AXIS_VALUES];
        learner_predict(&pupil, on->matrix, row, predictions);
        for (size_t p = 0; p < pupil.count; p++)
            on->losses[(number * pupil.count + p) * 2 + part] +=
                targets_loss(truth, row, predictions[p]);
        done = context_continue(on->whole->context, why);
    }
    learner_free(&pupil);
    return done;
}

static bool try_setting(run *self, size_t setting, failure *why) {
    size_t penalties = self->plan->space.axes[AXIS_C].count;
    sitting on = {self, setting * penalties,
                  .losses = ALLOCATE_ZEROED(double, 2 * self->trials * penalties)};
    if (!on.losses) return failure_no_memory(why);
    bool done =
        (on.matrix = distance_cache_gram(&self->source, on.candidate, self->context, why)) &&
        pool_run(self->context->pool, self->trials, run_trial, &on, why);

    /* Summed in a fixed order, so that rounding does not depend on which trial ended first. */
    for (size_t number = 0, at = 0; done && number < self->trials; number++) {
        trial test = protocol_trial(&self->plan->rules, number);
        for (size_t candidate = on.candidate; candidate < on.candidate + penalties; candidate++)
            for (role part = ROLE_FIRST_JURY; part <= ROLE_SECOND_JURY; part++)
                self->jury_losses[candidate * self->juries + test.juries[part]] += on.losses[at++];
    }
    gram_release(on.matrix);
    free(on.losses);
    return done;
}

static bool run_lane(void *closure, size_t lane, failure *why) {
    (void)lane;
    run *self = closure;
    size_t settings = grid_settings(&self->plan->space);
    for (size_t setting; (setting = self->next_setting++) < settings;) {
        if (try_setting(self, setting, why)) continue;
        self->next_setting = settings;
        return false;
    }
    return true;
}

static size_t least(const double *values, size_t count, size_t stride) {
    size_t found = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i * stride] < values[found * stride]) found = i;
    return found;
}

static bool search(run *self, failure *why) {
    evaluation *outcome = self->outcome;
    self->jury_losses = ALLOCATE_ZEROED(double, self->candidates * self->juries);
    outcome->losses = ALLOCATE_ZEROED(double, self->candidates);
    if (!self->jury_losses || !outcome->losses) return failure_no_memory(why);
    if (!pool_run(self->context->pool, self->lanes, run_lane, self, why)) return false;

    for (size_t jury = 0; jury < self->juries; jury++)
        outcome->choices[jury] = least(self->jury_losses + jury, self->candidates, self->juries);
    for (size_t candidate = 0; candidate < self->candidates; candidate++)
        for (size_t jury = 0; jury < self->juries; jury++)
            outcome->losses[candidate] += self->jury_losses[candidate * self->juries + jury];
    outcome->best = least(outcome->losses, self->candidates, 1);
    return true;
}

static bool predict_fold(void *closure, size_t number, failure *why) {
    const sitting *on = closure;
    const cross_validation *plan = on->whole->plan;
    evaluation *outcome = on->whole->outcome;
    size_t repeat = number / plan->rules.folds, fold = number % plan->rules.folds;
    if (outcome->choices[protocol_jury_of(&plan->rules, repeat, fold)] != on->candidate)
        return true;
    size_t count = plan->truth.count;
    learner pupil;
    bool done = learner_init(&pupil, &plan->truth, 1, why);
    for (size_t row = 0; done && row < count; row++)
        pupil.trained[row] = deal_fold(&outcome->dealt, repeat, row) != fold;
    done = done && learner_fit(&pupil, on, why);
    for (size_t row = 0; done && row < count; row++) {
        if (pupil.trained[row]) continue;
        learner_predict(&pupil, on->matrix, row, &outcome->predictions[repeat * count + row]);
        done = context_continue(on->whole->context, why);
    }
    learner_free(&pupil);
    return done;
}

static bool gather_supports(const run *self, model *winner, failure *why) {
    const svm *machine = &winner->machine;
    graph_entry *supports = ALLOCATE(graph_entry, machine->row_count);
    if (!supports) return failure_no_memory(why);
    for (size_t i = 0; i < machine->row_count; i++)
        supports[i] = self->plan->graphs[machine->rows[i]];
    bool gathered = graph_list_of_items(&winner->spec, supports, machine->row_count,
                                        &winner->supports, self->context, why);
    free(supports);
    return gathered;
}

static bool train(const sitting *on, model *winner, failure *why) {
    const targets *truth = &on->whole->plan->truth;
    learner pupil;
    bool done = learner_init(&pupil, truth, 1, why);
    if (done) memset(pupil.trained, true, truth->count);
    if ((done = done && learner_fit(&pupil, on, why))) {
        svm *machine = &winner->machine;
        *machine = pupil.fitted[--pupil.count];
        svm_prune(machine);
        for (size_t i = 0; i < svm_weights_a_row(machine) * machine->row_count; i++)
            machine->weights[i] /= on->matrix->scale;
    }
    learner_free(&pupil);
    return done && gather_supports(on->whole, winner, why);
}

static bool crown(const sitting *on, failure *why) {
    evaluation *outcome = on->whole->outcome;
    kernel_spec *spec = &outcome->winner.spec;
    *spec = distance_cache_kernel(&on->whole->source, outcome->best);
    const standardizer *deep = spec->standardizer;
    if (deep &&
        !(spec->standardizer = standardizer_new(deep->labels, deep->label_count, spec->options.h)))
        return failure_no_memory(why);
    outcome->scale = on->matrix->scale;
    return !on->whole->plan->trains || train(on, &outcome->winner, why);
}

static bool is_wanted(const run *self, size_t candidate) {
    for (size_t jury = 0; jury < self->juries; jury++)
        if (self->outcome->choices[jury] == candidate) return true;
    return candidate == self->outcome->best;
}

static bool predict_folds(run *self, failure *why) {
    const protocol *rules = &self->plan->rules;
    sitting on = {self};
    bool done = true;
    for (; done && on.candidate < self->candidates; on.candidate++) {
        if (on.candidate % self->plan->space.axes[AXIS_C].count == 0) {
            gram_release(on.matrix);
            on.matrix = NULL;
        }
        if (!is_wanted(self, on.candidate)) continue;
        done =
            (on.matrix ||
             (on.matrix = distance_cache_gram(&self->source, on.candidate, self->context, why))) &&
            pool_run(self->context->pool, (size_t)rules->repeats * rules->folds, predict_fold, &on,
                     why) &&
            (on.candidate != self->outcome->best || crown(&on, why));
    }
    gram_release(on.matrix);
    return done;
}

static size_t bytes_needed(const run *self) {
    const cross_validation *plan = self->plan;
    size_t count = plan->truth.count, penalties = plan->space.axes[AXIS_C].count;
    size_t fits_at_once =
        MIN(pool_threads(self->context->pool), self->lanes * MAX(self->trials, plan->rules.folds));
    size_t numbers = self->candidates * (self->juries + 1) + 2 * count * plan->rules.repeats +
                     self->lanes * self->trials * penalties * 2;
    return distance_cache_bytes(&self->source) + self->lanes * gram_bytes(count) +
           fits_at_once * svm_fit_bytes(&plan->truth, penalties) + numbers * sizeof(double);
}

static run run_of(const cross_validation *plan, work_context *context) {
    run self = {plan, .context = context, .source = {&plan->space, plan->graphs, plan->truth.count},
                .candidates = grid_candidates(&plan->space),
                .juries = protocol_juries(&plan->rules)};
    self.trials = self.candidates > 1 ? protocol_trials(&plan->rules) : 0;
    size_t room = MIN(MOST_BYTES_OF_GRAMS, context->budget ? context->budget->limit / 8 : SIZE_MAX);
    self.lanes = MAX(MIN(room / gram_bytes(plan->truth.count), pool_threads(context->pool)), 1);
    return self;
}

bool cross_validation_fits(const cross_validation *plan, work_context *context, failure *why) {
    run self = run_of(plan, context);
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
    run self = run_of(plan, context);
    self.outcome = outcome;
    size_t bytes = bytes_needed(&self);
    if (!context_reserve(context, bytes, why)) return false;

    size_t fits =
        self.candidates * self.trials + (size_t)rules->repeats * rules->folds + plan->trains;
    context->steps_planned += distance_cache_steps(&self.source) + steps_of_fits(&self, fits);
    outcome->predictions = ALLOCATE(double, count * rules->repeats);
    outcome->choices = ALLOCATE_ZEROED(size_t, self.juries);
    bool done = outcome->predictions && outcome->choices &&
                deal_folds(rules, &plan->truth, &outcome->dealt);
    done = (done || failure_no_memory(why)) && distance_cache_fill(&self.source, context, why) &&
           (!self.trials || search(&self, why)) && predict_folds(&self, why);
    distance_cache_free(&self.source);
    free(self.jury_losses);
    context_unreserve(context, bytes);
    return done;
}

void evaluation_free(evaluation *self) {
    free(self->dealt.turn);
    free(self->predictions);
    free(self->choices);
    free(self->losses);
    model_free(&self->winner);
}
