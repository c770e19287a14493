/* Which graphs each fit of a cross-validation is trained on, and which it is validated on.
 *
 * Each fold is predicted by an SVM trained on all the other folds. Its parameters come from a grid
 * search. The folds that share one choice of parameters form a selection group, and the search
 * scores every candidate on a number of splits into training and validation graphs:
 *
 * - Not nested: all folds of all repeats are one group, and each fold validates one split. The
 *   choice has then seen the graphs that it is tested on, so the score is optimistic.
 *
 * - Nested, with inner_folds < folds: in each repeat, fold f is in group f mod (inner_folds + 1).
 *   A group's inner folds are the other groups. A split leaves out two groups, A and B, and trains
 *   on the rest. Its loss on B counts towards A's choice, and its loss on A towards B's, so one fit
 *   serves both. Ten folds with four inner ones take 10 fits, where plain nesting takes 40.
 *
 * - Nested, with inner_folds >= folds: each fold is a group of its own, and the graphs outside it
 *   are divided afresh into inner folds. This is plain nested cross-validation.
 *
 * In both nested cases, a group's choice rests on no fit that was trained on a graph of that group,
 * and on no loss that was measured on one. */
#pragma once

#include "core/learn/groups.h"
#include "core/learn/targets.h"

typedef struct {
    uint32_t folds, inner_folds, repeats;
    uint64_t seed; /* repeat r shuffles with seed + r */
    bool nested;
} protocol;

/* Of a nested protocol: whether each split serves two selection groups. */
static inline bool protocol_shares_splits(const protocol *rules) {
    return rules->inner_folds < rules->folds;
}

typedef uint16_t fold_number;

typedef struct {
    protocol rules;
    size_t count;
    fold_number *outer; /* by repeat, then graph */
    fold_number *inner; /* by repeat, then outer fold, then graph; only for plain nesting */
} fold_assignment;

/* The next three are in stratify.c. The caller claims this much. */
size_t fold_assignment_bytes(const protocol *rules, const targets *truth);

/* Makes folds that divide no group, and are as even in size and in their classes as that allows.
 * There must be as many groups as folds, unless the outer folds are `given`, for the one repeat.
 * Free the result either way. */
bool fold_assignment_init(fold_assignment *self, const protocol *rules, const targets *truth,
                          const grouping *groups, const fold_number *given, work_context *context,
                          failure *why);
void fold_assignment_free(fold_assignment *self);

static inline uint32_t fold_of(const fold_assignment *self, size_t repeat, size_t row) {
    return self->outer[repeat * self->count + row];
}

static inline fold_number *inner_folds_of(const fold_assignment *self, size_t repeat, size_t fold) {
    return self->inner + (repeat * self->rules.folds + fold) * self->count;
}

/* Selection groups and splits are numbered through all of the repeats. */
size_t protocol_selection_groups(const protocol *rules);
size_t protocol_selection_group_of(const protocol *rules, size_t repeat, size_t fold);
size_t protocol_splits(const protocol *rules);

/* The first two roles are also indices into a split's `groups`. */
typedef enum {
    ROLE_VALIDATES_FIRST,  /* its loss counts towards the choice of groups[0] */
    ROLE_VALIDATES_SECOND, /* or of groups[1] */
    ROLE_TRAINS,
    ROLE_UNUSED,
} graph_role;

enum { GROUPS_A_SPLIT = 2 };

typedef struct {
    size_t repeat;

    /* What it leaves out, in the three cases above: the fold `first`; the repeat's groups `first`
     * and `second`; the fold `first`, and the inner fold `second` of the other graphs. */
    uint32_t first, second;

    size_t groups[GROUPS_A_SPLIT]; /* the selection groups that it serves */
} data_split;

data_split protocol_split(const protocol *rules, size_t number);
graph_role data_split_role(const data_split *self, const fold_assignment *folds, size_t row);
