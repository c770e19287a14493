#include "server/api/matrix_reply.h"

#include "server/json/number.h"

/* Formatting can cost more than computing, so it too is shared among the threads. A few parts at a
 * time keep the text in cache on its way out. */
enum { PARTS_A_THREAD = 4, PART_CELLS = 4096, MOST_CELL_BYTES = NUMBER_TEXT_SIZE + 24 };

static void write_cells(const matrix_reply *self, const double *cells, size_t first, size_t end,
                        buffer *out) {
    if (!buffer_reserve(out, (end - first) * MOST_CELL_BYTES)) return;
    for (size_t column = first; column < end; column++) {
        if (self->format->cells == CELLS_NUMBERED) {
            out->data[out->size++] = ' ';
            append_integer(out, (int64_t)column + 1);
            out->data[out->size++] = ':';
        } else if (column || self->format->cells == CELLS_AFTER_COMMAS) {
            out->data[out->size++] = ',';
        }
        out->size = number_format(out->data + out->size, cells[column]) - out->data;
    }
}

/* A row with no columns still has a beginning and an end, so it counts as one cell. */
static size_t cells_across(const matrix_reply *self) { return MAX(self->columns.count, 1); }

static size_t stripe_cells(const matrix_reply *self) {
    return self->stripe.row_count * cells_across(self);
}

static bool write_part(void *closure, size_t number, failure *why) {
    const matrix_reply *self = closure;
    buffer out = self->parts[number]; /* a copy, or threads would fight over one cache line */
    out.size = 0;
    size_t width = cells_across(self), cell = self->cells_written + number * PART_CELLS;
    size_t end = MIN(cell + PART_CELLS, stripe_cells(self));
    while (cell < end) {
        size_t row = cell / width, first = cell % width, last = MIN(first + end - cell, width);
        if (first == 0) self->format->begin_row(self, self->stripe.first_row + row, &out);
        write_cells(self, self->stripe.cells + row * self->columns.count, first,
                    MIN(last, self->columns.count), &out);
        if (last == width) self->format->end_row(self, &out);
        cell += last - first;
    }
    self->parts[number] = out;
    return !out.failed || failure_no_memory(why);
}

/* A part and its copy in the piece take about half a mebibyte, and all of them together keep to an
 * eighth of the memory budget. */
static size_t most_parts(const work_context *context) {
    size_t affordable = context->budget->limit / 8 / (MEBIBYTE / 2);
    return MIN((size_t)PARTS_A_THREAD * pool_threads(context->pool), MAX(affordable, 1));
}

static bool write_parts(matrix_reply *self, failure *why) {
    pool *threads = self->query->context->pool;
    size_t left = stripe_cells(self) - self->cells_written;
    size_t count = MIN(howmany(left, PART_CELLS), most_parts(self->query->context));
    if (!self->parts) { /* no later piece has more */
        if (!(self->parts = ALLOCATE_ZEROED(buffer, count))) return failure_no_memory(why);
        self->part_count = count;
    }
    if (!pool_run(threads, count, write_part, self, why)) return false;
    size_t held = 0;
    for (size_t i = 0; i < count; i++) {
        buffer_append(&self->piece, self->parts[i].data, self->parts[i].size);
        held += self->parts[i].capacity;
    }
    self->cells_written += MIN(left, count * PART_CELLS);
    return matrix_reply_claim(self, &self->parts_claim, held, why) &&
           matrix_reply_claim(self, &self->piece_claim, self->piece.capacity, why);
}

/* The whole stripe, or of a triangle its next row. */
static span take_binary_cells(matrix_reply *self) {
    size_t width = self->columns.count, first = 0, end = self->stripe.row_count * width;
    if (self->is_triangle && end) {
        first = self->cells_written + self->stripe.first_row + self->cells_written / width;
        end = self->cells_written += width;
    } else {
        self->cells_written = stripe_cells(self);
    }
    return (span){(const char *)(self->stripe.cells + first), (end - first) * sizeof(double)};
}

static bool next_piece(stream *base, span *piece, failure *why) {
    matrix_reply *self = (matrix_reply *)base;
    *piece = (span){0};
    if (self->ended) return true;
    if (self->matrix) {
        self->piece.size = 0;
    } else {
        const kernel_spec *spec = &self->query->kernel.spec;
        work_context *context = self->query->context;
        self->matrix =
            self->is_triangle
                ? matrix_open_upper(spec, &self->rows, self->output, context, why)
                : matrix_open(spec, &self->rows, &self->columns, self->output, context, why);
        if (!self->matrix) return false;
        /* The head is waiting in the piece. Text leaves with the first cells, so that a failure in
         * those comes before the status. A binary head is too short to send the status off. */
        if (self->format->cells == CELLS_BINARY) return *piece = buffer_span(&self->piece), true;
    }
    if (self->cells_written == stripe_cells(self)) {
        if (!matrix_next(self->matrix, &self->stripe, why)) return false;
        self->cells_written = 0;
    }

    if (self->format->cells == CELLS_BINARY) {
        *piece = take_binary_cells(self);
    } else if (!write_parts(self, why)) {
        return false;
    }
    self->ended = self->cells_written == stripe_cells(self) &&
                  self->stripe.first_row + self->stripe.row_count == self->rows.count;
    if (self->ended) buffer_append_text(&self->piece, self->format->tail);
    if (self->piece.size) *piece = buffer_span(&self->piece);
    return !self->piece.failed || failure_no_memory(why);
}

static void close_reply(stream *base) {
    matrix_reply *self = (matrix_reply *)base;
    matrix_close(self->matrix);
    for (size_t i = 0; i < self->part_count; i++) buffer_free(&self->parts[i]);
    free(self->parts);
    buffer_free(&self->piece);
    class_numbers_free(&self->classes);
    graph_list_free(&self->rows);
    graph_list_free(&self->columns);
    query_close(self->query);
    free(self);
}

matrix_reply *matrix_reply_new(query *source, failure *why) {
    matrix_reply *self = source ? malloc(sizeof *self) : NULL;
    if (self) {
        *self = (matrix_reply){{next_piece, close_reply}, source};
    } else if (source) {
        query_close(source);
        failure_no_memory(why);
    }
    return self;
}

bool matrix_reply_prepare(matrix_reply *self, failure *why) {
    if (self->format->cells == CELLS_NUMBERED &&
        !(class_numbers_of(&self->columns, &self->classes, why) &&
          class_numbers_extend(&self->rows, &self->classes, why)))
        return false;
    if (self->format->head && !self->format->head(self, why)) return false;
    self->stream.content_type = self->format->content_type;
    self->stream.size = self->format->cells == CELLS_BINARY
                            ? self->piece.size + sizeof(double) * matrix_reply_cells(self)
                            : STREAM_UNKNOWN_SIZE;
    /* As text, a cell takes at least a digit and a separator. */
    self->stream.least_size = 2 * self->rows.count * self->columns.count;
    return (!self->piece.failed || failure_no_memory(why)) &&
           (self->format == MATRIX_FORMATS || query_set_headers(self->query, &self->stream, why));
}
