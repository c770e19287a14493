#include "core/engines/histogram/growing_postings.h"

#include <math.h>

#include "core/engines/histogram/row_table.h"

enum {
    CACHE_LINE = 64,
    FIRST_RUNS = 64,
    RUN_PADDING = 32,       /* keeps the runs from all starting in the same few sets of the cache */
    MOST_ENTRIES = 1 << 19, /* in a graph, so that a position in a group's lists fits 32 bits */
};

typedef struct {
    similarity rule;
    buffer groups; /* pointers */
    growing_claim claim;
} growing_postings;

static void *open_index(const kernel_spec *spec, work_context *context, failure *why) {
    growing_postings *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    *self = (growing_postings){similarity_of(spec), .claim = {context}};
    return self;
}

static posting_group *group_at(const growing_postings *self, size_t number) {
    return BUFFER_ITEMS(&self->groups, posting_group *)[number];
}

static size_t group_count(const growing_postings *self) {
    return BUFFER_COUNT(&self->groups, posting_group *);
}

static void close_index(void *index) {
    growing_postings *self = index;
    for (size_t g = 0; g < group_count(self); g++) {
        posting_group *group = group_at(self, g);
        counter_free(&group->keys);
        buffer_free(&group->lists);
        free(group->runs);
        free(group);
    }
    buffer_free(&self->groups);
    claim_release(&self->claim);
    free(self);
}

/* ---- Adding ---- */

/* Without the runs. */
static size_t size_of(const posting_group *self) {
    return self->keys.capacity * sizeof(counter_entry) + self->lists.capacity;
}

/* Its table starts with the keys that the weights list. */
static bool add_group(growing_postings *self, uint32_t levels, failure *why) {
    const rarity *weights = self->rule.weights;
    size_t size = sizeof(posting_group) + levels * sizeof(double[GROUP_CAPACITY]);
    posting_group *group =
        buffer_make_room(&self->groups, sizeof(posting_group *)) ? calloc(1, size) : NULL;
    if (!group) return failure_no_memory(why);
    BUFFER_PUSH(&self->groups, posting_group *, group);
    counter_start(&group->keys, 4UL * RARITY_MOST_LISTED);
    for (uint32_t i = 0; weights && i < weights->count; i++) {
        weighted_feature each = weights->listed[i];
        key_record record = {.discount = (int16_t)(weights->other_weight - each.weight)};
        if (record.discount && (!i || weights->listed[i - 1].key != each.key))
            counter_add(&group->keys, each.key, record.bits);
    }
    return ((buffer_reserve(&group->lists, MOST_POSTINGS * sizeof(posting)) &&
             !group->keys.failed) ||
            failure_no_memory(why)) &&
           claim_grow(&self->claim, size + size_of(group), why);
}

/* Moves the runs to where there is room for so many, each for so many graphs. */
static bool resize_runs(posting_group *self, size_t capacity, size_t graphs, growing_claim *claim,
                        failure *why) {
    size_t length = graphs + RUN_PADDING, size = capacity * length * sizeof *self->runs;
    if (!claim_grow(claim, size - self->run_capacity * self->run_length * sizeof *self->runs, why))
        return false;
    uint16_t *moved = aligned_alloc(CACHE_LINE, size);
    if (!moved) return failure_no_memory(why);
    memset(moved, 0, size);
    for (size_t i = 0; i < self->run_count; i++)
        memcpy(moved + i * length, self->runs + i * self->run_length,
               self->run_length * sizeof *moved);
    free(self->runs);
    self->runs = moved;
    self->run_capacity = capacity;
    self->run_length = length;
    return true;
}

static bool make_dense(posting_group *self, key_record *record, growing_claim *claim,
                       failure *why) {
    if (self->run_count == self->run_capacity &&
        !resize_runs(self, 3 * self->run_capacity / 2, self->run_length - RUN_PADDING, claim, why))
        return false;
    uint16_t *run = self->runs + self->run_count * self->run_length;
    const posting *list = BUFFER_ITEMS(&self->lists, posting) + record->start;
    for (uint32_t i = 0; i < record->holders; i++) run[list[i].column] = list[i].count;
    record->start = self->run_count++;
    record->holders = DENSE_KEY;
    return true;
}

/* False when memory runs out. */
static bool append_posting(buffer *lists, key_record *record, posting added) {
    size_t length = record->holders, end = BUFFER_COUNT(lists, posting);
    if (!(length & (length - 1))) {
        size_t room = MAX(2 * length, 1);
        char *moved = buffer_reserve(lists, (room + MOST_POSTINGS) * sizeof added);
        if (!moved) return false;
        memcpy(moved, BUFFER_ITEMS(lists, posting) + record->start, length * sizeof added);
        lists->size += room * sizeof added;
        record->start = end;
    }
    BUFFER_ITEMS(lists, posting)[record->start + record->holders++] = added;
    return true;
}

static bool add_key(posting_group *self, uint64_t key, uint16_t weighted, growing_claim *claim,
                    failure *why) {
    /* That a few of the first graphs share a key says little. */
    enum { LEAST_POSTINGS = 4 };
    uint32_t most = MIN(LEAST_POSTINGS + self->count / 32, MOST_POSTINGS);
    counter_entry *entry = counter_entry_of(&self->keys, key);
    if (!entry) return failure_no_memory(why);
    key_record record = {entry->count};
    if (record.holders == most && !make_dense(self, &record, claim, why)) return false;
    if (record.holders == DENSE_KEY)
        self->runs[(size_t)record.start * self->run_length + self->count] = weighted;
    else if (!append_posting(&self->lists, &record, (posting){self->count, weighted}))
        return failure_no_memory(why);
    entry->count = record.bits;
    return true;
}

static bool fits(similarity rule, const histogram *counts, wide_count own) {
    if (!row_table_accepts(own) || counts->entry_count > MOST_ENTRIES) return false;
    for (uint32_t i = 0; own > UINT16_MAX && i < counts->entry_count; i++)
        if (similarity_weighted_count(rule, counts, i) > UINT16_MAX) return false;
    return true;
}

static bool add(void *index, span features, failure *why) {
    growing_postings *self = index;
    const histogram *counts = histogram_of(features);
    uint32_t levels = self->rule.measure == SIMILARITY_TANIMOTO ? counts->level_count : 0;
    size_t groups = group_count(self);
    if ((!groups || group_at(self, groups - 1)->count == GROUP_CAPACITY) &&
        !add_group(self, levels, why))
        return false;
    posting_group *group = group_at(self, group_count(self) - 1);
    if (group->count + (size_t)RUN_PADDING >= group->run_length &&
        !resize_runs(group, MAX(group->run_capacity, FIRST_RUNS),
                     MAX(2 * group->count, SHORTEST_RUN), &self->claim, why))
        return false;
    group->graphs[group->count] = counts;
    wide_count own = similarity_with_itself(self->rule, counts);
    bool indexed = fits(self->rule, counts, own);
    size_t size_before = size_of(group);
    for (uint32_t i = 0; indexed && i < counts->entry_count; i++)
        if (!add_key(group, histogram_key(counts, i),
                     similarity_weighted_count(self->rule, counts, i), &self->claim, why))
            return false;
    for (uint32_t level = 0; level < levels; level++)
        group->level_owns[level][group->count] =
            similarity_level_with_itself(self->rule, counts, level);
    if (!indexed) group->left_out[group->left_out_count++] = group->count;
    group->owns[group->count++] = indexed ? (double)(int32_t)own : INFINITY;
    return claim_grow(&self->claim, size_of(group) - size_before, why);
}

/* ---- Scoring ---- */

static bool raise_nearest(const void *index, span features, size_t first, pair_score *nearest,
                          failure *why) {
    const growing_postings *self = index;
    const histogram *query = histogram_of(features);
    for (size_t g = first / GROUP_CAPACITY; g < group_count(self); g++) {
        const posting_group *group = group_at(self, g);
        uint32_t from = g == first / GROUP_CAPACITY ? first % GROUP_CAPACITY : 0;
        bool indexed = SIMD_CHOSEN(posting_group_score)(group, self->rule, query, from, nearest);
        uint32_t count = indexed ? group->left_out_count : group->count;
        wide_count own = count ? similarity_with_itself(self->rule, query) : 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t column = indexed ? group->left_out[i] : i;
            if (column < from) continue;
            if (!context_continue(self->claim.context, why)) return false;
            pair_score score = similarity_of_pair(self->rule, query, own, group->graphs[column]);
            if (score_is_nearer(score, *nearest)) *nearest = score;
        }
    }
    return true;
}

const growing_index_operations GROWING_POSTINGS = {open_index, close_index, add, raise_nearest};
