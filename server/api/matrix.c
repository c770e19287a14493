#include "server/api/matrix_reply.h"

static bool read_presentation(matrix_reply *self, const http_request *request, failure *why) {
    const char *known[MATRIX_FORMAT_COUNT + 1] = {0};
    unsigned format = 0, output = MATRIX_VALUES, best = 0;
    /* If Accept wants none of them, the reply is JSON, as on every other route. */
    for (unsigned i = 0; i < MATRIX_FORMAT_COUNT; i++) {
        known[i] = MATRIX_FORMATS[i].name;
        unsigned preference = http_preference(request, MATRIX_FORMATS[i].content_type);
        if (preference > best) best = preference, format = i;
    }
    if (!read_choice(self->query->body, "format", known, &format, why) ||
        !read_choice(self->query->body, "output", WORDS("value", "distance"), &output, why))
        return false;
    self->format = &MATRIX_FORMATS[format];
    self->output = output;
    if (self->format->cells == CELLS_NUMBERED || !read_member(self->query->body, "task"))
        return class_numbers_read_task(self->query->body, &self->classes, why);
    return read_conflict(why, "task", "Only the format \"libsvm\" has a \"task\".");
}

static bool has(const matrix_reply *self, const char *key) {
    return read_member(self->query->body, key);
}

/* The listed graphs, or else the corpus's that pass the filter. */
static bool gather_side(matrix_reply *self, const char *key, graph_list *side, failure *why) {
    if (has(self, key) || !self->query->view.corpus)
        return query_graphs(self->query, key, side, why);
    return query_filtered(self->query, side, why);
}

static bool gather_row(matrix_reply *self, failure *why) {
    self->is_row = true;
    if (has(self, "filter") && has(self, "columns"))
        return read_not_both("filter", "\"columns\"", why);
    return query_graphs(self->query, "query", &self->rows, why) &&
           gather_side(self, "columns", &self->columns, why);
}

static bool read_triangle(matrix_reply *self, failure *why) {
    if (!read_boolean(self->query->body, "triangle", &self->is_triangle, why)) return false;
    if (!self->is_triangle) return true;
    if (has(self, "rows") || has(self, "columns"))
        return read_conflict(why, "triangle",
                             "Only graphs against themselves have a \"triangle\". Leave out "
                             "\"rows\" and \"columns\", or list the graphs as \"graphs\".");
    return self->format->cells == CELLS_BINARY ||
           read_conflict(why, "triangle", "Only the format \"npy\" has a \"triangle\".");
}

static bool gather_matrix(matrix_reply *self, failure *why) {
    if (!read_triangle(self, why)) return false;
    bool rows = has(self, "rows"), columns = has(self, "columns"), graphs = has(self, "graphs");
    if (graphs && (rows || columns))
        return read_not_both("graphs", "\"rows\" and \"columns\"", why);
    if (has(self, "filter") && (graphs || (rows && columns)))
        return read_not_both("filter", "lists for both sides", why);
    if (!rows && !columns)
        return gather_side(self, "graphs", &self->columns, why) &&
               graph_list_copy(&self->columns, &self->rows, why);
    return gather_side(self, "rows", &self->rows, why) &&
           gather_side(self, "columns", &self->columns, why);
}

static bool reply_with_matrix(http_request *request, const char *const *known,
                              bool (*gather)(matrix_reply *, failure *), failure *why) {
    matrix_reply *self = matrix_reply_new(query_open(request, known, why), why);
    if (!self) return false;
    if (!read_presentation(self, request, why) || !gather(self, why) ||
        !query_resolve(self->query, &self->columns, why) || !matrix_reply_prepare(self, why)) {
        self->stream.close(&self->stream);
        return false;
    }
    json_decref(self->query->body); /* it may be far larger than the graphs made from it */
    self->query->body = NULL;
    return query_reply(self->query, request, "matrix", &self->stream, why);
}

bool post_row(http_request *request, failure *why) {
    return reply_with_matrix(
        request,
        WORDS("query", "kernel", "columns", "filter", "output", "format", "task", "time_limit"),
        gather_row, why);
}

bool post_matrix(http_request *request, failure *why) {
    /* Without a corpus there is nothing to filter, and the list ends there. */
    const char *last = http_path_value(request, "corpus") ? "filter" : NULL;
    return reply_with_matrix(request,
                             WORDS("graphs", "rows", "columns", "kernel", "output", "format",
                                   "triangle", "task", "time_limit", last),
                             gather_matrix, why);
}
