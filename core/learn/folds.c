#include "core/learn/folds.h"

#include "core/base/hash.h"

typedef struct {
    double stratum;
    uint64_t random;
    uint32_t row;
} shuffle_key;

static int compare_keys(const void *left, const void *right) {
    const shuffle_key *a = left, *b = right;
    return a->stratum != b->stratum ? COMPARE(a->stratum, b->stratum)
                                    : COMPARE(a->random, b->random);
}

static void shuffle_within_strata(shuffle_key *keys, const targets *truth, uint32_t folds,
                                  uint64_t seed) {
    uint64_t state = hash_mix(seed);
    for (size_t row = 0; row < truth->count; row++)
        keys[row] = (shuffle_key){truth->values[row], random_next(&state), row};
    qsort(keys, truth->count, sizeof *keys, compare_keys);
    if (truth->class_count) return;

    /* A regression's strata are runs of `folds` consecutive values. Each fold gets one of a run. */
    for (size_t i = 0; i < truth->count; i++) keys[i].stratum = i - i % folds;
    qsort(keys, truth->count, sizeof *keys, compare_keys);
}

bool fold_assignment_init(fold_assignment *self, const protocol *rules, const targets *truth) {
    shuffle_key *keys = ALLOCATE(shuffle_key, truth->count);
    *self = (fold_assignment){*rules, truth->count,
                              keys ? ALLOCATE(uint32_t, rules->repeats * truth->count) : NULL};
    for (size_t repeat = 0; self->positions && repeat < rules->repeats; repeat++) {
        shuffle_within_strata(keys, truth, rules->folds, rules->seed + repeat);
        for (size_t i = 0; i < truth->count; i++)
            self->positions[repeat * truth->count + keys[i].row] = i;
    }
    free(keys);
    return self->positions;
}

/* Of a nested protocol: whether each split serves two selection groups. */
static bool shares_splits(const protocol *rules) { return rules->inner_folds < rules->folds; }

static size_t groups_a_repeat(const protocol *rules) {
    return shares_splits(rules) ? rules->inner_folds + 1 : rules->folds;
}

size_t protocol_selection_groups(const protocol *rules) {
    return rules->nested ? rules->repeats * groups_a_repeat(rules) : 1;
}

size_t protocol_selection_group_of(const protocol *rules, size_t repeat, size_t fold) {
    return rules->nested ? repeat * groups_a_repeat(rules) + fold % groups_a_repeat(rules) : 0;
}

static size_t splits_a_repeat(const protocol *rules) {
    if (!rules->nested) return rules->folds;
    return groups_a_repeat(rules) * rules->inner_folds / (shares_splits(rules) ? 2 : 1);
}

size_t protocol_splits(const protocol *rules) { return rules->repeats * splits_a_repeat(rules); }

/* Nested, a graph validates once for every group but its own. */
size_t protocol_validations_a_graph(const protocol *rules) {
    return rules->repeats * (rules->nested ? groups_a_repeat(rules) - 1 : 1);
}

data_split protocol_split(const protocol *rules, size_t number) {
    data_split self = {.repeat = number / splits_a_repeat(rules),
                       .first = number % splits_a_repeat(rules)};
    if (!rules->nested) return self;
    if (shares_splits(rules)) {
        /* Pairs are numbered in the order (0, 1), (0, 2), (1, 2), (0, 3) and so on. */
        for (self.second = 1; self.first >= self.second; self.second++) self.first -= self.second;
        self.groups[1] = protocol_selection_group_of(rules, self.repeat, self.second);
    } else {
        self.second = self.first / rules->folds;
        self.first %= rules->folds;
    }
    self.groups[0] = protocol_selection_group_of(rules, self.repeat, self.first);
    return self;
}

graph_role data_split_role(const data_split *self, const fold_assignment *folds, size_t row) {
    const protocol *rules = &folds->rules;
    size_t fold = fold_of(folds, self->repeat, row);
    if (!rules->nested) return fold == self->first ? ROLE_VALIDATES_FIRST : ROLE_TRAINS;

    /* Each of the two groups that are left out validates the other's choice. */
    if (shares_splits(rules)) {
        size_t group = fold % groups_a_repeat(rules);
        return group == self->second  ? ROLE_VALIDATES_FIRST
               : group == self->first ? ROLE_VALIDATES_SECOND
                                      : ROLE_TRAINS;
    }

    /* Take the outer fold's graphs out of the order, and assign the rest to inner folds by their
     * new positions. That keeps the inner folds stratified. */
    if (fold == self->first) return ROLE_UNUSED;
    size_t position = folds->positions[self->repeat * folds->count + row];
    size_t taken_out_before = position / rules->folds + (fold > self->first);
    size_t inner_fold = (position - taken_out_before) % rules->inner_folds;
    return inner_fold == self->second ? ROLE_VALIDATES_FIRST : ROLE_TRAINS;
}
