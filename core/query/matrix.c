#include "core/query/matrix.h"

#include <math.h>

/* A tile should be worth waking a thread for, yet keep a search waiting only briefly. */
static const double LEAST_TILE_NANOSECONDS = 2e5, MOST_TILE_NANOSECONDS = 2e6;

enum {
    MOST_TILE_PAIRS = 4096,
    INDEXED_TILE_ROWS = 32,
    LEAST_INDEXED_PAIRS = 64,
    STRIPE_CELLS = 1 << 18,      /* fits a cache on its way out... */
    MOST_STRIPE_CELLS = 1 << 22, /* ...unless rows are so long that a few of them exceed that */
    STRIPE_TILES_A_THREAD = 128,
    MOST_MIRROR_BYTES = 256 << 20,
};

struct matrix {
    const kernel_spec *spec;
    const graph_list *rows, *columns;
    matrix_output output;
    work_context *context;
    size_t width; /* numbers in a cell */
    size_t reserved;

    size_t tile_rows, tile_columns, tiles_across, stripe_rows;

    /* In a symmetric matrix, each of the last `band` rows keeps the `band` cells to the right of
     * its stripe, where later stripes find their mirror images. Cells further from the diagonal are
     * solved twice, which is what bounds the memory. */
    bool symmetric;
    bool upper_only; /* the caller reads no cell to the left of the diagonal, so none is mirrored */
    size_t band;
    double *mirror;

    double *stripes[2]; /* one with the caller, one being computed */
    size_t next_row;    /* where the one being computed starts */
    pool_batch batch;
};

static size_t stripe_height(const matrix *self, size_t first_row) {
    return MIN(self->stripe_rows, self->rows->count - first_row);
}

static double *stripe_at(const matrix *self, size_t first_row) {
    return self->stripes[first_row / self->stripe_rows % 2];
}

static size_t first_mirrored_column(const matrix *self, size_t first_row) {
    return first_row - MIN(first_row, self->band);
}

static size_t pairs_in_a_tile(const matrix *self) {
    double pair = kernel_pair_cost(self->spec, graph_list_typical_size(self->rows, self->spec),
                                   graph_list_typical_size(self->columns, self->spec));
    /* One thread takes the matrix whole. Each further thread calls for 16 tiles, to even out. */
    double share = pair * self->rows->count * self->columns->count /
                   (1 + 16 * (pool_threads(self->context->pool) - 1));
    double nanoseconds = fmin(fmax(share, LEAST_TILE_NANOSECONDS), MOST_TILE_NANOSECONDS);
    return (size_t)fmin(ceil(nanoseconds / pair), MOST_TILE_PAIRS);
}

static void plan(matrix *self) {
    size_t rows = MAX(self->rows->count, 1), columns = MAX(self->columns->count, 1);
    size_t most_rows = MIN(rows, MAX(MOST_STRIPE_CELLS / (columns * self->width), 1));
    if (!operations_of(self->spec)->scores_by_index) {
        size_t pairs = pairs_in_a_tile(self), side = MIN((size_t)sqrt(pairs), rows);
        self->symmetric = side <= most_rows && graph_list_equal(self->rows, self->columns);
        self->tile_rows = MIN(side, most_rows);
        self->tile_columns = self->symmetric ? side : pairs / self->tile_rows;
        self->tiles_across = howmany(self->columns->count, self->tile_columns);
    } else {
        /* A tile spans one block, whose index makes scoring cheaper than mirroring would be. */
        self->tile_rows = MIN(INDEXED_TILE_ROWS, most_rows);
        self->tiles_across = self->columns->part_count;
    }
    size_t tiles_down = MIN(STRIPE_CELLS / (self->tile_rows * columns * self->width),
                            (size_t)STRIPE_TILES_A_THREAD * pool_threads(self->context->pool) /
                                MAX(self->tiles_across, 1));
    self->stripe_rows = MIN(self->tile_rows * MAX(tiles_down, 1), rows);

    if (self->symmetric && !self->upper_only && self->stripe_rows < rows) {
        const memory_budget *budget = self->context->budget;
        size_t bytes = MIN(MOST_MIRROR_BYTES, budget ? budget->limit / 8 : SIZE_MAX);
        size_t band = (size_t)sqrt((double)bytes / sizeof(double) / self->width);
        self->band = MIN(band, rows - 1) / self->stripe_rows * self->stripe_rows;
    }
}

static uint64_t pairs_to_solve(const matrix *self) {
    uint64_t pairs = (uint64_t)self->rows->count * self->columns->count;
    if (self->upper_only) return (pairs + self->rows->count) / 2;
    for (size_t row = 0; self->symmetric && row < self->rows->count; row++)
        pairs -= row - first_mirrored_column(self, row - row % self->stripe_rows);
    return pairs;
}

/* Scores slices that start at this row and this column of the matrix. */
static bool score_in_memory(const matrix *self, tile *pairs, size_t row, size_t column,
                            failure *why) {
    size_t stride = self->columns->count;
    double *corner =
        stripe_at(self, self->next_row) + ((row - self->next_row) * stride + column) * self->width;
    tile_scores out = {.values = self->output == MATRIX_VALUES ? corner : NULL,
                       .distances = self->output == MATRIX_DISTANCES ? corner : NULL,
                       .level_distances = self->output == MATRIX_LEVEL_DISTANCES ? corner : NULL,
                       .stride = stride};
    pairs->upper_only =
        self->symmetric && row == column && pairs->rows.count == pairs->columns.count;
    return context_continue(self->context, why) &&
           operations_of(self->spec)->score(self->spec, pairs, &out, self->context, why);
}

static bool score_slices(const matrix *self, tile pairs, size_t row, size_t column, failure *why) {
    const feature_block *rows = NULL, *columns = NULL;
    bool scored = graph_list_fetch(self->rows, &pairs.rows, &rows, self->context, why) &&
                  graph_list_fetch(self->columns, &pairs.columns, &columns, self->context, why) &&
                  score_in_memory(self, &pairs, row, column, why);
    block_discard(rows, self->context);
    block_discard(columns, self->context);
    return scored;
}

/* A tile that crosses from one block to the next is scored in several slices. */
static bool score_tile(void *closure, size_t number, failure *why) {
    const matrix *self = closure;
    size_t top = self->next_row + number / self->tiles_across * self->tile_rows;
    size_t across = number % self->tiles_across, left = across * self->tile_columns;
    size_t bottom = MIN(top + self->tile_rows, self->rows->count);
    size_t right = MIN(left + self->tile_columns, self->columns->count);
    const graph_list_part *part =
        operations_of(self->spec)->scores_by_index ? &self->columns->parts[across] : NULL;
    if (part) left = part->start, right = left + part->block->count;
    if (self->upper_only
            ? right <= top
            : self->symmetric && left < top && left >= first_mirrored_column(self, self->next_row))
        return true;
    tile pairs = {0};
    if (part) {
        if (self->rows->count * part->block->count >= LEAST_INDEXED_PAIRS &&
            !block_is_paged_out(part->block) &&
            !kernel_index_block(self->spec, part->block, self->context, why))
            return false;
        pairs.index = part->block->index;
    }
    for (size_t row = top; row < bottom; row += pairs.rows.count) {
        pairs.rows = graph_list_slice(self->rows, row, bottom - row);
        for (size_t column = left; column < right; column += pairs.columns.count) {
            pairs.columns = graph_list_slice(self->columns, column, right - column);
            if (!score_slices(self, pairs, row, column, why)) return false;
        }
    }
    uint64_t solved = 0;
    bool is_cut = self->upper_only || (self->symmetric && top == left);
    for (size_t row = top; row < bottom; row++)
        solved += right - (is_cut ? MIN(MAX(left, row), right) : left);
    self->context->steps_done += solved;
    context_count_pairs(self->context, solved, 0);
    return true;
}

static void start_stripe(matrix *self) {
    size_t tiles_down = howmany(stripe_height(self, self->next_row), self->tile_rows);
    pool_start(self->context->pool, &self->batch, tiles_down * self->tiles_across, score_tile,
               self);
}

/* Writes `count` consecutive cells down one column of a stripe. */
static void copy_down(const matrix *self, const double *from, double *to, size_t count) {
    size_t width = self->width, stride = self->columns->count * width;
    for (size_t part = 0; part < width; part++)
        for (size_t i = 0; i < count; i++) to[i * stride + part] = from[i * width + part];
}

static double *kept_row(const matrix *self, size_t row) {
    return self->mirror + row % self->band * self->band * self->width;
}

static void mirror_stripe(const matrix *self, size_t first, double *cells) {
    size_t width = self->width, size = self->rows->count, height = stripe_height(self, first);
    for (size_t column = first_mirrored_column(self, first); column < first; column++) {
        size_t kept_from = roundup(column + 1, self->stripe_rows);
        copy_down(self, kept_row(self, column) + (first - kept_from) * width,
                  cells + column * width, height);
    }
    size_t end = first + height, keeping = MIN(self->band, size - end);
    for (size_t i = 0; i < height; i++) {
        double *diagonal = cells + (i * size + first + i) * width;
        if (i + 1 < height)
            copy_down(self, diagonal + width, diagonal + size * width, height - i - 1);
        if (keeping)
            memcpy(kept_row(self, first + i), cells + (i * size + end) * width,
                   keeping * width * sizeof *cells);
    }
}

static bool allocate(matrix *self, failure *why) {
    size_t stripe = self->stripe_rows * self->columns->count * self->width;
    size_t second = self->stripe_rows < self->rows->count ? stripe : 0;
    size_t mirror = self->band * self->band * self->width;
    size_t bytes = (stripe + second + mirror) * sizeof(double);
    if (!context_reserve(self->context, bytes, why)) return false;
    self->reserved = bytes;
    self->stripes[0] = ALLOCATE(double, stripe);
    self->stripes[1] = ALLOCATE(double, second);
    self->mirror = ALLOCATE(double, mirror);
    return (self->stripes[0] && self->stripes[1] && self->mirror) || failure_no_memory(why);
}

static matrix *open_part(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                         bool upper_only, matrix_output output, work_context *context,
                         failure *why) {
    matrix *self = malloc(sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    *self = (matrix){.spec = spec,
                     .rows = rows,
                     .columns = columns,
                     .output = output,
                     .upper_only = upper_only,
                     .context = context,
                     .width = output == MATRIX_LEVEL_DISTANCES ? spec_levels(spec) : 1};
    plan(self);
    if (!allocate(self, why)) {
        matrix_close(self);
        return NULL;
    }
    context->steps_planned += pairs_to_solve(self);
    start_stripe(self);
    return self;
}

matrix *matrix_open(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                    matrix_output output, work_context *context, failure *why) {
    return open_part(spec, rows, columns, false, output, context, why);
}

matrix *matrix_open_upper(const kernel_spec *spec, const graph_list *graphs, matrix_output output,
                          work_context *context, failure *why) {
    return open_part(spec, graphs, graphs, true, output, context, why);
}

bool matrix_next(matrix *self, matrix_stripe *stripe, failure *why) {
    if (!pool_finish(self->context->pool, &self->batch, why)) return false;
    size_t first = self->next_row;
    double *cells = stripe_at(self, first);
    *stripe = (matrix_stripe){first, stripe_height(self, first), cells};
    self->next_row += stripe->row_count;
    start_stripe(self);
    if (self->symmetric && !self->upper_only && stripe->row_count)
        mirror_stripe(self, first, cells);
    return true;
}

void matrix_close(matrix *self) {
    if (!self) return;
    pool_abandon(self->context->pool, &self->batch);
    context_unreserve(self->context, self->reserved);
    free(self->stripes[0]);
    free(self->stripes[1]);
    free(self->mirror);
    free(self);
}

bool matrix_fill(const kernel_spec *spec, const graph_list *rows, const graph_list *columns,
                 matrix_output output, double *cells, work_context *context, failure *why) {
    matrix *self = matrix_open(spec, rows, columns, output, context, why);
    if (!self) return false;
    size_t row_size = columns->count * self->width;
    matrix_stripe stripe;
    bool filled;
    while ((filled = matrix_next(self, &stripe, why)) && stripe.row_count)
        memcpy(cells + stripe.first_row * row_size, stripe.cells,
               stripe.row_count * row_size * sizeof *cells);
    matrix_close(self);
    return filled;
}
