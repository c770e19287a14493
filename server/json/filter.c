#include "server/json/filter.h"

#include "server/json/read.h"

enum { MOST_TESTS = 64, MOST_DEPTH = 8 };

/* The bounds are next to each other, so that one condition can gather them. */
static const struct test {
    const char *name;
    condition_kind kind;
    uint8_t accepted;
    bool negated, takes_list;
} TESTS[] = {
    {"eq", CONDITION_AMONG},
    {"ne", CONDITION_AMONG, .negated = true},
    {"in", CONDITION_AMONG, .takes_list = true},
    {"not_in", CONDITION_AMONG, .negated = true, .takes_list = true},
    {"lt", CONDITION_WITHIN, IS_LESS},
    {"lte", CONDITION_WITHIN, IS_LESS | IS_EQUAL},
    {"gt", CONDITION_WITHIN, IS_GREATER},
    {"gte", CONDITION_WITHIN, IS_GREATER | IS_EQUAL},
    {"contains", CONDITION_CONTAINS},
    {"exists", CONDITION_EXISTS},
};

static size_t condition_count(const parsed_filter *self) {
    return BUFFER_COUNT(&self->conditions, condition);
}

static condition *condition_at(const parsed_filter *self, size_t index) {
    return BUFFER_ITEMS(&self->conditions, condition) + index;
}

/* Valid until the next is added. */
static condition *add_condition(parsed_filter *self, condition added, failure *why) {
    condition *room = buffer_extend(&self->conditions, sizeof added);
    if (room) *room = added;
    if (!room) failure_no_memory(why);
    return room;
}

static bool count_test(parsed_filter *self, failure *why) {
    return ++self->test_count <= MOST_TESTS ||
           failure_set(why, FAILURE_LIMIT, "filter_limit",
                       "A filter holds at most %d tests. One \"in\" takes any number of values.",
                       MOST_TESTS);
}

/* The texts of numbers live behind the `room` operands. */
static bool add_operand(condition *test, size_t room, const json_t *value, failure *why) {
    if (!test->operands) test->operands = calloc(room, sizeof(field_value) + NUMBER_TEXT_SIZE);
    if (!test->operands) return failure_no_memory(why);
    char *scratch = (char *)(test->operands + room) + test->operand_count * NUMBER_TEXT_SIZE;
    const char *text = json_as_name(value, scratch);
    bool is_equality = test->kind == CONDITION_AMONG, is_meta = test->field.kind == FIELD_META;
    bool counts = test->field.kind == FIELD_VERTICES || test->field.kind == FIELD_EDGES;
    value_type type = VALUE_TEXT;
    if (json_is_number(value)) {
        /* 6 and "6" are one class, and one id. */
        if (counts || is_meta || !is_equality) type = VALUE_NUMBER;
    } else if (counts) {
        return read_mismatch(value, "a number", why);
    } else if (is_meta && is_equality && (json_is_boolean(value) || json_is_null(value))) {
        type = json_is_null(value) ? VALUE_NULL : VALUE_BOOLEAN;
        text = json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false";
    } else if (!text) {
        return read_mismatch(value,
                             json_is_array(value) ? "one value (for several, use {\"in\": [...]})"
                                                  : "a text or a number",
                             why);
    }
    test->operands[test->operand_count++] =
        (field_value){type, .text = {text, strlen(text)}, json_number_value(value)};
    return true;
}

static bool read_choices(condition *test, const json_t *list, failure *why) {
    if (!json_is_array(list)) return read_mismatch(list, "a list", why);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!add_operand(test, json_array_size(list), json_array_get(list, i), why))
            return failure_under_index(why, i);
    if (test->operand_count) condition_sort(test);
    return true;
}

static bool read_pattern(condition *test, const json_t *given, failure *why) {
    if (test->field.kind == FIELD_VERTICES || test->field.kind == FIELD_EDGES)
        return failure_set(why, FAILURE_INVALID, "invalid_value", "A count contains no text.");
    if (!json_string_length(given)) return read_mismatch(given, "some text to look for", why);
    if (json_string_length(given) > MOST_PATTERN_BYTES)
        return failure_set(why, FAILURE_LIMIT, "filter_limit",
                           "A text to look for has at most %d bytes.", MOST_PATTERN_BYTES);
    if (!(test->pattern = malloc(sizeof *test->pattern))) return failure_no_memory(why);
    text_pattern_init(test->pattern, json_string_value(given));
    return true;
}

static bool read_test(parsed_filter *self, condition subject, const struct test *kind,
                      const json_t *given, failure *why) {
    if (!count_test(self, why)) return false;
    subject.kind = kind->kind;
    subject.negated = kind->negated;
    /* A field's bounds are one condition, since one member of a list must be within them all. */
    condition *test = condition_count(self) ? condition_at(self, condition_count(self) - 1) : NULL;
    bool joins = test && test->name == subject.name && test->kind == CONDITION_WITHIN &&
                 kind->kind == CONDITION_WITHIN;
    if (!joins && !(test = add_condition(self, subject, why))) return false;
    switch (kind->kind) {
    case CONDITION_AMONG:
        return kind->takes_list ? read_choices(test, given, why) : add_operand(test, 1, given, why);
    case CONDITION_WITHIN:
        test->accepted[test->operand_count] = kind->accepted;
        return add_operand(test, MOST_BOUNDS, given, why);
    case CONDITION_CONTAINS:
        return read_pattern(test, given, why);
    default:
        test->negated = json_is_false(given);
        return json_is_boolean(given) || read_mismatch(given, "true or false", why);
    }
}

static bool read_field(parsed_filter *self, const char *key, const json_t *tests, failure *why) {
    condition subject = {.name = key};
    if (!field_named(key, &subject.field))
        return failure_set(why, FAILURE_INVALID, "unknown_key",
                           "A filter cannot test \"%.*s\". Use \"id\", \"class\", \"vertices\", "
                           "\"edges\", \"meta.PATH\" with at most %d steps, \"text\", \"and\", "
                           "\"or\" or \"not\".",
                           SHORTENED(key, 100), MOST_PATH_STEPS);
    if (!json_is_object(tests)) return read_test(self, subject, &TESTS[0], tests, why);

    const char *known[COUNT_OF(TESTS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) known[i] = TESTS[i].name;
    if (!read_known_keys(tests, known, why)) return false;
    for (const struct test *kind = TESTS; kind < TESTS + COUNT_OF(TESTS); kind++) {
        const json_t *given = json_object_get(tests, kind->name);
        if (given && !read_test(self, subject, kind, given, why))
            return failure_under_key(why, kind->name);
    }
    return true;
}

static bool read_object(parsed_filter *self, const json_t *object, unsigned depth, failure *why);

/* Ends the group that was added at `index`. An empty one is refused: it is most likely a list that
 * a program failed to fill, and would pass every graph or none. */
static bool end_group(parsed_filter *self, size_t index, const json_t *given, failure *why) {
    size_t inside = condition_at(self, index)->inside = condition_count(self) - index - 1;
    return inside || read_mismatch(given, "at least one condition", why);
}

static bool read_inner(parsed_filter *self, const json_t *object, bool negated, unsigned depth,
                       failure *why) {
    size_t index = condition_count(self);
    if (depth == MOST_DEPTH)
        return failure_set(why, FAILURE_LIMIT, "filter_limit",
                           "\"and\", \"or\" and \"not\" nest at most %d deep.", MOST_DEPTH);
    return add_condition(self, (condition){CONDITION_ALL, negated}, why) &&
           read_object(self, object, depth + 1, why) && end_group(self, index, object, why);
}

static bool read_group(parsed_filter *self, condition_kind kind, const json_t *list, unsigned depth,
                       failure *why) {
    size_t index = condition_count(self);
    if (!json_is_array(list)) return read_mismatch(list, "a list of filters", why);
    if (!add_condition(self, (condition){kind}, why)) return false;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_inner(self, json_array_get(list, i), false, depth, why))
            return failure_under_index(why, i);
    return end_group(self, index, list, why);
}

static bool read_entry(parsed_filter *self, const char *key, const json_t *value, unsigned depth,
                       failure *why) {
    if (!strcmp(key, "and")) return read_group(self, CONDITION_ALL, value, depth, why);
    if (!strcmp(key, "or")) return read_group(self, CONDITION_ANY, value, depth, why);
    if (!strcmp(key, "not")) return read_inner(self, value, true, depth, why);
    if (strcmp(key, "text") != 0) return read_field(self, key, value, why);
    condition *test = add_condition(self, (condition){CONDITION_MENTIONS}, why);
    return test && count_test(self, why) && read_pattern(test, value, why);
}

static bool read_object(parsed_filter *self, const json_t *object, unsigned depth, failure *why) {
    if (!json_is_object(object)) return read_mismatch(object, "an object of conditions", why);
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (!read_entry(self, key, value, depth, why)) return failure_under_key(why, key);
    }
    return true;
}

bool read_filter(const json_t *value, parsed_filter *self, failure *why) {
    *self = (parsed_filter){0};
    if (value && !read_object(self, value, 0, why)) return false;
    self->filter = (filter){BUFFER_ITEMS(&self->conditions, condition), condition_count(self)};
    char *text = self->filter.text;
    size_t size = value ? json_dumpb(value, text, FILTER_TEXT_SIZE, JSON_COMPACT) : 0;
    text[size < FILTER_TEXT_SIZE ? size : 0] = '\0';
    return true;
}

void parsed_filter_free(parsed_filter *self) {
    for (size_t i = 0; i < condition_count(self); i++) {
        free(condition_at(self, i)->operands);
        free(condition_at(self, i)->pattern);
    }
    buffer_free(&self->conditions);
    *self = (parsed_filter){0};
}
