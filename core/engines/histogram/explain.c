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
    if (by_feature(a, b)) return by_feature(a, b);
    return a->vertex != b->vertex ? COMPARE(a->vertex, b->vertex) : COMPARE(a->start, b->start);
}

static int ascending(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* By level, then by falling overlap. */
static int by_importance(const void *left, const void *right) {
    const shared_key *a = left, *b = right;
    const occurrence *x = a->begin[0], *y = b->begin[0];
    if (x->level != y->level) return COMPARE(x->level, y->level);
    if (a->overlap != b->overlap) return COMPARE(b->overlap, a->overlap);
    return x->vertex != y->vertex ? COMPARE(x->vertex, y->vertex) : by_feature(x, y);
}

static bool list_occurrences(const kernel_spec *spec, const adjacency *source, buffer *stored,
                             buffer *found, work_context *context, failure *why) {
    /* Each occurrence may become a shared_key and a shared_feature. */
    enum { COPIES = 5 };
    bool listed = histogram_extract(spec, source, stored, found, context, why) &&
                  (!stored->failed || failure_no_memory(why)) &&
                  context_reserve(context, COPIES * found->size, why);
    if (listed) BUFFER_SORT(found, occurrence, by_feature_and_vertex);
    return listed;
}

/* A merge of the two sorted lists. */
static void list_shared_keys(const buffer occurrences[2], similarity rule, buffer *keys) {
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
            if (found.begin[side]->once) found.count[side] = 1;
        }
        uint64_t key = found.begin[0]->key;
        found.overlap =
            (double)similarity_term(rule.measure, rarity_weigh(rule.weights, key, found.count[0]),
                                    rarity_weigh(rule.weights, key, found.count[1]));
        BUFFER_PUSH(keys, shared_key, found);
    }
}

/* Appends the vertices at which one graph has the key, ascending and once each, and then its pairs.
 */
static void add_vertices(explanation *out, const shared_key *key, int side,
                         shared_feature *feature) {
    buffer *all = &out->vertices;
    size_t begin = BUFFER_COUNT(all, uint32_t), end = begin;
    for (const occurrence *each = key->begin[side]; each < key->end[side]; each++) {
        if (each->vertex != WHOLE_GRAPH) BUFFER_PUSH(all, uint32_t, each->vertex);
        if (each->is_pair) BUFFER_PUSH(all, uint32_t, each->start);
    }
    feature->in[side].count = key->count[side];
    if (all->failed || BUFFER_COUNT(all, uint32_t) == begin) return;
    uint32_t *vertices = BUFFER_ITEMS(all, uint32_t);
    qsort(vertices + begin, BUFFER_COUNT(all, uint32_t) - begin, sizeof *vertices, ascending);
    for (size_t i = begin; i < BUFFER_COUNT(all, uint32_t); i++)
        if (i == begin || vertices[i] != vertices[end - 1]) vertices[end++] = vertices[i];
    all->size = end * sizeof *vertices;

    for (const occurrence *each = key->begin[side]; each < key->end[side]; each++)
        if (each->is_pair)
            buffer_append(all, (uint32_t[]){each->start, each->vertex}, 2 * sizeof *vertices);
    feature->in[side].begin = begin;
    feature->in[side].end = end;
    feature->in[side].pairs_end = BUFFER_COUNT(all, uint32_t);
}

static void add_feature(explanation *out, const shared_key *key, const adjacency *a) {
    const occurrence *first = key->begin[0];
    shared_feature feature = {key->overlap, .label = "", .detail = first->detail,
                              .length = first->length};
    if (first->vertex != WHOLE_GRAPH) feature.label = a->labels[a->label_of[first->vertex]].text;
    if (first->length) feature.start_label = a->labels[a->label_of[first->start]].text;
    for (int side = 0; side < 2; side++) add_vertices(out, key, side, &feature);
    BUFFER_PUSH(&out->shared, shared_feature, feature);
}

/* A feature's overlap is divided equally among its occurrences, and a pair's between its ends. One
 * that belongs to the whole graph is divided among all its vertices. */
static void add_portions(const buffer *keys, int side, size_t level_count, size_t vertex_count,
                         buffer *out) {
    size_t size = level_count * vertex_count * sizeof(double);
    double *portions = size ? buffer_extend(out, size) : NULL;
    if (!portions) return;
    memset(portions, 0, size);
    for (size_t i = 0; i < BUFFER_COUNT(keys, shared_key); i++) {
        const shared_key *key = BUFFER_ITEMS(keys, shared_key) + i;
        double occurrences = 0, *level = portions + key->begin[side]->level * vertex_count;
        for (const occurrence *each = key->begin[side]; each < key->end[side]; each++)
            occurrences += (double)each->count;
        for (const occurrence *each = key->begin[side]; each < key->end[side]; each++) {
            double half = key->overlap * (double)each->count / occurrences / 2;
            if (each->vertex == WHOLE_GRAPH) {
                for (size_t v = 0; v < vertex_count; v++)
                    level[v] += 2 * half / (double)vertex_count;
                continue;
            }
            level[each->vertex] += half;
            level[each->is_pair ? each->start : each->vertex] += half;
        }
    }
}

/* Turns the levels' sums into their parts of the value, for the measures that are ratios. */
static void divide_levels(explanation *out, similarity rule, const histogram *a,
                          const histogram *b) {
    explained_level *levels = BUFFER_ITEMS(&out->levels, explained_level);
    size_t count = BUFFER_COUNT(&out->levels, explained_level);
    double either = (double)(similarity_with_itself(rule, a) + similarity_with_itself(rule, b));
    for (size_t i = 0; i < count; i++) either -= levels[i].amount;
    for (size_t i = 0; i < count; i++) {
        double *amount = &levels[i].amount;
        if (!a->entry_count && !b->entry_count)
            *amount = 1.0 / (double)count;
        else if (rule.measure == SIMILARITY_MINMAX)
            *amount /= either;
        else
            *amount = similarity_tanimoto(*amount, similarity_level_with_itself(rule, a, i),
                                          similarity_level_with_itself(rule, b, i)) /
                      (double)count;
    }
}

static void add_levels(explanation *out, uint32_t first_level, uint32_t level_count,
                       const buffer *keys, const adjacency *a) {
    const shared_key *all = BUFFER_ITEMS(keys, shared_key);
    size_t next = 0, count = BUFFER_COUNT(keys, shared_key);
    for (uint32_t level = 0; level < level_count; level++) {
        size_t begin = next;
        double sum = 0;
        for (; next < count && all[next].begin[0]->level == level; next++) {
            sum += all[next].overlap;
            add_feature(out, &all[next], a);
        }
        BUFFER_PUSH(&out->levels, explained_level,
                    {first_level + level, LEVEL_OF_SHARED_FEATURES, sum, begin, next});
    }
}

bool histogram_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                       explanation *out, work_context *context, failure *why) {
    similarity rule = similarity_of(spec);
    buffer stored[2] = {0}, occurrences[2] = {0}, keys = {0};
    bool listed = list_occurrences(spec, a, &stored[0], &occurrences[0], context, why) &&
                  list_occurrences(spec, b, &stored[1], &occurrences[1], context, why);
    if (listed) {
        const histogram *counts = BUFFER_ITEMS(&stored[0], histogram);
        list_shared_keys(occurrences, rule, &keys);
        BUFFER_SORT(&keys, shared_key, by_importance);
        add_levels(out, histogram_definition_of(spec)->first_level, counts->level_count, &keys, a);
        for (int side = 0; side < 2; side++)
            add_portions(&keys, side, counts->level_count, (side ? b : a)->vertex_count,
                         &out->portions[side]);
        if (rule.measure == SIMILARITY_MINMAX || rule.measure == SIMILARITY_TANIMOTO)
            divide_levels(out, rule, counts, BUFFER_ITEMS(&stored[1], histogram));
        listed = !keys.failed || failure_no_memory(why);
    }
    for (int side = 0; side < 2; side++) {
        buffer_free(&stored[side]);
        buffer_free(&occurrences[side]);
    }
    buffer_free(&keys);
    return listed;
}
