/* Molecules a row: .smi files, and tables with a column of SMILES as spreadsheets save them. */
#include <stdio.h>

#include "server/import/fields.h"
#include "server/import/molecule.h"
#include "server/import/table_layout.h"

enum { SAMPLE_LINES = 100, MAX_ROW_LINES = 200, MAX_QUOTED_ROW_BYTES = 64 << 10 };

typedef struct {
    table_layout layout;
    cell_list cells; /* scratch for cutting */
} table_state;

static bool recognize_csv(span head, const import_options *options) {
    span line;
    for (int i = 0; i < SAMPLE_LINES && next_line(&head, &line); i++)
        for (const char *at = line.data; at + strlen("smiles") <= span_end(line); at++)
            if (span_equals_ignoring_case((span){at, strlen("smiles")}, "smiles")) return true;
    return options->smiles_column;
}

/* Most lines start with a SMILES. Letters such as B and C are SMILES and also the names of
 * vertices, so a file in which one line's name starts another could be an edge list, and is left in
 * doubt. */
static bool recognize_smi(span head, const import_options *options) {
    (void)options;
    span lines[SAMPLE_LINES];
    size_t count = 0, molecules = 0, links = 0;
    while (count < SAMPLE_LINES && next_filled_line(&head, "#", &lines[count], &(uint64_t){0}))
        molecules += starts_with_smiles(lines[count++]);
    for (size_t i = 0; i < count; i++) {
        span rest = lines[i];
        next_word(&rest, " \t");
        span name = next_word(&rest, " \t");
        for (size_t j = 0; j < count && name.size; j++) {
            span start = next_word(&(span){lines[j].data, lines[j].size}, " \t");
            links += i != j && start.size == name.size && !memcmp(start.data, name.data, name.size);
        }
    }
    return 2 * molecules >= count && molecules && !links;
}

static bool open_table(record_scanner *self, failure *why) {
    table_layout *layout = &((table_state *)self->state)->layout;
    warning_set *warnings = self->owner->warnings;
    span head = body_head(self->body), line;
    if (!table_layout_find(layout, head, self->owner->options, why)) return false;
    while (self->newlines < layout->header_line && scanner_next_line(self, &line)) {
        bool is_title = self->newlines < layout->header_line && !is_empty_row(line) &&
                        !span_starts_with(line, "sep=");
        warnings_add(warnings, WARNING_ABOVE_HEADER, is_title, NULL);
    }
    bool is_one_line = next_line(&head, &line) && line.size == self->body->bytes.size;
    warnings_add(warnings, WARNING_ONE_LINE, is_one_line, NULL);
    return true;
}

static void close_table(void *state) {
    table_state *self = state;
    names_free(&self->layout.columns);
    cells_free(&self->cells);
}

static void warn_of_row(record_scanner *self, warning_kind kind, const record *row) {
    char place[32];
    snprintf(place, sizeof place, "line %zu", (size_t)row->line);
    warnings_add(self->owner->warnings, kind, 1, place);
}

/* A row whose line ends inside a quote takes in the lines up to the closing one, as RFC 4180 says.
 * But if one of them is a whole row itself, or none closes it, the quote was only a character. */
static bool extend_row(record_scanner *self, record *row, failure *why) {
    table_state *state = self->state;
    const table_layout *layout = &state->layout;
    cell_list *cells = &state->cells;
    if (!table_split(layout, cells, row->text, true, why)) return false;
    if (!cells->is_open) return true;
    record_scanner ahead = *self;
    span line;
    for (int i = 1; i < MAX_ROW_LINES && scanner_next_line(&ahead, &line); i++) {
        span joined = span_between(row->text.data, span_end(line));
        if (joined.size > MAX_QUOTED_ROW_BYTES) break;
        if (!table_split(layout, cells, line, false, why)) return false;
        if (cells_count(cells) >= layout->columns.count &&
            reads_as_smiles(cells_text(cells, layout->smiles)))
            break;
        if (!span_contains(line, "\"")) continue;
        if (!table_split(layout, cells, joined, true, why)) return false;
        if (cells->is_open) continue;
        row->text = joined;
        *self = ahead;
        warn_of_row(self, WARNING_LONG_ROWS, row);
        return true;
    }
    row->kind = RECORD_UNQUOTED_ROW;
    warn_of_row(self, WARNING_STRAY_QUOTES, row);
    return true;
}

static bool cut_table(record_scanner *self, record *next, failure *why) {
    bool is_smi = ((table_state *)self->state)->layout.delimiter == DELIMITER_BLANKS;
    for (span line; scanner_next_line(self, &line);) {
        if (is_empty_row(line) || (is_smi && span_starts_with(span_trim(line), "#"))) continue;
        *next = (record){.text = line, .line = self->newlines};
        return is_smi || line.size > MAX_QUOTED_ROW_BYTES || !span_contains(line, "\"") ||
               extend_row(self, next, why);
    }
    return true;
}

static bool read_cells(reader *self, const table_layout *layout, const cell_list *cells,
                       failure *why) {
    const char *smiles = cells_text(cells, layout->smiles);
    if (cells->is_open || (layout->header_line && cells_filled(cells) > layout->columns.count))
        return failure_set(why, FAILURE_INVALID, "invalid_row",
                           "The row has more cells than the header, or an open quote. Put quotes "
                           "round any cell that holds the delimiter.");
    if (!reader_add_molecule(self, NOTATION_SMILES, (span){smiles, strlen(smiles)}, why))
        return false;
    char mark = decimal_mark_beside(layout->delimiter), number[NUMBER_TEXT_SIZE];
    size_t count = layout->header_line ? layout->columns.count : cells_count(cells);
    for (size_t i = 0; i < count; i++) {
        field_roles roles =
            (i == layout->id ? FIELD_ID : 0) | (i == layout->class ? FIELD_CLASS : 0);
        if (i == layout->smiles && !roles) continue;
        *number_format_integer(number, (int64_t)i + 1) = '\0';
        const char *name = layout->header_line ? names_text(&layout->columns, i) : number;
        const char *text = cells_text(cells, i);
        if (!fields_take_text(self, name, text, roles, mark, why) ||
            (i == layout->id && layout->id_is_name && self->id.size &&
             !fields_take_text(self, name, text, FIELD_METADATA, mark, why)))
            return false;
    }
    return true;
}

static bool read_table(reader *self, const void *state, record *source, failure *why) {
    const table_layout *layout = &((const table_state *)state)->layout;
    if (!builder_claim(&self->builder, CELL_BYTES_A_BYTE * source->text.size))
        return builder_check(&self->builder, why);
    cell_list cells = {0};
    bool ok = check_text(source->text, why) &&
              table_split(layout, &cells, source->text, source->kind != RECORD_UNQUOTED_ROW, why) &&
              read_cells(self, layout, &cells, why);
    cells_free(&cells);
    return ok;
}

#define TABLE_FORMAT                                                                               \
    .state_size = sizeof(table_state), .open = open_table, .close = close_table, .cut = cut_table, \
    .read = read_table, .has_loose_ids = true

const upload_format FORMAT_CSV = {"csv", recognize_csv, TABLE_FORMAT};
const upload_format FORMAT_SMI = {"smi", recognize_smi, TABLE_FORMAT};
