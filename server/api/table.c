#include "server/api/table.h"

#include "core/base/claim.h"
#include "core/base/names.h"
#include "core/base/text.h"

/* Graphs that each have keys of their own would otherwise make a table of quadratic size. */
enum { MOST_COLUMNS = 1000, MOST_CHOSEN_FIELDS = 64 };

/* A text is held once as it is, and once as a cell, where it may be twice as long. */
enum { COPIES_OF_TEXT = 3 };

struct table {
    names leading;
    char *chosen_names; /* `chosen` points into it */
    graph_field chosen[MOST_CHOSEN_FIELDS];
    size_t chosen_count;

    /* After those may come a column for each key of `meta`. `cells` holds one row of them. */
    bool has_every_key;
    names keys;
    field_value cells[MOST_COLUMNS];

    buffer scratch;
    growing_claim key_claim, row_claim;
};

void csv_append_text(buffer *out, const char *text) {
    char first = text[strspn(text, " ")];
    bool formula = first && strchr("=+-@\t\r\n", first) && !text_as_number(text, &(double){0});
    if (!formula && !strpbrk(text, ",;\"\t\r\n")) {
        buffer_append_text(out, text);
        return;
    }
    buffer_append_text(out, formula ? "\"'" : "\"");
    for (const char *at = text; *at; at++)
        buffer_append(out, *at == '"' ? "\"\"" : at, 1 + (*at == '"'));
    buffer_append_text(out, "\"");
}

bool table_is_preferred(const http_request *request) {
    return http_preference(request, CSV_CONTENT_TYPE) >
           http_preference(request, "application/json");
}

/* The table points into `name`. */
static bool choose_field(table *self, const char *name, failure *why) {
    if (self->chosen_count == MOST_CHOSEN_FIELDS)
        return failure_set(why, FAILURE_LIMIT, "column_limit", "Choose at most %d fields.",
                           MOST_CHOSEN_FIELDS);
    if (!field_named(name, &self->chosen[self->chosen_count++]))
        return failure_set(why, FAILURE_INVALID, "unknown_field",
                           "There is no field \"%.*s\". Use \"class\", \"vertices\", \"edges\" "
                           "or \"meta.PATH\".",
                           SHORTENED(name, 100));
    /* It is a column in any case. */
    self->chosen_count -= names_find(&self->leading, name) != NAMES_ABSENT;
    return true;
}

static bool choose_fields(table *self, const char *fields, failure *why) {
    if (!(self->chosen_names = strdup(fields))) return failure_no_memory(why);
    for (char *rest = self->chosen_names, *name; (name = strsep(&rest, ","));)
        if (!choose_field(self, name, why)) return false;
    return true;
}

table *table_new(const char *const *leading, const char *fields, work_context *context,
                 failure *why) {
    table *self = calloc(1, sizeof *self);
    if (!self) return failure_no_memory(why), NULL;
    self->key_claim.context = self->row_claim.context = context;
    for (; *leading; leading++) names_add(&self->leading, *leading);
    if ((!self->leading.failed || failure_no_memory(why)) &&
        choose_fields(self, fields ? fields : "class", why)) {
        self->has_every_key = !fields;
        return self;
    }
    table_free(self);
    return NULL;
}

/* In place of the default ones. */
static bool choose_listed_fields(table *self, const json_t *fields, failure *why) {
    if (!json_is_array(fields)) return read_mismatch(fields, "a list of fields", why), false;
    self->chosen_count = 0;
    self->has_every_key = false;
    for (size_t i = 0; i < json_array_size(fields); i++) {
        const json_t *field = json_array_get(fields, i);
        if (!json_is_string(field))
            read_mismatch(field, "a field's name", why);
        else if (choose_field(self, json_string_value(field), why))
            continue;
        return failure_under_index(why, i);
    }
    return true;
}

bool table_read(const http_request *request, const json_t *body, const char *const *leading,
                table **result, work_context *context, failure *why) {
    unsigned as_table = table_is_preferred(request);
    const json_t *fields = read_member(body, "fields");
    if (!read_choice(body, "format", WORDS("json", "csv"), &as_table, why)) return false;
    if (!as_table)
        return !fields || read_conflict(why, "fields",
                                        "\"fields\" chooses the columns of a table. Add "
                                        "\"format\": \"csv\".");
    if (!(*result = table_new(leading, NULL, context, why))) return false;
    return !fields || choose_listed_fields(*result, fields, why) ||
           failure_under_key(why, "fields");
}

void table_free(table *self) {
    if (!self) return;
    names_free(&self->leading);
    names_free(&self->keys);
    free(self->chosen_names);
    buffer_free(&self->scratch);
    claim_release(&self->key_claim);
    claim_release(&self->row_claim);
    free(self);
}

bool table_add_columns(table *self, const graph *subject, failure *why) {
    metadata_field entry;
    for (span rest = graph_metadata(subject);
         self->has_every_key && metadata_next(&rest, &entry);) {
        if (names_find(&self->keys, entry.key) != NAMES_ABSENT) continue;
        if (self->keys.count == MOST_COLUMNS)
            return failure_set(why, FAILURE_LIMIT, "column_limit",
                               "These graphs have over %d keys in \"meta\". Choose the table's "
                               "columns with \"fields\".",
                               MOST_COLUMNS);
        if (!claim_grow(&self->key_claim, COPIES_OF_TEXT * strlen(entry.key), why)) return false;
        if (names_add(&self->keys, entry.key) == NAMES_ABSENT) return failure_no_memory(why);
    }
    return true;
}

/* A column of `meta` goes without its "meta." unless it could then be taken for another column. */
static void write_metadata_name(const table *self, const char *prefix, const char *path,
                                buffer *out) {
    buffer name = {0};
    bool ambiguous = !*path || field_named(path, &(graph_field){0}) ||
                     names_find(&self->leading, path) != NAMES_ABSENT;
    buffer_format(&name, "%s%s%s%c", prefix, ambiguous ? "meta." : "", path, '\0');
    buffer_append_text(out, ",");
    if (!name.failed) csv_append_text(out, name.data);
    out->failed |= name.failed;
    buffer_free(&name);
}

static void write_field_names(const table *self, const char *prefix, buffer *out) {
    for (const graph_field *each = self->chosen; each < self->chosen + self->chosen_count; each++)
        if (each->kind == FIELD_META)
            write_metadata_name(self, prefix, each->path, out);
        else
            buffer_format(out, ",%s%s", prefix, FIELD_NAMES[each->kind]);
    for (uint32_t i = 0; i < self->keys.count; i++)
        write_metadata_name(self, prefix, names_text(&self->keys, i), out);
}

static void write_header(const table *self, const char *const *prefixes, buffer *out) {
    for (uint32_t i = 0; i < self->leading.count; i++)
        buffer_format(out, "%s%s", i ? "," : "", names_text(&self->leading, i));
    for (; *prefixes; prefixes++) write_field_names(self, *prefixes, out);
    buffer_append_text(out, "\n");
}

void table_write_header(const table *self, buffer *out) { write_header(self, WORDS(""), out); }

void table_write_pair_header(const table *self, buffer *out) {
    write_header(self, WORDS("a.", "b."), out);
}

/* Null is an empty cell, as a missing value is. A list or an object is its JSON. */
static bool write_cell(table *self, const field_value *value, size_t row_start, buffer *out,
                       failure *why) {
    buffer_append_text(out, ",");
    if (value->type == VALUE_NULL) return true;
    if (!value->text.size && value->type == VALUE_NUMBER) append_number(out, value->number);
    size_t row_size = out->size - row_start + value->text.size;
    if (!claim_cover(&self->row_claim, COPIES_OF_TEXT * row_size, why)) return false;
    self->scratch.size = 0;
    value_append_text(value, &self->scratch);
    buffer_append(&self->scratch, "", 1);
    if (self->scratch.failed) return failure_no_memory(why);
    csv_append_text(out, self->scratch.data);
    return true;
}

static bool write_cells(table *self, const graph *subject, size_t start, buffer *out,
                        failure *why) {
    for (size_t i = 0; i < self->chosen_count; i++) {
        field_value value = {VALUE_NULL};
        field_find(&self->chosen[i], subject, &value);
        if (!write_cell(self, &value, start, out, why)) return false;
    }
    metadata_field entry;
    for (uint32_t i = 0; i < self->keys.count; i++) self->cells[i].type = VALUE_NULL;
    for (span rest = graph_metadata(subject); self->has_every_key && metadata_next(&rest, &entry);)
        self->cells[names_find(&self->keys, entry.key)] = metadata_value(&entry);
    for (uint32_t i = 0; i < self->keys.count; i++)
        if (!write_cell(self, &self->cells[i], start, out, why)) return false;
    return true;
}

static bool end_row(table *self, const graph *const *subjects, size_t count, buffer *out,
                    failure *why) {
    size_t start = out->size;
    for (size_t i = 0; i < count; i++)
        if (!write_cells(self, subjects[i], start, out, why)) return false;
    buffer_append_text(out, "\n");
    return true;
}

bool table_end_row(table *self, const graph *subject, buffer *out, failure *why) {
    return end_row(self, &subject, 1, out, why);
}

bool table_end_pair_row(table *self, const graph *a, const graph *b, buffer *out, failure *why) {
    return end_row(self, (const graph *[]){a, b}, 2, out, why);
}
