#include "core/learn/search.h"

#include <math.h>

#include "core/learn/round.h"

/* A smaller sample says too little about how a kernel does on many graphs. A larger one costs more
 * than the rounds that it would spare. */
enum { LEAST_SAMPLE = 750, MOST_SAMPLE = 6000, MOST_ROUNDS = 5 };

/* How many recipes each chooser takes into the last round. */
enum { FINALISTS = 3, FINALISTS_FOR_LIBLINEAR = 1 };

typedef struct {
    size_t rounds, graphs[MOST_ROUNDS], kept[MOST_ROUNDS]; /* the recipes kept for each round */
} schedule;

static size_t setting_count(const search_space *space) {
    size_t count = 0;
    for (size_t g = 0; g < space->count; g++) count += grid_settings(&space->grids[g]);
    return count;
}

/* The samples double, and the recipes thin out by one factor from each round to the next. */
static schedule schedule_of(const evaluation_plan *plan, const work_context *context) {
    size_t all = plan->truth.count, settings = setting_count(&plan->space);
    size_t finalists = whole_matrix_fits(all, context) ? FINALISTS : FINALISTS_FOR_LIBLINEAR;
    schedule self = {0};
    for (size_t halvings = 31; plan->rules.nested && settings > finalists && halvings; halvings--) {
        size_t size = all >> halvings;
        if (size >= LEAST_SAMPLE && size < MOST_SAMPLE && whole_matrix_fits(size, context))
            self.graphs[self.rounds++] = size;
    }
    self.graphs[self.rounds++] = all;
    self.kept[0] = settings;
    for (size_t r = 1; r < self.rounds; r++)
        self.kept[r] =
            lround(settings * pow((double)finalists / settings, r / (self.rounds - 1.0)));
    return self;
}

uint64_t steps_of_fits(size_t fits, size_t graphs) { return fits * graphs * MIN(graphs, 20000); }

static uint64_t steps_of_round(const evaluation_plan *plan, const schedule *ahead, size_t round) {
    size_t fits = space_penalties(&plan->space)->count * protocol_splits(&plan->rules);
    return steps_of_fits(ahead->kept[round] * fits, ahead->graphs[round]);
}

static size_t chooser_count(const evaluation_plan *plan) {
    return protocol_selection_groups(&plan->rules) + 1;
}

static size_t most_entrants(const evaluation_plan *plan) {
    return setting_count(&plan->space) + chooser_count(plan) * (plan->space.count - 1);
}

size_t search_bytes(const evaluation_plan *plan, const work_context *context) {
    schedule ahead = schedule_of(plan, context);
    size_t most = 0, trials = chooser_count(plan) * space_penalties(&plan->space)->count;
    for (size_t r = 0; r < ahead.rounds; r++)
        most = MAX(most, round_bytes(plan, ahead.graphs[r], context));
    return most + sample_bytes(plan->truth.count) +
           most_entrants(plan) * (sizeof(entrant) + trials * (sizeof(trial) + 2 * sizeof(bool)));
}

/* The first entrant's arrays are the start of those of all. */
static bool allocate(search *self, const evaluation_plan *plan) {
    size_t most = most_entrants(plan);
    *self = (search){chooser_count(plan), space_penalties(&plan->space)->count,
                     .lower_is_better = metric_is_error(plan->chooses_by),
                     .entrants = ALLOCATE_ZEROED(entrant, most)};
    entrant *first = self->entrants;
    if (!first) return false;
    first->wanted = ALLOCATE_ZEROED(bool, most * self->choosers);
    first->trials = ALLOCATE_ZEROED(trial, most * self->choosers * self->penalties);
    first->unconverged = ALLOCATE_ZEROED(atomic_bool, most * self->penalties);
    return first->wanted && first->trials && first->unconverged;
}

void search_free(search *self) {
    if (!self->entrants) return;
    free(self->entrants->wanted);
    free(self->entrants->trials);
    free(self->entrants->unconverged);
    free(self->entrants);
}

static entrant *enter(search *self, recipe terms) {
    const entrant *first = self->entrants;
    size_t at = self->entrant_count++;
    self->entrants[at] = (entrant){terms,
                                   0,
                                   0,
                                   first->wanted + at * self->choosers,
                                   first->trials + at * self->choosers * self->penalties,
                                   first->unconverged + at * self->penalties};
    return &self->entrants[at];
}

/* Whether a chooser puts `a` before `b`: it scored better, or else comes first in the grids. The
 * final chooser also ranks what it has dropped, and there a later round comes first. */
static bool prefers(const search *self, size_t chooser, candidate a, candidate b) {
    size_t reached = self->entrants[a.entrant].graphs, other = self->entrants[b.entrant].graphs;
    double lead = search_trial(self, chooser, a)->score - search_trial(self, chooser, b)->score;
    return reached != other && chooser == search_final_chooser(self) ? reached > other
           : lead != 0              ? (lead < 0) == self->lower_is_better
           : a.entrant != b.entrant ? a.entrant < b.entrant
                                    : a.penalty < b.penalty;
}

enum { ANY_GRID = MOST_GRIDS };

/* Among the entrants that the chooser wants. Those of one grid are its settings, without sums. */
static candidate best_of(const search *self, size_t chooser, size_t grid_number) {
    candidate best = {SIZE_MAX};
    for (candidate each = {0}; each.entrant < self->entrant_count; each.entrant++) {
        const entrant *tried = &self->entrants[each.entrant];
        bool in_grid = tried->kernel.count == 1 && tried->kernel.terms->grid == grid_number;
        if (!tried->wanted[chooser] || !(in_grid || grid_number == ANY_GRID)) continue;
        for (each.penalty = 0; each.penalty < self->penalties; each.penalty++)
            if (best.entrant == SIZE_MAX || prefers(self, chooser, each, best)) best = each;
    }
    return best;
}

candidate search_choice(const search *self, size_t chooser) {
    return best_of(self, chooser, ANY_GRID);
}

bool search_next_best(const search *self, candidate *last) {
    size_t chooser = search_final_chooser(self);
    candidate next = {SIZE_MAX};
    for (candidate each = {0}; each.entrant < self->entrant_count; each.entrant++)
        for (each.penalty = 0; each.penalty < self->penalties; each.penalty++)
            if (prefers(self, chooser, *last, each) &&
                (next.entrant == SIZE_MAX || prefers(self, chooser, each, next)))
                next = each;
    *last = next;
    return next.entrant != SIZE_MAX;
}

static void enter_sum(search *self, size_t chooser, struct recipe_term a, struct recipe_term b) {
    recipe sum = {2, {a.grid < b.grid ? a : b, a.grid < b.grid ? b : a}};
    entrant *found = self->entrants, *end = found + self->entrant_count;
    while (found < end && memcmp(&found->kernel, &sum, sizeof sum) != 0) found++;
    (found < end ? found : enter(self, sum))->wanted[chooser] = true;
}

static void enter_sums(search *self, const evaluation_plan *plan, size_t chooser) {
    candidate best[MOST_GRIDS];
    size_t leader = 0;
    for (size_t g = 0; g < plan->space.count; g++) {
        best[g] = best_of(self, chooser, g);
        if (prefers(self, chooser, best[g], best[leader])) leader = g;
    }
    for (size_t g = 0; g < plan->space.count; g++)
        if (g != leader)
            enter_sum(self, chooser, self->entrants[best[leader].entrant].kernel.terms[0],
                      self->entrants[best[g].entrant].kernel.terms[0]);
}

/* Picks the chooser's best entrant again and again, and then wants only those. */
static bool keep_best(search *self, size_t chooser, size_t count, failure *why) {
    size_t *kept = ALLOCATE(size_t, count);
    if (!kept) return failure_no_memory(why);
    for (size_t i = 0; i < count; i++) {
        kept[i] = search_choice(self, chooser).entrant;
        self->entrants[kept[i]].wanted[chooser] = false;
    }
    for (size_t i = 0; i < self->entrant_count; i++) self->entrants[i].wanted[chooser] = false;
    for (size_t i = 0; i < count; i++) self->entrants[kept[i]].wanted[chooser] = true;
    free(kept);
    return true;
}

static bool play_round(search *self, sample *source, const fold_assignment *folds,
                       const schedule *ahead, size_t round, failure *why) {
    const evaluation_plan *plan = source->plan;
    for (size_t g = 0; round == 0 && g < plan->space.count; g++)
        distance_cache_plan_steps(&source->caches[g], source->context);
    bool going = round_run(self, source, folds, steps_of_round(plan, ahead, round), why);
    if (going && round == 0) {
        for (size_t chooser = 0; chooser < self->choosers; chooser++)
            enter_sums(self, plan, chooser);
        going = round_run(self, source, folds, 0, why);
    }
    for (size_t chooser = 0; going && round + 1 < ahead->rounds && chooser < self->choosers;
         chooser++)
        going = context_continue(source->context, why) &&
                keep_best(self, chooser, ahead->kept[round + 1], why);
    return going;
}

bool search_run(search *self, sample *all, const fold_assignment *folds, failure *why) {
    const evaluation_plan *plan = all->plan;
    if (!allocate(self, plan)) return failure_no_memory(why);
    for (size_t g = 0; g < plan->space.count; g++)
        for (size_t s = 0; s < grid_settings(&plan->space.grids[g]); s++)
            memset(enter(self, (recipe){1, {{g, s * self->penalties}}})->wanted, true,
                   self->choosers);

    /* A lone candidate is still scored if it has classes, for the sake of their probabilities. */
    if (self->entrant_count * self->penalties == 1 && !plan->truth.class_count) return true;

    schedule ahead = schedule_of(plan, all->context);
    for (size_t round = 0; round < ahead.rounds; round++)
        all->context->steps_planned += steps_of_round(plan, &ahead, round);
    bool going = true;
    for (size_t round = 0; going && round + 1 < ahead.rounds; round++) {
        sample some;
        going = sample_open(&some, plan, ahead.graphs[round], all->context, why) &&
                play_round(self, &some, folds, &ahead, round, why);
        sample_close(&some);
    }
    return going && play_round(self, all, folds, &ahead, ahead.rounds - 1, why);
}
