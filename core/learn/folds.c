#include "core/learn/folds.h"

static size_t groups_a_repeat(const protocol *rules) {
    return protocol_shares_splits(rules) ? rules->inner_folds + 1 : rules->folds;
}

size_t protocol_selection_groups(const protocol *rules) {
    return rules->nested ? rules->repeats * groups_a_repeat(rules) : 1;
}

size_t protocol_selection_group_of(const protocol *rules, size_t repeat, size_t fold) {
    return rules->nested ? repeat * groups_a_repeat(rules) + fold % groups_a_repeat(rules) : 0;
}

static size_t splits_a_repeat(const protocol *rules) {
    if (!rules->nested) return rules->folds;
    return groups_a_repeat(rules) * rules->inner_folds / (protocol_shares_splits(rules) ? 2 : 1);
}

size_t protocol_splits(const protocol *rules) { return rules->repeats * splits_a_repeat(rules); }

data_split protocol_split(const protocol *rules, size_t number) {
    data_split self = {.repeat = number / splits_a_repeat(rules),
                       .first = number % splits_a_repeat(rules)};
    if (!rules->nested) return self;
    if (protocol_shares_splits(rules)) {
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
    if (protocol_shares_splits(rules)) {
        size_t group = fold % groups_a_repeat(rules);
        return group == self->second  ? ROLE_VALIDATES_FIRST
               : group == self->first ? ROLE_VALIDATES_SECOND
                                      : ROLE_TRAINS;
    }

    if (fold == self->first) return ROLE_UNUSED;
    size_t inner_fold = inner_folds_of(folds, self->repeat, self->first)[row];
    return inner_fold == self->second ? ROLE_VALIDATES_FIRST : ROLE_TRAINS;
}
