#include "server/api/table.h"

#include "server/json/kernel.h"

/* Formatting can cost more than computing, so it too is shared among the threads. A few parts at a
 * time keep the text in cache on its way out. */
enum { PARTS_A_THREAD = 4, PART_CELLS = 4096, MOST_CELL_BYTES = NUMBER_TEXT_SIZE + 24 };

static void write_cells(const table *self, const double *cells, size_t first, size_t end,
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
static size_t cells_across(const table *self) { return MAX(self->columns.count, 1); }

static size_t stripe_cells(const table *self) {
    return self->stripe.row_count * cells_across(self);
}

static bool write_part(void *closure, size_t number, failure *why) {
    const table *self = closure;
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

static bool write_parts(table *self, failure *why) {
    pool *threads = self->query->context->pool;
    size_t left = stripe_cells(self) - self->cells_written;
    size_t count = MIN(howmany(left, PART_CELLS), (size_t)PARTS_A_THREAD * pool_threads(threads));
    if (!self->parts) { /* no later piece has more */
        if (!(self->parts = ALLOCATE_ZEROED(buffer, count))) return failure_no_memory(why);
        self->part_count = count;
    }
    if (!pool_run(threads, count, write_part, self, why)) return false;
    for (size_t i = 0; i < count; i++)
        buffer_append(&self->piece, self->parts[i].data, self->parts[i].size);
    self->cells_written += MIN(left, count * PART_CELLS);
    return true;
}

static bool next_piece(stream *base, span *piece, failure *why) {
    table *self = (table *)base;
    *piece = (span){0};
    if (self->ended) return true;
    if (self->matrix)
        self->piece.size = 0;
    else /* the head is waiting in the piece, and leaves with the first cells */
        self->matrix = matrix_open(&self->query->kernel.spec, &self->rows, &self->columns,
                                   self->output, self->query->context, why);
    if (self->cells_written == stripe_cells(self)) {
        if (!self->matrix || !matrix_next(self->matrix, &self->stripe, why)) return false;
        self->cells_written = 0;
    }

    if (self->format->cells == CELLS_BINARY) {
        self->cells_written = stripe_cells(self);
        *piece = (span){(const char *)self->stripe.cells,
                        self->stripe.row_count * self->columns.count * sizeof(double)};
        if (self->piece.size) buffer_append(&self->piece, piece->data, piece->size);
    } else if (!write_parts(self, why)) {
        return false;
    }
    self->ended = self->cells_written == stripe_cells(self) &&
                  self->stripe.first_row + self->stripe.row_count == self->rows.count;
    if (self->ended) buffer_append_text(&self->piece, self->format->tail);
    if (self->piece.size) *piece = buffer_span(&self->piece);
    return !self->piece.failed || failure_no_memory(why);
}

static void close_table(stream *base) {
    table *self = (table *)base;
    matrix_close(self->matrix);
    for (size_t i = 0; i < self->part_count; i++) buffer_free(&self->parts[i]);
    free(self->parts);
    buffer_free(&self->piece);
    buffer_free(&self->kernel_header);
    class_numbers_free(&self->classes);
    graph_list_free(&self->rows);
    graph_list_free(&self->columns);
    query_close(self->query);
    free(self);
}

table *table_new(query *source, failure *why) {
    table *self = source ? malloc(sizeof *self) : NULL;
    if (self) {
        *self = (table){{next_piece, close_table}, source};
    } else if (source) {
        query_close(source);
        failure_no_memory(why);
    }
    return self;
}

bool table_prepare(table *self, failure *why) {
    if (self->format->cells == CELLS_NUMBERED &&
        !class_numbers_of(&self->columns, &self->classes, why))
        return false;
    if (self->format->head) self->format->head(self, &self->piece);
    self->stream.content_type = self->format->content_type;
    self->stream.size =
        self->format->cells == CELLS_BINARY
            ? self->piece.size + sizeof(double) * self->rows.count * self->columns.count
            : STREAM_UNKNOWN_SIZE;
    if (self->format != TABLE_FORMATS) {
        write_kernel_header(&self->kernel_header, &self->query->kernel.spec);
        buffer_append(&self->kernel_header, "", 1);
        self->stream.headers[0].name = "Graphkin-Kernel";
        self->stream.headers[0].value = self->kernel_header.data;
        self->stream.headers[1].name =
            self->query->kernel.provisional ? "Graphkin-Provisional" : NULL;
        self->stream.headers[1].value = "true";
    }
    return !(self->piece.failed || self->kernel_header.failed) || failure_no_memory(why);
}
