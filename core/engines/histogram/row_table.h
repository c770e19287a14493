/* The weighted counts of a few rows, side by side under each key. One pass over a column's keys
 * then scores it against all of those rows. It needs no index of the columns, so it serves any
 * weights. It does not serve SIMILARITY_TANIMOTO. */
#pragma once

#include "core/base/claim.h"
#include "core/engines/histogram/similarity.h"

enum { ROW_TABLE_WIDTH = 32 };

typedef struct {
    similarity rule;
    uint32_t row_count, width; /* the width is 1 or ROW_TABLE_WIDTH */
    counter lines;             /* a key's "count" is the number of its line in `counts` */
    uint32_t *counts;          /* `width` a line. Line 0 is zeros, for the keys that no row has. */
    double owns[ROW_TABLE_WIDTH];
    growing_claim claim;
} row_table;

/* If two histograms' sums with themselves fit 31 bits, so does their sum with each other: for
 * products, by Cauchy-Schwarz. Leaving out the empty ones spares the formulas a special case. */
static inline bool row_table_accepts(wide_count with_itself) {
    return with_itself && with_itself <= INT32_MAX;
}

/* Takes as many of the first rows as suit one table, which may be none. Close it either way. */
bool row_table_open(row_table *self, similarity rule, block_slice rows, work_context *context,
                    failure *why);
void row_table_close(row_table *self);

/* Fills the column's cells from `first_cell` down. False, with nothing filled, if
 * row_table_accepts() refuses the column. */
typedef bool row_table_function(const row_table *self, const histogram *column,
                                const tile_scores *out, size_t first_cell);
SIMD_DECLARE(row_table_function, row_table_score);
