/* An SD file, or one molfile. A record is a molfile, its data fields, and a line of "$$$$":
 *
 *   ethanol                the title, and two more lines of header
 *   ...
 *   M  END
 *   > <supplier>           a field's name
 *   North                  its value, up to a blank line */
#include "server/import/fields.h"
#include "server/import/lines.h"
#include "server/import/molecule.h"

static bool is_line(span line, const char *text) {
    return line.size && *line.data == *text && span_equals_ignoring_case(span_trim(line), text);
}

static bool recognize_sdf(span head, const import_options *options) {
    (void)options;
    span line;
    for (int i = 0; i < 100 && next_line(&head, &line); i++)
        if (is_counts_line(line) || is_line(line, "M  END")) return true;
    return false;
}

static bool cut_sdf(record_scanner *self, record *next, failure *why) {
    (void)why;
    const char *start = NULL;
    for (span line; scanner_next_line(self, &line);) {
        if (!start) {
            start = line.data;
            next->line = self->newlines;
        }
        if (is_line(line, "$$$$")) {
            if (next->text.size) break;
            start = NULL;
        } else if (next->text.size || span_trim(line).size) {
            next->text = span_between(start, span_end(line));
        }
    }
    return true;
}

/* The first of the three lines above the counts line. */
static span title_of(span molfile) {
    span above[3] = {{""}, {""}, {""}}, first = {""};
    size_t count = 0;
    for (span line; next_line(&molfile, &line); above[count++ % 3] = line) {
        if (is_counts_line(line)) return span_trim(above[count % 3]);
        if (!count) first = line;
    }
    return span_trim(first);
}

/* The name in "> <name>", or else all that follows the ">", such as DT12. */
static span field_name(span line) {
    span rest = {line.data + 1, line.size - 1};
    const char *open = memchr(rest.data, '<', rest.size),
               *close = memrchr(rest.data, '>', rest.size);
    return span_trim(open && close > open ? span_between(open + 1, close) : rest);
}

static bool starts_field(span line) {
    span rest = line;
    return span_equals_ignoring_case(next_word(&rest, " <"), ">") && span_contains(rest, "<") &&
           span_contains(rest, ">");
}

/* Takes a value off `rest`. Some writers leave out the blank line before the next field. */
static const char *next_value(span *rest, buffer *value) {
    value->size = 0;
    for (span after = *rest, line; next_line(&after, &line) && !starts_field(line);) {
        *rest = after;
        if (!(line = span_trim(line)).size) break;
        if (value->size) buffer_append_text(value, "\n");
        buffer_append(value, line.data, line.size);
    }
    return terminated(value);
}

static bool read_fields(reader *self, span title, span data, failure *why) {
    const import_options *options = self->options;
    buffer name = {0}, value = {0};
    field_roles title_roles =
        field_roles_by_name(options, "title") | (options->id_column ? 0 : FIELD_ID);
    bool ok = fields_take_text(self, "title", span_copy(title, &value), title_roles, '.', why);
    for (span line; ok && next_filled_line(&data, "", &line, &(uint64_t){0});) {
        if (is_line(line, "M  END")) {
            ok = failure_set(why, FAILURE_INVALID, "invalid_molecule",
                             "Several molecules follow here with no $$$$ line between them.");
        } else if (*line.data != '>') {
            warnings_add(&self->warnings, WARNING_UNUSED_TEXT, 1, span_copy(line, &value));
        } else {
            const char *key = span_copy(field_name(line), &name);
            field_roles roles = field_roles_by_name(options, key);
            if (self->id.size) roles &= ~FIELD_ID;
            ok = fields_take_text(self, key, next_value(&data, &value), roles, '.', why);
        }
    }
    ok = name.failed || value.failed ? failure_no_memory(why) : ok;
    buffer_free(&name);
    buffer_free(&value);
    return ok;
}

static bool read_sdf(reader *self, const void *state, record *source, failure *why) {
    (void)state;
    span data = source->text, line;
    while (next_line(&data, &line) && !is_line(line, "M  END")) continue;
    span molfile = span_between(source->text.data, data.data);
    if (!builder_claim(&self->builder, 3 * data.size)) return builder_check(&self->builder, why);
    return check_text(source->text, why) &&
           reader_add_molecule(self, NOTATION_MOLFILE, molfile, why) &&
           read_fields(self, title_of(molfile), data, why);
}

const upload_format FORMAT_SDF = {
    .name = "sdf",
    .recognize = recognize_sdf,
    .cut = cut_sdf,
    .read = read_sdf,
    .has_loose_ids = true,
};
