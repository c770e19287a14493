#include "server/api/table.h"

/* The weight that an Accept header gives a type by name, or 0. */
static double weight_in(const char *accept, const char *content_type) {
    size_t length = strcspn(content_type, ";");
    for (const char *at = accept; at && *at; at += strcspn(at, ",")) {
        at += strspn(at, ", \t");
        if (strcspn(at, ",; \t") != length || strncasecmp(at, content_type, length) != 0) continue;
        const char *weight = memmem(at, strcspn(at, ","), "q=", 2);
        return weight ? strtod(weight + 2, NULL) : 1;
    }
    return 0;
}

static bool read_presentation(table *self, const http_request *request, failure *why) {
    const char *accept = http_header(request, "Accept"), *known[TABLE_FORMAT_COUNT + 1] = {0};
    unsigned format = 0, output = MATRIX_VALUES;
    for (unsigned i = 0; i < TABLE_FORMAT_COUNT; i++) {
        known[i] = TABLE_FORMATS[i].name;
        if (weight_in(accept, TABLE_FORMATS[i].content_type) >
            weight_in(accept, TABLE_FORMATS[format].content_type))
            format = i;
    }
    if (!read_choice(self->query->body, "format", known, &format, why) ||
        !read_choice(self->query->body, "output", WORDS("value", "distance"), &output, why))
        return false;
    self->format = &TABLE_FORMATS[format];
    self->output = output;
    return true;
}

static bool has(const table *self, const char *key) { return read_member(self->query->body, key); }

static bool refuse_together(const char *key, const char *others, failure *why) {
    failure_record(why, FAILURE_INVALID, "conflicting_keys", "Give \"%s\" or %s, not both.", key,
                   others);
    return failure_under_key(why, key);
}

/* The listed graphs, or else the corpus's that pass the filter. */
static bool gather_side(table *self, const char *key, graph_list *side, failure *why) {
    if (has(self, key) || !self->query->view.corpus) return query_list(self->query, key, side, why);
    return query_filtered(self->query, side, why);
}

static bool gather_row(table *self, failure *why) {
    self->is_row = true;
    if (has(self, "filter") && has(self, "columns"))
        return refuse_together("filter", "\"columns\"", why);
    return query_one(self->query, "query", &self->rows, why) &&
           gather_side(self, "columns", &self->columns, why);
}

static bool gather_matrix(table *self, failure *why) {
    bool rows = has(self, "rows"), columns = has(self, "columns"), graphs = has(self, "graphs");
    if (graphs && (rows || columns))
        return refuse_together("graphs", "\"rows\" and \"columns\"", why);
    if (has(self, "filter") && (graphs || (rows && columns)))
        return refuse_together("filter", "lists for both sides", why);
    if (!rows && !columns)
        return gather_side(self, "graphs", &self->columns, why) &&
               graph_list_copy(&self->columns, &self->rows, why);
    return gather_side(self, "rows", &self->rows, why) &&
           gather_side(self, "columns", &self->columns, why);
}

static bool reply_with_table(http_request *request, const char *const *known,
                             bool (*gather)(table *, failure *), failure *why) {
    table *self = table_new(query_open(request, known, why), why);
    if (!self) return false;
    if (!read_presentation(self, request, why) || !gather(self, why) ||
        !query_resolve(self->query, &self->columns, why) || !table_prepare(self, why)) {
        self->stream.close(&self->stream);
        return false;
    }
    json_decref(self->query->body); /* it may be far larger than the graphs made from it */
    self->query->body = NULL;
    return query_reply(self->query, request, "matrix", &self->stream, why);
}

bool post_row(http_request *request, failure *why) {
    return reply_with_table(request,
                            WORDS("query", "kernel", "columns", "filter", "output", "format"),
                            gather_row, why);
}

bool post_matrix(http_request *request, failure *why) {
    /* Without a corpus there is nothing to filter, and the list ends there. */
    const char *filter = http_path_value(request, "corpus") ? "filter" : NULL;
    return reply_with_table(
        request, WORDS("graphs", "rows", "columns", "kernel", "output", "format", filter),
        gather_matrix, why);
}
