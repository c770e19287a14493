#include "server/import/table_layout.h"

#include <stdio.h>
#include <strings.h>

#include "server/chemistry/rdkit.h"
#include "server/import/fields.h"

static const char DELIMITERS[] = {',', ';', '\t', '|', DELIMITER_BLANKS};

enum { LINES_TO_FIND_A_HEADER_IN = 100, ROWS_TO_JUDGE_BY = 8 };

bool starts_with_smiles(span line) {
    char word[4096];
    span first = next_word(&line, " \t");
    if (first.size >= sizeof word) return false;
    *(char *)mempcpy(word, first.data, first.size) = '\0';
    return reads_as_smiles(word);
}

bool table_split(const table_layout *self, cell_list *cells, span row, bool quoted, failure *why) {
    if (self->delimiter != DELIMITER_BLANKS || self->header_line)
        return cells_split(cells, row, self->delimiter, quoted, MAX(self->columns.count, 2), why);
    row = span_trim(row);
    size_t word = next_word(&(span){row.data, row.size}, " \t").size;
    if (word < row.size && row.data[word] == '\t')
        return cells_split(cells, row, '\t', false, 0, why);
    const char *tab = memchr(row.data, '\t', row.size);
    span start = tab ? span_between(row.data, tab) : row;
    if (!cells_split(cells, start, DELIMITER_BLANKS, false, MAX(self->smiles + 1, 2), why))
        return false;
    for (span rest = span_between(span_end(start), span_end(row)); rest.size;)
        cells_add(cells, next_word(&rest, "\t"));
    return !(cells->texts.failed || cells->offsets.failed) || failure_no_memory(why);
}

/* The column that an option names by its number, or NO_COLUMN. */
static size_t column_by_number(const char *option) {
    if (!option || option[strspn(option, "0123456789")] || strlen(option) > 6) return NO_COLUMN;
    return strtoul(option, NULL, 10) - 1;
}

/* The cells that name the SMILES column: exactly, or else in any case, or else as part of a longer
 * name. Gives their count, and sets `column` to the first. */
static size_t find_smiles_columns(const cell_list *header, const char *option, size_t *column) {
    for (int leniency = !option; leniency < (option ? 2 : 3); leniency++) {
        size_t count = 0;
        for (size_t i = cells_count(header); i--;) {
            const char *name = cells_text(header, i), *wanted = option ? option : "smiles";
            bool matches = leniency == 2   ? strcasestr(name, wanted) != NULL
                           : leniency == 1 ? !strcasecmp(name, wanted)
                                           : !strcmp(name, wanted);
            if (matches) *column = i;
            count += matches;
        }
        if (count) return count;
    }
    return 0;
}

/* How well the first rows bear out a layout: by how many hold a SMILES, and then by whether the
 * very first does. A title above the header may speak of SMILES, but has no molecule below it. */
static bool score_rows(const table_layout *self, span rows, size_t width, cell_list *cells,
                       unsigned *score, failure *why) {
    span line;
    *score = 0;
    for (int row = 0; row < ROWS_TO_JUDGE_BY && next_line(&rows, &line);) {
        if (is_empty_row(line)) continue;
        if (!cells_split(cells, line, self->delimiter, true, MAX(width, 2), why)) return false;
        if (cells->is_open && !cells_split(cells, line, self->delimiter, false, 0, why))
            return false;
        if (reads_as_smiles(cells_text(cells, self->smiles))) *score += row ? 2 : 3;
        row++;
    }
    return true;
}

typedef struct {
    table_layout layout;
    span line;
    unsigned score;
    size_t width;
} header_candidate;

static bool find_header(header_candidate *best, span head, const char *option, cell_list *cells,
                        failure *why) {
    span line;
    for (uint64_t number = 1; number <= LINES_TO_FIND_A_HEADER_IN && next_line(&head, &line);
         number++) {
        if (span_starts_with(line, BYTE_ORDER_MARK)) line = (span){line.data + 3, line.size - 3};
        for (size_t i = 0; i < COUNT_OF(DELIMITERS); i++) {
            header_candidate each = {{DELIMITERS[i], number}, line};
            if (!cells_split(cells, line, DELIMITERS[i], true, SIZE_MAX, why)) return false;
            if (!find_smiles_columns(cells, option, &each.layout.smiles)) continue;
            each.width = cells_count(cells);
            if (!score_rows(&each.layout, head, each.width, cells, &each.score, why)) return false;
            bool is_wider = each.width > best->width && DELIMITERS[i] != DELIMITER_BLANKS;
            if (!best->width || each.score > best->score || (each.score == best->score && is_wider))
                *best = each;
        }
    }
    return true;
}

static bool name_columns(table_layout *self, const cell_list *header, failure *why) {
    buffer name = {0};
    for (size_t i = 0; i < cells_count(header) && !name.failed && !self->columns.failed; i++) {
        name.size = 0;
        buffer_format(&name, "%s%c", cells_text(header, i), '\0');
        while (!name.failed &&
               (!*name.data || names_find(&self->columns, name.data) != NAMES_ABSENT)) {
            name.size--;
            buffer_format(&name, "%s%zu%c", name.size ? " " : "", i + 1, '\0');
        }
        if (!name.failed) names_add(&self->columns, name.data);
    }
    /* A .smi file may have names after its molecules, though its header names only those. */
    if (self->delimiter == DELIMITER_BLANKS && self->columns.count == 1)
        names_add(&self->columns, "name");
    bool ok = !(name.failed || self->columns.failed) || failure_no_memory(why);
    buffer_free(&name);
    return ok;
}

/* Case matters only where it tells two names apart. */
static size_t find_column(const table_layout *self, const char *name) {
    if (!self->header_line) return column_by_number(name);
    if (names_find(&self->columns, name) != NAMES_ABSENT) return names_find(&self->columns, name);
    for (uint32_t i = 0; i < self->columns.count; i++)
        if (!strcasecmp(names_text(&self->columns, i), name)) return i;
    return NO_COLUMN;
}

static bool choose_columns(table_layout *self, const import_options *options, failure *why) {
    self->id = find_column(self, options->id_column ? options->id_column : "id");
    self->class = find_column(self, options->class_column ? options->class_column : "class");
    if (options->id_column && self->id == NO_COLUMN)
        return failure_no_field(why, "id_column", options->id_column, &self->columns);
    if (options->class_column && self->class == NO_COLUMN)
        return failure_no_field(why, "class_column", options->class_column, &self->columns);
    bool is_smi = self->delimiter == DELIMITER_BLANKS || self->columns.count == 2 ||
                  (options->format && !strcmp(options->format, "smi"));
    if (self->id == NO_COLUMN && is_smi) {
        self->id = self->header_line ? find_column(self, "name") : self->smiles ? NO_COLUMN : 1;
        self->id_is_name = self->header_line;
    }
    return true;
}

static bool take_header(table_layout *self, span line, const char *option, cell_list *cells,
                        failure *why) {
    if (!check_text(line, why)) {
        why->line = self->header_line;
        return false;
    }
    if (!cells_split(cells, line, self->delimiter, true, SIZE_MAX, why) ||
        !name_columns(self, cells, why))
        return false;
    return find_smiles_columns(cells, option, &self->smiles) == 1 ||
           failure_set(why, FAILURE_INVALID, "column_needed",
                       "Several columns could hold the SMILES. The header has %s. Name one with "
                       "?smiles_column=NAME, and rename it first if two share the name.",
                       list_names(&self->columns).text);
}

static bool find_delimiter(table_layout *self, span head, cell_list *cells, failure *why) {
    table_layout each = *self;
    unsigned best = 0, score;
    for (size_t i = 0; i < COUNT_OF(DELIMITERS); i++) {
        each.delimiter = DELIMITERS[i];
        if (!score_rows(&each, span_trim(head), self->smiles + 2, cells, &score, why)) return false;
        if (!i || score > best) self->delimiter = each.delimiter;
        best = MAX(best, score);
    }
    return true;
}

static bool find_layout(table_layout *self, span head, const import_options *options,
                        cell_list *cells, failure *why) {
    const char *option = options->smiles_column;
    *self = (table_layout){DELIMITER_BLANKS, .smiles = column_by_number(option)};
    if (self->smiles != NO_COLUMN) return find_delimiter(self, head, cells, why);

    header_candidate header = {0};
    if (!find_header(&header, head, option, cells, why)) return false;
    span first = {""};
    next_filled_line(&(span){head.data, head.size}, "#", &first, &(uint64_t){0});
    bool named_csv = options->format && !strcmp(options->format, "csv");
    bool has_no_header = !option && (starts_with_smiles(first) || (!named_csv && !header.width));
    if (header.score || (header.width && !has_no_header)) {
        *self = header.layout;
        return take_header(self, header.line, option, cells, why);
    }
    self->smiles = 0;
    return has_no_header ||
           failure_set(
               why, FAILURE_INVALID, "column_needed",
               "No column is named \"%.*s\". The file begins \"%.*s\". Give ?smiles_column= "
               "the column's name, or its number from 1 if there is no header.",
               SHORTENED(option ? option : "SMILES", 60), (int)MIN(first.size, 200), first.data);
}

bool table_layout_find(table_layout *self, span head, const import_options *options, failure *why) {
    cell_list cells = {0};
    bool ok = find_layout(self, head, options, &cells, why) && choose_columns(self, options, why);
    cells_free(&cells);
    return ok;
}
