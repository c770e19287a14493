/* Scores a tile in the quickest way that suits it: by the columns' postings, by tables of the rows,
 * or a pair at a time. All three give the same bits. */
#include "core/engines/histogram/operations.h"
#include "core/engines/histogram/row_table.h"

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
        tile_scores_set(
            self->out, r, c,
            similarity_of_pair(self->rule, row, own, histogram_at(self->pairs->columns, c)));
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

bool histogram_score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                     work_context *context, failure *why) {
    scoring self = {similarity_of(spec), pairs, out, context};
    if (pairs->index && !self.rule.weights) return score_by_postings(&self, why);
    if (pairs->columns.count > 1 && self.rule.measure != SIMILARITY_TANIMOTO)
        return score_by_row_tables(&self, why);
    for (uint32_t r = 0; r < pairs->rows.count; r++)
        if (!score_pairs(&self, r, NULL, pairs->columns.count, why)) return false;
    return true;
}
