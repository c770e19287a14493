/* One histogram against a block's postings. */
#include "core/engines/histogram/similarity.h"
#include "core/simd/lanes.h"
#include "core/simd/words.h"

enum { MAX_TERMS = 32, KEYS_AT_ONCE = 128, POSTINGS_AT_ONCE = 512 };

/* Dense runs that wait to be added together. `ceiling` is the most that their sum can be, and stays
 * within 16 bits. So they are added in 16-bit lanes, twice as many a register, and the 32-bit sums
 * are touched once for all of them. */
typedef struct {
    uint32_t count, ceiling;
    const uint16_t *runs[MAX_TERMS];
    uint16_t weights[MAX_TERMS];
} narrow_terms;

ALWAYS_INLINE uint32_t combine(bool product, uint16_t a, uint16_t b) {
    return product ? (uint32_t)a * b : MIN(a, b);
}

ALWAYS_INLINE void add_terms(bool product, narrow_terms *terms, uint32_t width,
                             int32_t *restrict sums) {
    enum { VECTORS = POSTINGS_STRIP * sizeof(uint16_t) / sizeof(words) };
    for (size_t first = 0; terms->count && first < width; first += POSTINGS_STRIP) {
        words strip[VECTORS] = {0};
        for (size_t t = 0; t < terms->count; t++) {
            const words *run = (const words *)(terms->runs[t] + first);
            words weight = (words){0} + terms->weights[t];
            for (size_t i = 0; i < VECTORS; i++)
                strip[i] += product ? weight * run[i] : words_min(weight, run[i]);
        }
        uint16_t narrow[POSTINGS_STRIP];
        memcpy(narrow, strip, sizeof narrow);
        for (size_t i = 0; i < POSTINGS_STRIP; i++) sums[first + i] += narrow[i];
    }
    terms->count = terms->ceiling = 0;
}

/* A key of the row that some columns have too. */
typedef struct {
    const postings_slot *slot;
    uint16_t weight;
} shared_key;

ALWAYS_INLINE void add_dense_runs(bool product, const shared_key *keys, size_t count,
                                  const postings *index, narrow_terms *terms,
                                  int32_t *restrict sums) {
    uint32_t width = index->width;
    for (const shared_key *key = keys; key < keys + count; key++) {
        const uint16_t *run = index->dense + (size_t)key->slot->start * width;
        uint32_t ceiling = combine(product, key->weight, key->slot->largest_count);
        if (ceiling > UINT16_MAX) {
            for (uint32_t c = 0; c < width; c++) sums[c] += combine(product, key->weight, run[c]);
            continue;
        }
        if (terms->count == MAX_TERMS || terms->ceiling + ceiling > UINT16_MAX)
            add_terms(product, terms, width, sums);
        terms->runs[terms->count] = run;
        terms->weights[terms->count++] = key->weight;
        terms->ceiling += ceiling;
    }
}

/* Most lists are short, and a loop over each would end in a mispredicted branch. So they are copied
 * end to end, a whole vector at a time, and one long loop adds them. */
ALWAYS_INLINE void add_lists(bool product, const shared_key *keys, size_t count,
                             const postings *index, int32_t *restrict sums) {
    uint32_t columns[POSTINGS_AT_ONCE + BLOCK_CAPACITY], terms[POSTINGS_AT_ONCE + BLOCK_CAPACITY];
    for (const shared_key *key = keys; key < keys + count;) {
        size_t copied = 0;
        for (; key < keys + count && copied < POSTINGS_AT_ONCE; key++) {
            lanes weight = lanes_of(key->weight), some;
            for (size_t i = 0; i < key->slot->graphs; i += LANES) {
                memcpy(&some, index->lists + key->slot->start + i, sizeof some);
                if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) some = some << 16 | some >> 16;
                lanes column = some & UINT16_MAX, counts = some >> 16;
                lanes term = product ? weight * counts : lanes_min(weight, counts);
                memcpy(columns + copied + i, &column, sizeof column);
                memcpy(terms + copied + i, &term, sizeof term);
            }
            copied += key->slot->graphs;
        }
        for (size_t i = 0; i < copied; i++) sums[columns[i]] += terms[i];
    }
}

/* Each column's overlap with the row's entries from `begin` up to `end`. Keys go in batches, and
 * each step of a batch prefetches what the next one reads. */
ALWAYS_INLINE void sum_entries(bool product, const histogram *row, uint32_t begin, uint32_t end,
                               const postings *index, int32_t *restrict sums) {
    narrow_terms terms;
    terms.count = terms.ceiling = 0;
    memset(sums, 0, index->width * sizeof *sums);
    for (uint32_t first = begin; first < end; first += KEYS_AT_ONCE) {
        shared_key dense[KEYS_AT_ONCE], listed[KEYS_AT_ONCE];
        size_t dense_count = 0, listed_count = 0, last = MIN(first + KEYS_AT_ONCE, end);
        for (size_t i = first; i < last; i++)
            postings_prefetch(index->slots, index->slot_count, row, i);
        for (size_t i = first; i < last; i++) {
            const postings_slot *slot =
                &index->slots[postings_find(index->slots, index->slot_count, row->keys[i])];
            bool is_dense = postings_are_dense(slot, index->width);
            dense[dense_count] = listed[listed_count] = (shared_key){slot, histogram_count(row, i)};
            dense_count += is_dense;
            listed_count += !is_dense & (slot->graphs > 0);
            __builtin_prefetch(index->lists + slot->start);
        }
        add_dense_runs(product, dense, dense_count, index, &terms, sums);
        add_lists(product, listed, listed_count, index, sums);
    }
    add_terms(product, &terms, index->width, sums);
}

static void sum_products(const histogram *row, const postings *index, int32_t *sums) {
    sum_entries(true, row, 0, row->entry_count, index, sums);
}

static void sum_minima(const histogram *row, uint32_t begin, uint32_t end, const postings *index,
                       int32_t *sums) {
    sum_entries(false, row, begin, end, index, sums);
}

static void mean_tanimoto(const histogram *row, const postings *index, double *restrict values) {
    _Alignas(64) int32_t sums[BLOCK_CAPACITY];
    uint32_t levels = row->level_count, count = index->count;
    double size = (double)row->total / levels;
    memset(values, 0, count * sizeof *values);
    for (uint32_t level = 0; level < levels; level++) {
        sum_minima(row, histogram_level_start(row, level), histogram_level_start(row, level + 1),
                   index, sums);
        for (uint32_t c = 0; c < count; c++)
            values[c] += similarity_tanimoto(sums[c], size, index->level_totals[c]);
    }
    for (uint32_t c = 0; c < count; c++) values[c] /= levels;
}

void LANES_NAME(similarity_row)(similarity rule, const histogram *row, const postings *index,
                                const tile_scores *out, size_t first_cell) {
    _Alignas(64) int32_t sums[BLOCK_CAPACITY];
    _Alignas(64) double unwanted[BLOCK_CAPACITY];
    double *restrict values = out->values ? out->values + first_cell : unwanted;
    similarity_measure measure = rule.measure;
    double own = (int32_t)similarity_with_itself(rule, row);
    const double *owns = measure == SIMILARITY_DOT_PRODUCT ? index->squares : index->totals;
    uint32_t count = index->count;

    if (measure == SIMILARITY_TANIMOTO) {
        mean_tanimoto(row, index, values);
    } else {
        if (measure == SIMILARITY_DOT_PRODUCT)
            sum_products(row, index, sums);
        else
            sum_minima(row, 0, row->entry_count, index, sums);
        for (uint32_t c = 0; c < count; c++)
            values[c] = similarity_value(rule, sums[c], own, owns[c]);
    }
    if (!out->distances) return;
    double *restrict distances = out->distances + first_cell;
    if (rule.unit)
        for (uint32_t c = 0; c < count; c++) distances[c] = similarity_unit_distance(values[c]);
    else
        for (uint32_t c = 0; c < count; c++)
            distances[c] = __builtin_sqrt(own + owns[c] - 2 * values[c]);
}
