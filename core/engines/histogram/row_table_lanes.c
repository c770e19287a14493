/* One column against a table of rows. */
#include "core/engines/histogram/row_table.h"
#include "core/simd/words.h"

/* Returns the column's sum with itself. If that is too large, `sums` may have wrapped around. */
ALWAYS_INLINE wide_count sum_column(bool product, size_t width, const row_table *self,
                                    const histogram *column, uint32_t *restrict sums) {
    const counter_entry *lines = self->lines.entries;
    wide_count own = 0;
    for (uint32_t i = 0; i < column->entry_count; i++) {
        size_t slot = counter_slot(lines, self->lines.slot_count, histogram_key(column, i));
        const uint32_t *counts = self->counts + lines[slot].count * width;
        uint64_t weighted = similarity_weighted_count(self->rule, column, i);
        own += product ? (wide_count)weighted * weighted : weighted;
        uint32_t count = weighted;
#pragma GCC unroll 1 /* unrolled first, it would not be vectorized */
        for (size_t r = 0; r < width; r++)
            sums[r] += product ? counts[r] * count : MIN(counts[r], count);
    }
    return own;
}

ALWAYS_INLINE bool score_column(size_t width, const row_table *self, const histogram *column,
                                const tile_scores *out, size_t first_cell) {
    _Alignas(64) uint32_t sums[ROW_TABLE_WIDTH] = {0};
    similarity rule = self->rule;
    wide_count with_itself = rule.measure == SIMILARITY_DOT_PRODUCT
                                 ? sum_column(true, width, self, column, sums)
                                 : sum_column(false, width, self, column, sums);
    if (!row_table_accepts(with_itself)) return false;
    double own = (int32_t)with_itself;
    for (size_t r = 0; r < MIN(self->row_count, width); r++) {
        size_t cell = first_cell + r * out->stride;
        double value = similarity_value(rule, sums[r], self->owns[r], own);
        if (out->values) out->values[cell] = value;
        if (out->distances)
            out->distances[cell] = rule.unit ? similarity_unit_distance(value)
                                             : __builtin_sqrt(self->owns[r] + own - 2 * value);
    }
    return true;
}

bool LANES_NAME(row_table_score)(const row_table *self, const histogram *column,
                                 const tile_scores *out, size_t first_cell) {
    return self->width == 1 ? score_column(1, self, column, out, first_cell)
                            : score_column(ROW_TABLE_WIDTH, self, column, out, first_cell);
}
