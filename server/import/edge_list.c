/* One graph as an edge a line: its two ends, and perhaps more cells. A header names the columns.
 * Without one, a third cell is a weight if it is a number, and a label otherwise. */
#include <ctype.h>
#include <strings.h>

#include "server/import/cells.h"
#include "server/import/elements.h"
#include "server/import/fields.h"

static const char COMMENT_MARKS[] = "#%", SEPARATORS[] = " \t,;|\"";

enum { SAMPLE_LINES = 100, MAX_LINE_BYTES = 64 << 10 };

static const char *const END_NAMES[][2] = {
    {"source", "target"}, {"from", "to"},       {"src", "dst"},   {"node1", "node2"},
    {"node_1", "node_2"}, {"id1", "id2"},       {"id_1", "id_2"}, {"source_id", "target_id"},
    {"src_id", "dst_id"}, {"from_id", "to_id"},
};

static char delimiter_of(span line) {
    for (const char *each = "\t;|,"; *each; each++)
        if (memchr(line.data, *each, line.size)) return *each;
    return DELIMITER_BLANKS;
}

/* Between blanks only the first two words count, or any sentence with "from" and "to" would pass.
 */
static bool has_column(span line, const char *wanted) {
    char separators[] = {delimiter_of(line), '"', '\0'};
    for (size_t i = 0; line.size && (*separators != DELIMITER_BLANKS || i < 2); i++)
        if (span_equals_ignoring_case(span_trim(next_word(&line, separators)), wanted)) return true;
    return false;
}

/* The names that a header gives the two ends, or NULL if the line is no header. */
static const char *const *end_names_in(span line) {
    for (size_t i = 0; i < COUNT_OF(END_NAMES); i++)
        if (has_column(line, END_NAMES[i][0]) && has_column(line, END_NAMES[i][1]))
            return END_NAMES[i];
    return NULL;
}

static bool is_whole_number(span word) {
    for (size_t i = 0; i < word.size; i++)
        if (!isdigit((unsigned char)word.data[i])) return false;
    return word.size;
}

static bool starts_with_two_numbers(span *line) {
    span first = next_word(line, SEPARATORS), second = next_word(line, SEPARATORS);
    return is_whole_number(first) && is_whole_number(second);
}

/* Finds the header, which may follow titles, and leaves `text` after it. */
static const char *const *find_header(span *text, span *header, uint64_t *number) {
    span rest = *text;
    for (uint64_t at = 0;
         at < SAMPLE_LINES && next_filled_line(&rest, COMMENT_MARKS, header, &at);) {
        const char *const *ends = end_names_in(*header);
        if (starts_with_two_numbers(&(span){header->data, header->size})) break;
        if (!ends) continue;
        *text = rest;
        *number = at;
        return ends;
    }
    return NULL;
}

/* Any table could be pairs of names, so without a header only numbered vertices are a sign. More
 * than three numbers a line are more likely a matrix. */
static bool recognize_edges(span head, const import_options *options) {
    (void)options;
    span line;
    uint64_t number = 0;
    if (find_header(&head, &line, &number)) return true;
    size_t edges = 0;
    while (edges < SAMPLE_LINES && next_filled_line(&head, COMMENT_MARKS, &line, &number)) {
        if (is_empty_row(line)) continue;
        if (!starts_with_two_numbers(&line)) return false;
        next_word(&line, " \t;|");
        if (memchr(line.data, ',', line.size) || next_word(&line, SEPARATORS).size) return false;
        edges++;
    }
    return edges;
}

static bool cut_whole(record_scanner *self, record *next, failure *why) {
    (void)why;
    *next = (record){.text = scanner_rest(self), .line = 1};
    self->offset = self->body->bytes.size;
    return true;
}

typedef struct {
    elements parts;
    char delimiter;
    bool has_header;
    cell_list header, cells;
    size_t ends[2];        /* their columns */
    json_t *no_attributes; /* an empty object, which every vertex is */
} edge_list_state;

static bool split(edge_list_state *self, cell_list *cells, span line, failure *why) {
    if (line.size > MAX_LINE_BYTES)
        return failure_set(why, FAILURE_INVALID, "invalid_row",
                           "A line runs past %d bytes. Put each edge on a line of its own.",
                           MAX_LINE_BYTES);
    if (!cells_split(cells, line, self->delimiter, true, SIZE_MAX, why)) return false;
    return !cells->is_open ||
           failure_set(why, FAILURE_INVALID, "invalid_row", "A quote on this line does not close.");
}

/* Gephi writes these with capitals. */
static const char *attribute_name(const edge_list_state *self, size_t column, const json_t *value) {
    const char *name = cells_text(&self->header, column);
    if (!self->has_header) return json_is_number(value) ? "weight" : "label";
    for (const char *const *known = WORDS("weight", "label", "id", "value"); *known; known++)
        if (!strcasecmp(name, *known)) return *known;
    return name;
}

static bool add_attribute(edge_list_state *self, json_t *edge, json_t *attributes, size_t column) {
    reader *owner = self->parts.reader;
    const char *name = cells_text(&self->header, column), *text = cells_text(&self->cells, column);
    if (!strcasecmp(name, "type") &&
        (!strcasecmp(text, "directed") || !strcasecmp(text, "undirected")))
        return !json_object_set_new(edge, "directed", json_boolean(tolower(*text) == 'd'));
    /* NetworkX writes {} after an edge that has no attributes. */
    if (!strcmp(text, "{}") || cell_is_missing(owner, name, text)) return true;
    json_t *value = cell_value(owner, name, text, decimal_mark_beside(self->delimiter));
    return !json_object_set_new_nocheck(attributes, attribute_name(self, column, value), value);
}

static bool add_end(edge_list_state *self, json_t *edge, size_t side, failure *why) {
    reader *owner = self->parts.reader;
    const char *id = cells_text(&self->cells, self->ends[side]);
    if (!*id) return failure_set(why, FAILURE_INVALID, "invalid_row", "The edge lacks an end.");
    if (names_find(&owner->vertex_ids, id) == NAMES_ABSENT &&
        !(reader_expect_vertices(owner, owner->vertex_ids.count + 1, why) &&
          elements_add_node(&self->parts, (element){self->no_attributes}, id, why)))
        return false;
    return !json_object_set_new(edge, side ? "target" : "source", json_string_nocheck(id)) ||
           failure_no_memory(why);
}

static bool read_edge(edge_list_state *self, span line, failure *why) {
    if (!split(self, &self->cells, line, why)) return false;
    size_t count = cells_filled(&self->cells);
    if (count > (self->has_header ? cells_count(&self->header) : 3))
        return failure_set(why, FAILURE_INVALID, "invalid_row",
                           "The line has %zu cells. Name them all in a header, as in "
                           "source,target,weight,label.",
                           count);
    json_t *edge = json_object(), *attributes = json_object();
    bool ok = ((edge && attributes) || failure_no_memory(why)) && add_end(self, edge, 0, why) &&
              add_end(self, edge, 1, why);
    for (size_t i = 0; ok && i < count; i++)
        ok = i == self->ends[0] || i == self->ends[1] || add_attribute(self, edge, attributes, i) ||
             failure_no_memory(why);
    ok = ok && elements_add_edge(&self->parts, (element){edge, attributes}, why);
    json_decref(edge);
    json_decref(attributes);
    return ok;
}

static bool read_header(edge_list_state *self, span *text, uint64_t *number, failure *why) {
    warning_set *warnings = &self->parts.reader->warnings;
    span start = *text, line = {""};
    const char *const *ends = find_header(text, &line, number);
    if (!ends) {
        next_filled_line(&start, COMMENT_MARKS, &line, &(uint64_t){0});
        self->delimiter = delimiter_of(line);
        warnings_add(warnings, WARNING_NO_HEADER, !starts_with_two_numbers(&line), NULL);
        return true;
    }
    self->has_header = true;
    self->delimiter = delimiter_of(line);
    start = span_between(start.data, line.data);
    for (span title; next_filled_line(&start, COMMENT_MARKS, &title, &(uint64_t){0});)
        warnings_add(warnings, WARNING_ABOVE_HEADER,
                     !is_empty_row(title) && !span_starts_with(title, "sep="), NULL);
    if (!split(self, &self->header, line, why)) return false;
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < cells_count(&self->header); i++)
            if (!strcasecmp(cells_text(&self->header, i), ends[side])) self->ends[side] = i;
    return true;
}

static bool read_lines(edge_list_state *self, span text, failure *why) {
    uint64_t number = 0;
    bool ok = read_header(self, &text, &number, why);
    /* After a header a "#" starts a name, such as a hashtag. Lines are not trimmed, since a tab at
     * the start is an empty cell. */
    for (span line; ok && next_line(&text, &line);) {
        number++;
        span filled = span_trim(line);
        if (is_empty_row(filled) || (!self->has_header && strchr(COMMENT_MARKS, *filled.data)))
            continue;
        ok = read_edge(self, line, why);
    }
    if (!ok) why->line = number;
    return ok && (self->parts.edge_count ||
                  failure_set(why, FAILURE_MALFORMED, "empty_body", "The list has no edges."));
}

static bool read_list(reader *self, span text, bool directed, failure *why) {
    edge_list_state table = {{self}, .ends = {0, 1}, .no_attributes = json_object()};
    bool ok = (table.no_attributes || failure_no_memory(why)) && check_text(text, why) &&
              reader_state_direction(self, directed, why) && read_lines(&table, text, why) &&
              elements_check_labels(&table.parts, why);
    elements_end(&table.parts);
    json_decref(table.no_attributes);
    cells_free(&table.header);
    cells_free(&table.cells);
    return ok;
}

/* Stanford's SNAP collection says so in the first line of a directed graph. */
static bool read_edges(reader *self, const void *state, record *source, failure *why) {
    (void)state;
    return read_list(self, source->text, span_starts_with(source->text, "# Directed graph"), why);
}

static bool read_arcs(reader *self, const void *state, record *source, failure *why) {
    (void)state;
    return read_list(self, source->text, true, why);
}

const upload_format FORMAT_EDGES = {"edges", recognize_edges, .cut = cut_whole, .read = read_edges};
const upload_format FORMAT_ARCS = {"arcs", .cut = cut_whole, .read = read_arcs};
