#include "core/engines/histogram/similarity.h"

#include <math.h>

#include "core/engines/histogram/row_table.h"

static wide_count weigh_entries(similarity rule, const histogram *counts, uint32_t begin,
                                uint32_t end) {
    wide_count sum = 0;
    for (uint32_t i = begin; i < end; i++) {
        uint64_t weighted = similarity_weighted_count(rule, counts, i);
        sum += similarity_term(rule.measure, weighted, weighted);
    }
    return sum;
}

wide_count similarity_with_itself(similarity rule, const histogram *counts) {
    if (rule.weights) return weigh_entries(rule, counts, 0, counts->entry_count);
    return rule.measure == SIMILARITY_DOT_PRODUCT ? histogram_square(counts) : counts->total;
}

double similarity_level_with_itself(similarity rule, const histogram *counts, uint32_t level) {
    if (!rule.weights) return (double)counts->total / counts->level_count;
    return (double)weigh_entries(rule, counts, histogram_level_start(counts, level),
                                 histogram_level_start(counts, level + 1));
}

/* ---- A pair at a time ---- */

/* Galloping search (Bentley and Yao, 1976): the first entry from `from` up to `end` whose key is
 * not below `key`, in time logarithmic in how far that is. */
static uint32_t gallop(const histogram *counts, uint32_t from, uint32_t end, uint64_t key) {
    uint32_t step = 1;
    for (; step < end - from && histogram_key(counts, from + step) < key; step *= 2) from += step;
    for (; step; step /= 2)
        if (step <= end - from && histogram_key(counts, from + step - 1) < key) from += step;
    return from;
}

/* Its time follows the smaller histogram. */
static wide_count sum_level(similarity rule, const histogram *a, const histogram *b,
                            uint32_t level) {
    if (a->entry_count > b->entry_count) return sum_level(rule, b, a, level);
    uint32_t i = histogram_level_start(a, level), a_end = histogram_level_start(a, level + 1);
    uint32_t j = histogram_level_start(b, level), b_end = histogram_level_start(b, level + 1);
    wide_count sum = 0;
    for (; i < a_end && (j = gallop(b, j, b_end, histogram_key(a, i))) < b_end; i++)
        if (histogram_key(b, j) == histogram_key(a, i))
            sum += similarity_term(rule.measure, similarity_weighted_count(rule, a, i),
                                   similarity_weighted_count(rule, b, j));
    return sum;
}

/* Exact at any size: nothing is rounded until the sums are complete. */
static pair_score score_pair(similarity rule, const histogram *a, wide_count own_a,
                             const histogram *b) {
    uint32_t levels = a->level_count;
    wide_count shared = 0, own_b = similarity_with_itself(rule, b);
    double value = 0;
    for (uint32_t level = 0; level < levels; level++) {
        wide_count here = sum_level(rule, a, b, level);
        shared += here;
        if (rule.measure == SIMILARITY_TANIMOTO && here)
            value += similarity_tanimoto(here, similarity_level_with_itself(rule, a, level),
                                         similarity_level_with_itself(rule, b, level));
    }
    if (!shared)
        value = rule.unit && !own_a && !own_b;
    else if (rule.measure == SIMILARITY_TANIMOTO)
        value /= levels;
    else
        value = fmin(similarity_value(rule, shared, own_a, own_b), rule.unit ? 1 : INFINITY);

    return (pair_score){value, rule.unit ? similarity_unit_distance(value)
                                         : sqrt(own_a + own_b - 2 * shared)};
}

/* ---- A tile ---- */

typedef struct {
    similarity rule;
    const tile *pairs;
    const tile_scores *out;
    work_context *context;
} scoring;

static const histogram *histogram_at(block_slice graphs, uint32_t position) {
    return histogram_of(slice_features(graphs, position));
}

/* Row `r` against the listed columns, or against the first `count` if there is no list. */
static bool score_pairs(const scoring *self, uint32_t r, const uint16_t *columns, uint32_t count,
                        failure *why) {
    const histogram *row = histogram_at(self->pairs->rows, r);
    wide_count own = similarity_with_itself(self->rule, row);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t c = columns ? columns[i] : i;
        if (self->pairs->upper_only && c < r) continue;
        if (!context_continue(self->context, why)) return false;
        tile_scores_set(self->out, r, c,
                        score_pair(self->rule, row, own, histogram_at(self->pairs->columns, c)));
    }
    return true;
}

static bool score_by_postings(const scoring *self, failure *why) {
    const tile *pairs = self->pairs;
    const postings *index = pairs->index;
    similarity_row_function *score_row = SIMD_CHOSEN(similarity_row);
    for (uint32_t r = 0; r < pairs->rows.count; r++) {
        const histogram *row = histogram_at(pairs->rows, r);
        bool indexed = postings_accept(row);
        if (!context_continue(self->context, why)) return false;
        if (indexed) score_row(self->rule, row, index, self->out, r * self->out->stride);
        if (!score_pairs(self, r, indexed ? index->left_out : NULL,
                         indexed ? index->left_out_count : pairs->columns.count, why))
            return false;
    }
    return true;
}

/* The table's rows, which start at row `first` of the tile, against every column. */
static bool score_table(const scoring *self, const row_table *table, uint32_t first, failure *why) {
    enum { KEYS_BETWEEN_CHECKS = 1 << 14 };
    row_table_function *score_column = SIMD_CHOSEN(row_table_score);
    uint16_t left_out[BLOCK_CAPACITY];
    uint32_t left_out_count = 0;
    for (size_t c = 0, keys = 0; c < self->pairs->columns.count; c++) {
        const histogram *column = histogram_at(self->pairs->columns, c);
        if (!score_column(table, column, self->out, first * self->out->stride + c))
            left_out[left_out_count++] = c;
        if ((keys += column->entry_count) < KEYS_BETWEEN_CHECKS) continue;
        keys = 0;
        if (!context_continue(self->context, why)) return false;
    }
    for (uint32_t r = first; left_out_count && r < first + table->row_count; r++)
        if (!score_pairs(self, r, left_out, left_out_count, why)) return false;
    return true;
}

static bool score_by_row_tables(const scoring *self, failure *why) {
    block_slice rows = self->pairs->rows;
    bool scored = true;
    for (uint32_t r = 0; scored && r < rows.count;) {
        row_table table;
        block_slice rest = {rows.block, rows.first + r, rows.count - r};
        scored = row_table_open(&table, self->rule, rest, self->context, why) &&
                 (table.row_count ? score_table(self, &table, r, why)
                                  : score_pairs(self, r, NULL, self->pairs->columns.count, why));
        r += MAX(table.row_count, 1);
        row_table_close(&table);
    }
    return scored;
}

bool similarity_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                      work_context *context, failure *why) {
    scoring self = {similarity_of(spec), pairs, out, context};
    if (pairs->index && !self.rule.weights) return score_by_postings(&self, why);
    if (pairs->columns.count > 1 && self.rule.measure != SIMILARITY_TANIMOTO)
        return score_by_row_tables(&self, why);
    for (uint32_t r = 0; r < pairs->rows.count; r++)
        if (!score_pairs(&self, r, NULL, pairs->columns.count, why)) return false;
    return true;
}
