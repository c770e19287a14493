#include "server/json/read.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "server/json/write.h"

json_t *read_member(const json_t *object, const char *key) {
    json_t *member = json_object_get(object, key);
    return json_is_null(member) ? NULL : member;
}

bool read_mismatch(const json_t *value, const char *expected, failure *why) {
    enum { QUOTED_BYTES = 100 };
    json_writer quoted = {0};
    const char *text = json_string_value(value);
    if (json_is_array(value))
        buffer_format(&quoted.text, "a list of %zu", json_array_size(value));
    else if (json_is_object(value))
        buffer_append_text(&quoted.text, "an object");
    else if (text)
        write_format(&quoted, "%.*s", SHORTENED(text, QUOTED_BYTES));
    else
        write_json(&quoted, value ? value : json_null());
    buffer_append(&quoted.text, "", 1);
    const char *found = quoted.text.failed ? "" : quoted.text.data;
    failure_record(why, FAILURE_INVALID, "invalid_value", "Expected %s, but found %.*s.", expected,
                   SHORTENED(found, QUOTED_BYTES));
    buffer_free(&quoted.text);
    return false;
}

static bool find_word(const char *const *words, const char *word, unsigned *position) {
    for (unsigned i = 0; word && words[i]; i++) {
        if (strcmp(words[i], word) != 0) continue;
        *position = i;
        return true;
    }
    return false;
}

typedef struct {
    char text[400];
} phrase;

/* "a", "b" or "c" */
static phrase either_of(const char *const *words) {
    phrase list = {""};
    for (size_t i = 0, length = 0; words[i] && length < sizeof list.text; i++)
        length += snprintf(list.text + length, sizeof list.text - length, "%s\"%s\"",
                           i == 0         ? ""
                           : words[i + 1] ? ", "
                                          : " or ",
                           words[i]);
    return list;
}

bool read_known_keys(const json_t *object, const char *const *known, failure *why) {
    if (!json_is_object(object)) return read_mismatch(object, "an object", why);
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)object, key, member) {
        unsigned position;
        if (find_word(known, key, &position)) continue;
        failure_record(why, FAILURE_INVALID, "unknown_key",
                       "The key \"%.*s\" is not taken here. Use %s.", SHORTENED(key, 100),
                       either_of(known).text);
        return failure_under_key(why, key);
    }
    return true;
}

bool read_required(const json_t *object, const char *key, json_t **member, failure *why) {
    if ((*member = read_member(object, key))) return true;
    failure_record(why, FAILURE_INVALID, "missing_key", "The key \"%s\" is required.", key);
    return failure_under_key(why, key);
}

bool json_as_integer(const json_t *value, int64_t *result) {
    double real = json_real_value(value);
    if (json_is_integer(value))
        *result = json_integer_value(value);
    else if (json_is_real(value) && real == floor(real) && fabs(real) < 0x1p63)
        *result = (int64_t)real;
    else
        return false;
    return true;
}

static bool member_mismatch(const json_t *object, const char *key, const char *expected,
                            failure *why) {
    char phrased[sizeof(phrase) + 100];
    snprintf(phrased, sizeof phrased, "\"%s\" to be %s", key, expected);
    read_mismatch(json_object_get(object, key), phrased, why);
    return failure_under_key(why, key);
}

bool read_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                  int64_t *result, failure *why) {
    const json_t *member = read_member(object, key);
    int64_t found;
    if (!member) return true;
    if (json_as_integer(member, &found) && found >= least && found <= most) {
        *result = found;
        return true;
    }
    char expected[80];
    snprintf(expected, sizeof expected, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return member_mismatch(object, key, expected, why);
}

bool read_number(const json_t *object, const char *key, double *result, failure *why) {
    const json_t *member = read_member(object, key);
    if (member && !json_is_number(member)) return member_mismatch(object, key, "a number", why);
    if (member) *result = json_number_value(member);
    return true;
}

bool read_boolean(const json_t *object, const char *key, bool *result, failure *why) {
    const json_t *member = read_member(object, key);
    if (member && !json_is_boolean(member))
        return member_mismatch(object, key, "true or false", why);
    if (member) *result = json_is_true(member);
    return true;
}

bool read_choice(const json_t *object, const char *key, const char *const *choices,
                 unsigned *result, failure *why) {
    const json_t *member = read_member(object, key);
    return !member || find_word(choices, json_string_value(member), result) ||
           member_mismatch(object, key, either_of(choices).text, why);
}

const char *json_as_name(const json_t *value, char scratch[static NUMBER_TEXT_SIZE]) {
    int64_t whole;
    if (!json_is_number(value)) return json_string_value(value);
    if (json_as_integer(value, &whole))
        *number_format_integer(scratch, whole) = '\0';
    else
        *number_format(scratch, json_real_value(value)) = '\0';
    return scratch;
}
