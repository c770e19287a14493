#include "core/engines/histogram/row_table.h"

/* A table takes at most about 12 MiB. */
enum { MOST_ENTRIES = 1 << 16, CACHE_LINE = 64 };

/* Returns how many entries the chosen rows have. */
static size_t choose_rows(row_table *self, block_slice rows) {
    size_t entries = 0;
    while (self->row_count < MIN(rows.count, ROW_TABLE_WIDTH)) {
        const histogram *row = histogram_of(slice_features(rows, self->row_count));
        if (entries + row->entry_count > MOST_ENTRIES) break;
        wide_count own = similarity_with_itself(self->rule, row);
        if (!row_table_accepts(own)) break;
        entries += row->entry_count;
        self->owns[self->row_count++] = (int32_t)own;
    }
    return entries;
}

bool row_table_open(row_table *self, similarity rule, block_slice rows, work_context *context,
                    failure *why) {
    *self = (row_table){rule, .claim = {context}};
    size_t entries = choose_rows(self, rows);
    if (!self->row_count) return true;
    size_t width = self->width = self->row_count > 1 ? ROW_TABLE_WIDTH : 1;

    /* With spare slots, a lookup seldom takes a second probe. Several rows share many keys. */
    size_t expected = (width > 1 ? 1 : 8) * entries, line_size = width * sizeof *self->counts;
    if (!claim_grow(&self->claim, 2 * expected * sizeof(counter_entry) + entries * line_size, why))
        return false;
    counter_start(&self->lines, expected);
    self->counts = aligned_alloc(CACHE_LINE, roundup((entries + 1) * line_size, CACHE_LINE));
    if (self->lines.failed || !self->counts) return failure_no_memory(why);
    memset(self->counts, 0, (entries + 1) * line_size);

    for (uint32_t r = 0; r < self->row_count; r++) {
        const histogram *row = histogram_of(slice_features(rows, r));
        for (uint32_t i = 0; i < row->entry_count; i++) {
            counter_entry *line = counter_entry_of(&self->lines, histogram_key(row, i));
            if (!line->count) line->count = self->lines.used;
            self->counts[line->count * width + r] = similarity_weighted_count(rule, row, i);
        }
    }
    return true;
}

void row_table_close(row_table *self) {
    counter_free(&self->lines);
    free(self->counts);
    claim_release(&self->claim);
}
