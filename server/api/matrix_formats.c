#include <endian.h>

#include "server/api/matrix_reply.h"
#include "server/api/table.h"

static bool json_ids(matrix_reply *self, json_writer *out, const char *key, const graph_list *side,
                     failure *why) {
    write_begin_list_member(out, key);
    for (size_t i = 0; i < side->count; i++) {
        const char *id = graph_id(graph_list_at(side, i).graph);
        write_string(out, *id ? id : NULL);
        if (!matrix_reply_claim(self, &self->piece_claim, out->text.capacity, why)) return false;
    }
    write_end_list(out);
    return true;
}

/* Leaves the list of values open. Threads write its rows apart from each other, so the rows and the
 * tail bring their own punctuation. */
static bool json_head(matrix_reply *self, failure *why) {
    json_writer out = {self->piece};
    query_begin_reply(self->query, &out);
    bool written = (self->is_row || json_ids(self, &out, "rows", &self->rows, why)) &&
                   json_ids(self, &out, self->is_row ? "ids" : "columns", &self->columns, why);
    write_begin_list_member(&out, "values");
    self->piece = out.text;
    return written;
}

static void json_begin_row(const matrix_reply *self, size_t row, buffer *out) {
    if (!self->is_row) buffer_append_text(out, row ? ",\n[" : "\n[");
}

static void json_end_row(const matrix_reply *self, buffer *out) {
    if (!self->is_row) buffer_append_text(out, "]");
}

/* A graph with no id goes by its position. */
static void csv_id(buffer *out, const graph_list *side, size_t position) {
    const char *id = graph_id(graph_list_at(side, position).graph);
    if (*id)
        csv_append_text(out, id);
    else
        append_integer(out, (int64_t)position);
}

static bool csv_head(matrix_reply *self, failure *why) {
    buffer *out = &self->piece;
    buffer_append_text(out, "id");
    for (size_t i = 0; i < self->columns.count; i++) {
        buffer_append_text(out, ",");
        csv_id(out, &self->columns, i);
        if (!matrix_reply_claim(self, &self->piece_claim, out->capacity, why)) return false;
    }
    buffer_append_text(out, "\n");
    return true;
}

static void csv_begin_row(const matrix_reply *self, size_t row, buffer *out) {
    csv_id(out, &self->rows, row);
}

static void end_line(const matrix_reply *self, buffer *out) {
    (void)self;
    buffer_append_text(out, "\n");
}

/* Version 1.0: a magic string, the header's length, and a header padded to align the data. */
static bool npy_head(matrix_reply *self, failure *why) {
    enum { HEAD_BYTES = 128 };
    buffer *out = &self->piece;
    buffer_append(out, "\x93NUMPY\x01\x00\x76\x00", 10);
    buffer_format(out, "{'descr': '%cf8', 'fortran_order': False, 'shape': (",
                  BYTE_ORDER == LITTLE_ENDIAN ? '<' : '>');
    if (self->is_row || self->is_triangle)
        buffer_format(out, "%zu,), }", matrix_reply_cells(self));
    else
        buffer_format(out, "%zu, %zu), }", self->rows.count, self->columns.count);
    buffer_format(out, "%*s\n", (int)(HEAD_BYTES - 1 - out->size), "");
    return !out->failed || failure_no_memory(why);
}

/* A precomputed kernel: the class, then the row's serial number as feature 0. */
static void libsvm_begin_row(const matrix_reply *self, size_t row, buffer *out) {
    class_numbers_write(out, &self->classes, graph_list_at(&self->rows, row).graph);
    buffer_format(out, " 0:%zu", row + 1);
}

const matrix_format MATRIX_FORMATS[] = {
    {"json", "application/json", CELLS_BETWEEN_COMMAS, json_head, json_begin_row, json_end_row,
     "]}\n"},
    {"csv", CSV_CONTENT_TYPE, CELLS_AFTER_COMMAS, csv_head, csv_begin_row, end_line, ""},
    {"npy", "application/x-npy", CELLS_BINARY, npy_head, .tail = ""},
    {"libsvm", "text/x-libsvm", CELLS_NUMBERED, NULL, libsvm_begin_row, end_line, ""},
};
