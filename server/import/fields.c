#include "server/import/fields.h"

#include <math.h>
#include <strings.h>

field_roles field_roles_by_name(const import_options *options, const char *name) {
    bool is_id = !strcasecmp(name, options->id_column ? options->id_column : "id");
    bool is_class = !strcasecmp(name, options->class_column ? options->class_column : "class");
    return (is_id ? FIELD_ID : 0) | (is_class ? FIELD_CLASS : 0);
}

static void note_field(reader *self, const char *name, field_roles roles) {
    if (!self->options->id_column && !self->options->class_column) return;
    warnings_add(&self->warnings, SEEN_FIELDS, 1, name);
    warnings_add(&self->warnings, SEEN_ID_COLUMN, roles & FIELD_ID, NULL);
    warnings_add(&self->warnings, SEEN_CLASS_COLUMN, roles & FIELD_CLASS, NULL);
}

bool fields_take_value(reader *self, const char *name, const json_t *value, field_roles roles,
                       failure *why) {
    note_field(self, name, roles);
    if (json_is_boolean(value) && roles & FIELD_CLASS && !self->class.size) {
        buffer_format(&self->class, "%s%c", json_is_true(value) ? "true" : "false", '\0');
        return true;
    }
    bool is_name = json_is_number(value) || json_string_length(value);
    bool is_id = is_name && roles & FIELD_ID && !self->id.size;
    bool is_class = is_name && roles & FIELD_CLASS && !self->class.size;
    if (!is_id && !is_class) reader_add_meta(self, name, value);
    return (!is_id || reader_set_id(self, value, why)) &&
           (!is_class || reader_set_class(self, value, why));
}

bool cell_is_missing(reader *self, const char *name, const char *text) {
    if (!is_one_of(text, WORDS("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null")))
        return !*text;
    warnings_add(&self->warnings, WARNING_MISSING_VALUES, 1, name);
    return true;
}

static size_t digits_at(const char *text) { return strspn(text, "0123456789"); }

/* What people put between thousands, or NULL. */
static const char *separator_at(const char *text) {
    for (const char *const *each = WORDS(",", ".", "'", " ", "’", "\u00a0", "\u202f"); *each;
         each++)
        if (!strncmp(text, *each, strlen(*each))) return *each;
    return NULL;
}

/* Passes over the groups of three digits that follow the first digits of a number. */
static const char *skip_groups(const char *at, const char *separator) {
    size_t size = strlen(separator);
    while (!strncmp(at, separator, size) && digits_at(at + size) == 3) at += size + 3;
    return at;
}

static bool is_exponent(const char *at, bool needs_sign) {
    if (*at != 'e' && *at != 'E') return false;
    bool has_sign = at[1] == '+' || at[1] == '-';
    at += 1 + has_sign;
    return (has_sign || !needs_sign) && digits_at(at) && !at[digits_at(at)];
}

typedef struct {
    enum { CELL_TEXT, CELL_INTEGER, CELL_REAL } type;
    const char *mark; /* a real's decimal mark, if it has one */
    bool doubtful;    /* in another country, it would be another number */
} cell_form;

/* Leading zeros, long runs of digits and the likes of 1E10 are codes, and stay text. */
static cell_form form_of(const char *text, char decimal_mark) {
    const char *start = text + (*text == '-' || *text == '+');
    size_t digits = digits_at(start);
    const char *after = start + digits, *separator = separator_at(after);
    if (digits > 1 && *start == '0') return (cell_form){CELL_TEXT};
    if (!*after) return (cell_form){digits && digits <= 15 ? CELL_INTEGER : CELL_TEXT};
    if (!separator)
        return (cell_form){digits == 1 && is_exponent(after, true) ? CELL_REAL : CELL_TEXT};

    bool may_be_grouped = digits && digits <= 3 && *start != '0';
    const char *grouped = may_be_grouped ? skip_groups(after, separator) : after;
    bool has_groups = grouped > after;
    if (has_groups && (*grouped == '.' || *grouped == ',') && *grouped != *separator &&
        digits_at(grouped + 1) && !grouped[1 + digits_at(grouped + 1)])
        return (cell_form){CELL_REAL, grouped};

    const char *end = after + 1 + digits_at(after + 1);
    bool is_fraction = end > after + 1 && (!*end || is_exponent(end, false));
    if (is_fraction && (*after == '.' || *after == decimal_mark))
        return (cell_form){CELL_REAL, after, has_groups && !*grouped && *after != decimal_mark};
    return (cell_form){CELL_TEXT,
                       .doubtful = (has_groups && !*grouped) || (is_fraction && *after == ',')};
}

/* The number without its separators, and with a point for its decimal mark. */
static double real_of(const char *text, const char *mark, buffer *scratch) {
    scratch->size = 0;
    for (const char *at = text; *at; at++)
        if (at == mark || strchr("0123456789+-eE", *at))
            buffer_append(scratch, at == mark ? "." : at, 1);
    return strtod(terminated(scratch), NULL);
}

json_t *cell_value(reader *self, const char *name, const char *text, char decimal_mark) {
    cell_form form = form_of(text, decimal_mark);
    warnings_add(&self->warnings, WARNING_DOUBTFUL_NUMBERS, form.doubtful, name);
    if (form.type == CELL_INTEGER) return json_integer(strtoll(text, NULL, 10));
    double real = form.type == CELL_REAL ? real_of(text, form.mark, &self->numbers) : NAN;
    return isfinite(real) ? json_real(real) : json_string_nocheck(text);
}

bool fields_take_text(reader *self, const char *name, const char *text, field_roles roles,
                      char decimal_mark, failure *why) {
    if (cell_is_missing(self, name, text)) {
        note_field(self, name, roles);
        return true;
    }
    json_t *value =
        roles & FIELD_ID ? json_string_nocheck(text) : cell_value(self, name, text, decimal_mark);
    bool taken = value ? fields_take_value(self, name, value, roles, why) : failure_no_memory(why);
    json_decref(value);
    return taken;
}

bool failure_no_field(failure *why, const char *option, const char *wanted, const names *present) {
    return failure_set(why, FAILURE_INVALID, "column_needed",
                       "?%s=%.*s names no column or field of the file, which has %s.", option,
                       SHORTENED(wanted, 60), present->count ? list_names(present).text : "none");
}

bool fields_check_found(const import_options *options, const warning_set *seen, failure *why) {
    const names *present = &seen->subjects[SEEN_FIELDS];
    if (options->id_column && !seen->counts[SEEN_ID_COLUMN])
        return failure_no_field(why, "id_column", options->id_column, present);
    return !options->class_column || seen->counts[SEEN_CLASS_COLUMN] ||
           failure_no_field(why, "class_column", options->class_column, present);
}
