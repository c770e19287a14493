#include "server/json/parameter.h"

#include <math.h>

#include "server/json/read.h"

/* The choices "false" and "true" are JSON's booleans, so that a switch can gain a third position.
 */
static bool is_boolean(const char *choice) {
    return !strcmp(choice, "false") || !strcmp(choice, "true");
}

static bool find_choice(const json_t *given, const char *const *choices, int64_t *position) {
    const char *text = json_is_boolean(given) ? (json_is_true(given) ? "true" : "false")
                                              : json_string_value(given);
    for (*position = 0; text && choices[*position]; ++*position)
        if (!strcmp(text, choices[*position])) return is_boolean(text) == json_is_boolean(given);
    return false;
}

static void describe_expected(buffer *out, const parameter *declared) {
    buffer_format(out, "\"%s\" to be ", declared->name);
    if (declared->type == TYPE_BOOLEAN) buffer_append_text(out, "true or false");
    if (declared->type == TYPE_INTEGER || declared->type == TYPE_NUMBER) {
        buffer_format(out, "a %snumber from %g", declared->type == TYPE_INTEGER ? "whole " : "",
                      declared->minimum);
        if (isfinite(declared->maximum)) buffer_format(out, " to %g", declared->maximum);
        if (declared->decimals) buffer_format(out, " with up to %d decimals", declared->decimals);
    }
    for (const char *const *each = declared->choices; each && *each; each++) {
        const char *quote = is_boolean(*each) ? "" : "\"";
        const char *before = each == declared->choices ? "" : each[1] ? ", " : " or ";
        buffer_format(out, "%s%s%s%s", before, quote, *each, quote);
    }
    buffer_append(out, "", 1);
}

bool read_parameter(const json_t *given, const parameter *declared, parameter_value *value,
                    failure *why) {
    double number = json_number_value(given);
    bool in_range = number >= declared->minimum && number <= declared->maximum, valid;
    if (declared->type == TYPE_BOOLEAN) {
        value->integer = json_is_true(given);
        valid = json_is_boolean(given);
    } else if (declared->type == TYPE_INTEGER) {
        valid = json_as_integer(given, &value->integer) && in_range;
    } else if (declared->type == TYPE_NUMBER) {
        value->number = number;
        double scale = pow(10, declared->decimals);
        valid = json_is_number(given) && in_range &&
                (!declared->decimals || rint(number * scale) / scale == number);
    } else {
        valid = find_choice(given, declared->choices, &value->integer);
    }
    if (valid) return true;
    buffer expected = {0};
    describe_expected(&expected, declared);
    if (expected.failed)
        failure_no_memory(why);
    else
        read_mismatch(given, expected.data, why);
    buffer_free(&expected);
    return false;
}

static void write_choice(json_writer *out, const char *choice) {
    if (is_boolean(choice))
        write_boolean(out, *choice == 't');
    else
        write_string(out, choice);
}

void write_parameter(json_writer *out, const parameter *declared, const parameter_value *value) {
    if (declared->type == TYPE_BOOLEAN)
        write_boolean(out, value->integer);
    else if (declared->type == TYPE_INTEGER)
        write_integer(out, value->integer);
    else if (declared->type == TYPE_NUMBER)
        write_number(out, value->number);
    else
        write_choice(out, declared->choices[value->integer]);
}

void write_parameter_range(json_writer *out, const parameter *declared, const char *choices_key) {
    if (declared->type == TYPE_INTEGER || declared->type == TYPE_NUMBER) {
        write_number_member(out, "minimum", declared->minimum);
        if (isfinite(declared->maximum)) write_number_member(out, "maximum", declared->maximum);
    } else if (declared->type == TYPE_CHOICE) {
        write_begin_list_member(out, choices_key);
        for (const char *const *each = declared->choices; *each; each++) write_choice(out, *each);
        write_end_list(out);
    }
}

bool json_is_auto(const json_t *given) {
    return json_is_string(given) && !strcmp(json_string_value(given), "auto");
}
