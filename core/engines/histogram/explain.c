/* Explains a value by the features that two graphs share. */
#include "core/engines/histogram/operations.h"
#include "core/engines/histogram/similarity.h"

/* A key that both graphs have, with its occurrences in each, by ascending vertex. */
typedef struct {
    const occurrence *begin[2], *end[2];
    uint64_t count[2];
    double overlap;
} shared_key;

static int by_feature(const occurrence *a, const occurrence *b) {
    return a->level != b->level ? COMPARE(a->level, b->level) : COMPARE(a->key, b->key);
}

static int by_feature_and_vertex(const void *left, const void *right) {
    const occurrence *a = left, *b = right;
    return by_feature(a, b) ? by_feature(a, b) : COMPARE(a->vertex, b->vertex);
}

/* By level, then by falling overlap. */
static int by_importance(const void *left, const void *right) {
    const shared_key *a = left, *b = right;
    const occurrence *x = a->begin[0], *y = b->begin[0];
    if (x->level != y->level) return COMPARE(x->level, y->level);
    if (a->overlap != b->overlap) return COMPARE(b->overlap, a->overlap);
    return x->vertex != y->vertex ? COMPARE(x->vertex, y->vertex) : by_feature(x, y);
}

static bool list_occurrences(const kernel_spec *spec, const adjacency *source, buffer *found,
                             uint32_t *level_count, work_context *context, failure *why) {
    /* Each occurrence may become a shared_key and a shared_feature. */
    enum { COPIES = 5 };
    buffer stored = {0};
    bool listed = histogram_extract(spec, source, &stored, found, context, why) &&
                  (!stored.failed || failure_no_memory(why)) &&
                  context_reserve(context, COPIES * found->size, why);
    if (listed) *level_count = BUFFER_ITEMS(&stored, histogram)->level_count;
    if (listed) BUFFER_SORT(found, occurrence, by_feature_and_vertex);
    buffer_free(&stored);
    return listed;
}

/* A merge of the two sorted lists. */
static void list_shared_keys(const buffer occurrences[2], similarity_measure measure,
                             buffer *keys) {
    if (!occurrences[0].size || !occurrences[1].size) return;
    const occurrence *at[2], *end[2];
    for (int side = 0; side < 2; side++) {
        at[side] = BUFFER_ITEMS(&occurrences[side], occurrence);
        end[side] = at[side] + BUFFER_COUNT(&occurrences[side], occurrence);
    }
    while (at[0] < end[0] && at[1] < end[1]) {
        int order = by_feature(at[0], at[1]);
        if (order) {
            at[order > 0]++;
            continue;
        }
        shared_key found = {{at[0], at[1]}};
        for (int side = 0; side < 2; side++) {
            for (; at[side] < end[side] && !by_feature(found.begin[side], at[side]); at[side]++)
                found.count[side] += at[side]->count;
            found.end[side] = at[side];
        }
        found.overlap = (double)similarity_term(measure, found.count[0], found.count[1]);
        BUFFER_PUSH(keys, shared_key, found);
    }
}

static void add_feature(explanation *out, const shared_key *key, const adjacency *a) {
    const occurrence *first = key->begin[0];
    shared_feature feature = {key->overlap, .length = first->length};
    if (first->length) feature.start_label = a->labels[first->start_label].text;
    for (int side = 0; side < 2; side++) {
        feature.in[side].count = key->count[side];
        feature.in[side].begin = BUFFER_COUNT(&out->vertices, uint32_t);
        for (const occurrence *each = key->begin[side]; each < key->end[side]; each++)
            if (each == key->begin[side] || each[-1].vertex != each->vertex)
                BUFFER_PUSH(&out->vertices, uint32_t, each->vertex);
        feature.in[side].end = BUFFER_COUNT(&out->vertices, uint32_t);
    }
    BUFFER_PUSH(&out->shared, shared_feature, feature);
}

static void add_levels(explanation *out, const histogram_definition *definition, const buffer *keys,
                       uint32_t level_count, const adjacency *a, const adjacency *b) {
    const shared_key *all = BUFFER_ITEMS(keys, shared_key);
    size_t next = 0, count = BUFFER_COUNT(keys, shared_key);
    for (uint32_t level = 0; level < level_count; level++) {
        size_t begin = next;
        double value = 0;
        for (; next < count && all[next].begin[0]->level == level; next++) {
            value += all[next].overlap;
            add_feature(out, &all[next], a);
        }
        if (definition->measure == SIMILARITY_TANIMOTO) {
            bool empty = !a->vertex_count && !b->vertex_count;
            value = empty ? 1 : similarity_tanimoto(value, a->vertex_count, b->vertex_count);
            value /= level_count;
        }
        BUFFER_PUSH(
            &out->levels, explained_level,
            {definition->first_level + level, LEVEL_OF_SHARED_FEATURES, value, begin, next});
    }
}

bool histogram_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                       explanation *out, work_context *context, failure *why) {
    const histogram_definition *definition = histogram_definition_of(spec);
    buffer occurrences[2] = {0}, keys = {0};
    uint32_t level_count = 0;
    bool listed = list_occurrences(spec, a, &occurrences[0], &level_count, context, why) &&
                  list_occurrences(spec, b, &occurrences[1], &level_count, context, why);
    if (listed) {
        list_shared_keys(occurrences, definition->measure, &keys);
        BUFFER_SORT(&keys, shared_key, by_importance);
        add_levels(out, definition, &keys, level_count, a, b);
        listed = !keys.failed || failure_no_memory(why);
    }
    buffer_free(&occurrences[0]);
    buffer_free(&occurrences[1]);
    buffer_free(&keys);
    return listed;
}
