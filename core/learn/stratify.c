/* Deals groups of graphs into folds, the largest first. Each goes to the fold that holds least of
 * its classes so far, and among those to the smallest. If every graph is a group of its own, that
 * deals each class round the folds in turn. */
#include <string.h>

#include "core/base/hash.h"
#include "core/learn/folds.h"

/* A graph, with what its group is ordered by. */
typedef struct {
    uint32_t size, row;
    double stratum;
    uint64_t random; /* the same exactly for the graphs of one group */
} shuffle_key;

static int compare_keys(const void *left, const void *right) {
    const shuffle_key *a = left, *b = right;
    return a->size != b->size         ? COMPARE(b->size, a->size)
           : a->stratum != b->stratum ? COMPARE(a->stratum, b->stratum)
           : a->random != b->random   ? COMPARE(a->random, b->random)
                                      : COMPARE(a->row, b->row);
}

typedef struct {
    const targets *truth;
    shuffle_key *order;
    uint32_t *tallies; /* for each fold, its graphs of each class and then all of its graphs */
    work_context *context;
} dealer;

static void shuffle(dealer *self, const grouping *groups, uint32_t folds, uint64_t seed) {
    const targets *truth = self->truth;
    shuffle_key *keys = self->order;
    bool all_alone = groups->count == truth->count;
    uint64_t state = hash_mix(seed);
    for (size_t row = 0; row < truth->count; row++) {
        keys[row] = (shuffle_key){.row = row, .random = random_next(&state)};
        keys[groups->first_of[row]].size++;
    }
    for (size_t row = 0; row < truth->count; row++) {
        const shuffle_key *first = &keys[groups->first_of[row]];
        bool stratified = truth->class_count ? first->size == 1 : all_alone;
        keys[row] = (shuffle_key){first->size, row, stratified * truth->values[row], first->random};
    }
    qsort(keys, truth->count, sizeof *keys, compare_keys);
    if (truth->class_count || !all_alone) return;

    /* A regression's strata are runs of `folds` consecutive values. Each fold gets one of a run. */
    for (size_t i = 0; i < truth->count; i++) keys[i].stratum = i - i % folds;
    qsort(keys, truth->count, sizeof *keys, compare_keys);
}

static size_t tallies_a_fold(const targets *truth) { return truth->class_count + 1; }

/* The group adds least to the sum of the squares of the folds' shares of each class there. */
static fold_number choose_fold(const dealer *self, uint32_t folds, const shuffle_key *group) {
    const targets *truth = self->truth;
    fold_number best = 0;
    double least = 0;
    for (uint32_t fold = 0, smallest = 0; fold < folds; fold++) {
        const uint32_t *held = self->tallies + fold * tallies_a_fold(truth);
        double overlap = 0;
        for (size_t i = 0; truth->class_count && i < group->size; i++) {
            size_t c = (size_t)truth->values[group[i].row];
            overlap += held[c] / (truth->shares[c] * truth->shares[c]);
        }
        uint32_t size = held[truth->class_count];
        if (fold && (overlap != least ? overlap > least : size >= smallest)) continue;
        best = fold, least = overlap, smallest = size;
    }
    return best;
}

/* Where there are `outer` folds, the graphs of the one that is `left_out` do not count. */
static bool deal(dealer *self, uint32_t folds, const fold_number *outer, size_t left_out,
                 fold_number *dealt, failure *why) {
    const targets *truth = self->truth;
    memset(self->tallies, 0, folds * tallies_a_fold(truth) * sizeof *self->tallies);
    for (const shuffle_key *group = self->order; group < self->order + truth->count;
         group += group->size) {
        fold_number fold = choose_fold(self, folds, group);
        uint32_t *held = self->tallies + fold * tallies_a_fold(truth);
        for (size_t i = 0; i < group->size; i++) {
            size_t row = group[i].row;
            dealt[row] = fold;
            if (outer && outer[row] == left_out) continue;
            if (truth->class_count) held[(size_t)truth->values[row]]++;
            held[truth->class_count]++;
        }
        if (!context_continue(self->context, why)) return false;
    }
    return true;
}

/* How many divisions into inner folds each repeat has. */
static size_t inner_divisions(const protocol *rules) {
    return rules->nested && !protocol_shares_splits(rules) ? rules->folds : 0;
}

static size_t tally_count(const protocol *rules, const targets *truth) {
    return MAX(rules->folds, rules->inner_folds) * tallies_a_fold(truth);
}

size_t fold_assignment_bytes(const protocol *rules, const targets *truth) {
    size_t numbers = rules->repeats * (1 + inner_divisions(rules));
    return truth->count * (numbers * sizeof(fold_number) + 2 * sizeof(shuffle_key)) +
           tally_count(rules, truth) * sizeof(uint32_t);
}

bool fold_assignment_init(fold_assignment *self, const protocol *rules, const targets *truth,
                          const grouping *groups, const fold_number *given, work_context *context,
                          failure *why) {
    size_t count = truth->count, all = rules->repeats * count;
    *self = (fold_assignment){*rules, count, ALLOCATE(fold_number, all),
                              ALLOCATE(fold_number, inner_divisions(rules) * all)};
    dealer hand = {truth, ALLOCATE(shuffle_key, count),
                   ALLOCATE(uint32_t, tally_count(rules, truth)), context};
    bool dealt =
        (self->outer && self->inner && hand.order && hand.tallies) || failure_no_memory(why);
    for (size_t repeat = 0; dealt && repeat < rules->repeats; repeat++) {
        fold_number *outer = self->outer + repeat * count;
        shuffle(&hand, groups, rules->folds, rules->seed + repeat);
        if (given)
            memcpy(outer, given, count * sizeof *outer);
        else
            dealt = deal(&hand, rules->folds, NULL, 0, outer, why);
        for (size_t fold = 0; dealt && fold < inner_divisions(rules); fold++)
            dealt = deal(&hand, rules->inner_folds, outer, fold, inner_folds_of(self, repeat, fold),
                         why);
    }
    free(hand.order);
    free(hand.tallies);
    return dealt;
}

void fold_assignment_free(fold_assignment *self) {
    free(self->outer);
    free(self->inner);
}
