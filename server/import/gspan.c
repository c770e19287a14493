/* The lines that gSpan and most programs for graph mining and edit distance read:
 *
 *   t # 0        starts a graph, with its id. "t # -1" ends the file
 *   v 0 6        a vertex's id and label
 *   e 0 1 2      an edge's ends, and its label if it has one */
#include "server/import/fields.h"
#include "server/import/lines.h"

static const char BLANKS[] = " \t", COMMENT_MARKS[] = "#%";

static bool is_kind(span line, const char *letter) {
    return span_equals_ignoring_case(next_word(&line, BLANKS), letter);
}

static bool recognize_gspan(span head, const import_options *options) {
    (void)options;
    span first, second;
    uint64_t number = 0;
    return next_filled_line(&head, COMMENT_MARKS, &first, &number) && is_kind(first, "t") &&
           next_filled_line(&head, COMMENT_MARKS, &second, &number) &&
           (is_kind(second, "v") || (is_kind(second, "t") && span_contains(second, "#")));
}

static bool is_end_mark(span line) {
    next_word(&line, " \t#");
    return span_equals_ignoring_case(next_word(&line, " \t#"), "-1");
}

static bool cut_gspan(record_scanner *self, record *next, failure *why) {
    (void)why;
    record_scanner ahead = *self;
    for (span line; scanner_next_line(&ahead, &line); *self = ahead) {
        if (!next_filled_line(&(span){line.data, line.size}, COMMENT_MARKS, &line, &(uint64_t){0}))
            continue;
        bool starts_graph = is_kind(line, "t");
        if (starts_graph && next->text.size) break;
        if (starts_graph && is_end_mark(line)) continue;
        if (!next->text.size) *next = (record){.text = line, .line = ahead.newlines};
        next->text = span_between(next->text.data, span_end(line));
    }
    return true;
}

/* Without the "#", the numbers are an id or are counts, depending on the program. Whatever is not
 * surely the id is kept as the field "t". */
static bool read_title(reader *self, span rest, failure *why) {
    buffer text = {0};
    span all = rest = span_trim(rest), id = next_word(&rest, " \t#");
    if (!span_starts_with(all, "#") && rest.size) {
        id.size = 0;
        rest = all;
    }
    bool ok = fields_take_text(self, "id", span_copy(id, &text), FIELD_ID, '.', why) &&
              fields_take_text(self, "t", span_copy(span_trim(rest), &text),
                               field_roles_by_name(self->options, "t"), '.', why);
    ok = text.failed ? failure_no_memory(why) : ok;
    buffer_free(&text);
    return ok;
}

/* Whether the vertices are numbered 0, 1, 2..., so that their ids say nothing. */
static bool ids_are_positions(span text) {
    int64_t position = 0;
    for (span line; next_filled_line(&text, COMMENT_MARKS, &line, &(uint64_t){0});) {
        char number[NUMBER_TEXT_SIZE];
        if (!span_equals_ignoring_case(next_word(&line, BLANKS), "v")) continue;
        *number_format_integer(number, position++) = '\0';
        if (!span_equals_ignoring_case(next_word(&line, BLANKS), number)) return false;
    }
    return true;
}

static const char *read_label(reader *self, const attribute_choice *choice, span rest,
                              const char *excess) {
    span label = next_word(&rest, BLANKS);
    warnings_add(&self->warnings, WARNING_UNUSED_TEXT, span_trim(rest).size != 0, excess);
    return reader_drops(self, choice, label.size) ? "" : span_copy(label, &self->label);
}

static bool read_vertex(reader *self, span rest, bool by_position, failure *why) {
    const char *id = span_copy(next_word(&rest, BLANKS), &self->text);
    if (!*id) return failure_set(why, FAILURE_INVALID, "invalid_value", "The vertex has no id.");
    const char *label = read_label(self, &self->node_label, rest, "words after a vertex's label");
    if (by_position && builder_claim(&self->builder, NUMBER_TEXT_SIZE + NAMES_ENTRY_BYTES))
        names_add(&self->vertex_ids, id);
    return reader_expect_vertices(self, builder_vertex_count(&self->builder) + 1, why) &&
           reader_add_vertex(self, label, by_position ? NULL : id, why);
}

static bool read_edge(reader *self, span rest, failure *why) {
    uint32_t ends[2];
    for (size_t side = 0; side < 2; side++) {
        const char *id = span_copy(next_word(&rest, BLANKS), &self->text);
        if ((ends[side] = names_find(&self->vertex_ids, id)) == NAMES_ABSENT)
            return failure_set(why, FAILURE_INVALID, "missing_vertex",
                               "An edge ends at \"%.*s\", but no line above it has that vertex.",
                               SHORTENED(id, 100));
    }
    const char *label = read_label(self, &self->edge_label, rest, "words after an edge's label");
    return reader_add_edge(self, ends, label, false, NULL, why);
}

static bool read_line(reader *self, span line, bool by_position, failure *why) {
    span rest = line, kind = next_word(&rest, BLANKS);
    if (is_kind(kind, "t")) return read_title(self, rest, why);
    if (is_kind(kind, "v")) return read_vertex(self, rest, by_position, why);
    if (is_kind(kind, "e")) return read_edge(self, rest, why);
    return failure_set(why, FAILURE_INVALID, "invalid_value",
                       "Expected a line that starts with t, v or e, but found \"%.*s\".",
                       (int)MIN(line.size, 60), line.data);
}

static bool read_gspan(reader *self, const void *state, record *source, failure *why) {
    (void)state;
    if (!check_text(source->text, why)) return false;
    bool by_position = ids_are_positions(source->text);
    uint64_t number = 0;
    for (span rest = source->text, line; next_filled_line(&rest, COMMENT_MARKS, &line, &number);) {
        if (read_line(self, line, by_position, why)) continue;
        why->line = number;
        return false;
    }
    return true;
}

const upload_format FORMAT_GSPAN = {
    .name = "gspan",
    .recognize = recognize_gspan,
    .cut = cut_gspan,
    .read = read_gspan,
    .has_loose_ids = true,
};
