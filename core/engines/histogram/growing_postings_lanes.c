/* One query against a group of growing postings.
 *
 * What a key needs cannot be predicted: a second probe, more than one weight, a run or a list. So
 * keys are taken 64 at a time, loops without branches mark each kind in a word, and then one loop
 * serves the keys of each kind. */
#include "core/engines/histogram/growing_postings.h"
#include "core/engines/histogram/row_table.h"
#include "core/simd/words.h"

enum {
    BATCH_KEYS = 64,
    STRIP_VECTORS = 2,
    STRIP = STRIP_VECTORS * WORD_LANES, /* graphs */
};

typedef struct {
    key_record records[BATCH_KEYS];
    uint64_t counts[BATCH_KEYS]; /* weighted */
    uint64_t dense, sparse;      /* a bit for each key */
    uint64_t total;              /* of the counts */
} key_batch;

_Static_assert(SHORTEST_RUN % STRIP == 0, "a strip lies within a run");

/* Runs with `i` at each bit that is set. */
#define EACH_BIT(word)                                                                             \
    for (uint64_t rest = (word), i; rest && (i = __builtin_ctzll(rest), true); rest &= rest - 1)

ALWAYS_INLINE void look_up(const counter *table, const uint64_t *keys, size_t count,
                           key_record *restrict records) {
    uint64_t found[BATCH_KEYS], collided = 0;
    for (size_t i = 0; i < count; i++) {
        const counter_entry *first = &table->entries[slot_of_key(keys[i], table->slot_count)];
        found[i] = first->key;
        records[i].bits = first->count;
    }
    for (size_t i = 0; i < count; i++)
        collided |= (uint64_t)((found[i] != keys[i]) & (records[i].bits != 0)) << i;
    EACH_BIT(collided) {
        records[i].bits =
            table->entries[counter_slot(table->entries, table->slot_count, keys[i])].count;
    }
}

/* Returns the sum of these entries with themselves. It is exact if it fits 31 bits. */
ALWAYS_INLINE uint64_t read_batch(bool product, const posting_group *self, const rarity *weights,
                                  const histogram *query, size_t begin, size_t count,
                                  key_batch *restrict out) {
    uint64_t keys[BATCH_KEYS], repeated = 0, dense = 0, sparse = 0, total = 0, squares = 0;
    for (size_t i = 0; i < count; i++) keys[i] = histogram_key(query, begin + i);
    for (size_t i = 0; i < count; i++) out->counts[i] = histogram_count(query, begin + i);
    look_up(&self->keys, keys, count, out->records);
    if (weights) {
        for (size_t i = 0; i < count; i++) {
            repeated |= (uint64_t)(out->counts[i] > 1) << i;
            out->counts[i] = (int64_t)weights->other_weight - out->records[i].discount;
        }
        EACH_BIT(repeated) {
            out->counts[i] = rarity_weigh(weights, keys[i], histogram_count(query, begin + i));
        }
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t holders = out->records[i].holders, capped = MIN(out->counts[i], 1 << 16);
        dense |= (uint64_t)(holders == DENSE_KEY) << i;
        sparse |= (uint64_t)(holders - 1 < MOST_POSTINGS) << i;
        total += out->counts[i];
        squares += capped * capped;
    }
    out->dense = dense;
    out->sparse = sparse;
    out->total = total;
    return product ? squares : total;
}

ALWAYS_INLINE uint32_t term(bool product, uint32_t a, uint32_t b) {
    return product ? a * b : MIN(a, b);
}

/* No sum of minima exceeds the query's own total. So if that fits 16 bits, the sums do. */
ALWAYS_INLINE void add_dense(bool product, const posting_group *self, const key_batch *batch,
                             size_t first, uint32_t *restrict sums) {
    uint32_t wide[STRIP] = {0};
    if (!product && batch->total <= UINT16_MAX) {
        words narrow[STRIP_VECTORS] = {0};
        EACH_BIT(batch->dense) {
            const words *run =
                (const words *)(self->runs + (size_t)batch->records[i].start * self->run_length +
                                first);
            for (size_t v = 0; v < STRIP_VECTORS; v++)
                narrow[v] += words_min(run[v], (words){0} + (uint16_t)batch->counts[i]);
        }
        uint16_t lanes[STRIP];
        memcpy(lanes, narrow, sizeof lanes);
        for (size_t c = 0; c < STRIP; c++) wide[c] = lanes[c];
    } else {
        EACH_BIT(batch->dense) {
            const uint16_t *run =
                self->runs + (size_t)batch->records[i].start * self->run_length + first;
#pragma GCC unroll 1 /* unrolled first, it would not be vectorized */
            for (size_t c = 0; c < STRIP; c++) wide[c] += term(product, run[c], batch->counts[i]);
        }
    }
    for (size_t c = 0; c < STRIP; c++) sums[first + c] += wide[c];
}

/* The lists are first strung together by copies of one size, each of which overwrites the excess of
 * the one before. A loop for each list would end in a mispredicted branch. */
ALWAYS_INLINE void add_sparse(bool product, const posting_group *self, const key_batch *batch,
                              uint32_t *restrict sums) {
    posting all[BATCH_KEYS * MOST_POSTINGS];
    uint32_t counts[BATCH_KEYS * MOST_POSTINGS];
    size_t total = 0;
    EACH_BIT(batch->sparse) {
        memcpy(all + total, BUFFER_ITEMS(&self->lists, posting) + batch->records[i].start,
               MOST_POSTINGS * sizeof *all);
        for (size_t p = 0; p < MOST_POSTINGS; p++) counts[total + p] = batch->counts[i];
        total += batch->records[i].holders;
    }
    for (size_t i = 0; i < total; i++)
        sums[all[i].column] += term(product, all[i].count, counts[i]);
}

/* Sums some of the query's entries with each graph from `first` on, and returns their sum with
 * themselves. If that is too large, `sums` may have wrapped around. */
ALWAYS_INLINE wide_count sum_entries(bool product, const posting_group *self, const rarity *weights,
                                     const histogram *query, size_t begin, size_t end, size_t first,
                                     uint32_t *restrict sums) {
    wide_count own = 0;
    memset(sums, 0, roundup(self->count, STRIP) * sizeof *sums);
    for (; begin < end; begin += BATCH_KEYS) {
        key_batch batch;
        own +=
            read_batch(product, self, weights, query, begin, MIN(end - begin, BATCH_KEYS), &batch);
        for (size_t strip = first - first % STRIP; strip < self->count; strip += STRIP)
            add_dense(product, self, &batch, strip, sums);
        add_sparse(product, self, &batch, sums);
    }
    return own;
}

/* Each of these two fills `values` from `first` on, and returns the query's sum with itself. */

ALWAYS_INLINE wide_count score_whole(bool product, const posting_group *self, similarity rule,
                                     const histogram *query, size_t first,
                                     double *restrict values) {
    _Alignas(64) uint32_t sums[GROUP_CAPACITY];
    wide_count own =
        sum_entries(product, self, rule.weights, query, 0, query->entry_count, first, sums);
    for (size_t c = first; c < self->count; c++)
        values[c] = similarity_value(rule, (int32_t)sums[c], self->owns[c], (int32_t)own);
    return own;
}

static wide_count score_by_level(const posting_group *self, similarity rule, const histogram *query,
                                 size_t first, double *restrict values) {
    _Alignas(64) uint32_t sums[GROUP_CAPACITY];
    wide_count own = 0;
    for (size_t c = first; c < self->count; c++) values[c] = 0;
    for (uint32_t level = 0; level < query->level_count; level++) {
        own += sum_entries(false, self, rule.weights, query, histogram_level_start(query, level),
                           histogram_level_start(query, level + 1), first, sums);
        double size = similarity_level_with_itself(rule, query, level);
        for (size_t c = first; c < self->count; c++)
            values[c] += similarity_tanimoto((int32_t)sums[c], self->level_owns[level][c], size);
    }
    for (size_t c = first; c < self->count; c++) values[c] /= query->level_count;
    return own;
}

/* A graph that is left out has a sum of 0 and is infinitely large, so it gets the worst score. */
static pair_score best_score(const posting_group *self, similarity rule, const double *values,
                             double own, size_t first) {
    /* Doubles that are not negative order as their bits do, and that maximum is vectorized. */
    union {
        double value;
        int64_t bits;
    } best = {0}, each;
    for (size_t c = first; c < self->count; c++) {
        each.value = values[c];
        best.bits = MAX(best.bits, each.bits);
    }
    if (rule.unit) return (pair_score){best.value, similarity_unit_distance(best.value)};
    double smallest = __builtin_inf();
    for (size_t c = first; c < self->count; c++)
        if (values[c] == best.value) smallest = MIN(smallest, self->owns[c]);
    return (pair_score){best.value, __builtin_sqrt(smallest + own - 2 * best.value)};
}

bool LANES_NAME(posting_group_score)(const posting_group *self, similarity rule,
                                     const histogram *query, uint32_t first, pair_score *nearest) {
    _Alignas(64) double values[GROUP_CAPACITY];
    wide_count own = rule.measure == SIMILARITY_TANIMOTO
                         ? score_by_level(self, rule, query, first, values)
                     : rule.measure == SIMILARITY_DOT_PRODUCT
                         ? score_whole(true, self, rule, query, first, values)
                         : score_whole(false, self, rule, query, first, values);
    if (!row_table_accepts(own)) return false;
    pair_score best = best_score(self, rule, values, (int32_t)own, first);
    if (score_is_nearer(best, *nearest)) *nearest = best;
    return true;
}
