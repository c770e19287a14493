#include "core/learn/groups.h"

#include "core/base/counter.h"
#include "core/base/hash.h"

/* With fewer, the inner folds would have next to nothing to train on. */
enum { LEAST_DIFFERENT_GRAPHS = 4 };

typedef struct {
    const graph *const *graphs;
    size_t count;
    graph_invariants *invariants;
    work_context *context;
} grouped_graphs;

static bool find_invariants(void *closure, size_t row, failure *why) {
    const grouped_graphs *all = closure;
    return invariants_of(all->graphs[row], &all->invariants[row], all->context, why);
}

static uint64_t key_of(grouping *self, const grouped_graphs *all, size_t row, buffer *text) {
    if (self->kind == GROUPS_NONE) return row;
    if (self->kind == GROUPS_SCAFFOLD) return all->invariants[row].scaffold;
    field_value value;
    if (self->kind == GROUPS_FIELD && field_find(&self->field, all->graphs[row], &value) &&
        value.type != VALUE_NULL) {
        text->size = 0;
        value_append_text(&value, text);
        return hash_bytes(text->data, text->size, 0);
    }
    self->lacking += self->kind == GROUPS_FIELD;
    return all->invariants[row].whole;
}

/* In the table, a key's count holds its first row in the high half and its graphs in the low. */
static bool group_by(grouping *self, grouping_kind kind, const grouped_graphs *all, failure *why) {
    counter seen = {0};
    buffer text = {0};
    self->kind = kind;
    self->largest = 0;
    counter_start(&seen, all->count);
    for (size_t row = 0; row < all->count; row++) {
        counter_entry *group = counter_entry_of(&seen, hash_mix(key_of(self, all, row, &text)));
        if (!group) break;
        group->count += group->count ? 1 : (uint64_t)row << 32 | 1;
        self->first_of[row] = group->count >> 32;
        self->largest = MAX(self->largest, (uint32_t)group->count);
    }
    self->count = seen.used;
    bool grouped = !seen.failed && !text.failed;
    counter_free(&seen);
    buffer_free(&text);
    return grouped || failure_no_memory(why);
}

static bool group_automatically(grouping *self, const grouped_graphs *all, size_t wanted,
                                failure *why) {
    if (self->of_molecules) {
        if (!group_by(self, GROUPS_SCAFFOLD, all, why)) return false;
        if (self->count >= MAX(wanted, LEAST_DIFFERENT_GRAPHS)) return true;
    }
    return group_by(self, GROUPS_IDENTICAL, all, why) &&
           (self->count >= LEAST_DIFFERENT_GRAPHS || group_by(self, GROUPS_NONE, all, why));
}

bool grouping_make(grouping *self, const graph *const *graphs, size_t count, size_t wanted,
                   work_context *context, failure *why) {
    size_t scratch = count * (sizeof(graph_invariants) + 2 * sizeof(counter_entry));
    if (!context_reserve(context, scratch + count * sizeof *self->first_of, why)) return false;
    grouped_graphs all = {graphs, count, ALLOCATE_ZEROED(graph_invariants, count), context};
    self->first_of = ALLOCATE(uint32_t, count);
    bool made =
        ((all.invariants && self->first_of) || failure_no_memory(why)) &&
        (self->kind == GROUPS_NONE || pool_run(context->pool, count, find_invariants, &all, why));
    size_t molecules = 0;
    for (size_t row = 0; made && row < count; row++) molecules += all.invariants[row].is_molecule;
    self->of_molecules = 2 * molecules > count;
    made = made && (self->kind == GROUPS_AUTOMATIC ? group_automatically(self, &all, wanted, why)
                                                   : group_by(self, self->kind, &all, why));
    free(all.invariants);
    context_unreserve(context, scratch);
    return made;
}

void grouping_free(grouping *self) { free(self->first_of); }
