#include "server/json/filter.h"

#include "server/json/read.h"

enum { MOST_CONDITIONS = 64 };

static const struct test {
    const char *name;
    unsigned accepted;
    bool negated, takes_list;
} TESTS[] = {
    {"eq", IS_EQUAL},
    {"ne", IS_EQUAL, .negated = true},
    {"in", IS_EQUAL, .takes_list = true},
    {"not_in", IS_EQUAL, .negated = true, .takes_list = true},
    {"lt", IS_LESS},
    {"lte", IS_LESS | IS_EQUAL},
    {"gt", IS_GREATER},
    {"gte", IS_GREATER | IS_EQUAL},
};

static bool read_operand(const json_t *value, const condition *test, metadata_field *operand,
                         char scratch[static NUMBER_TEXT_SIZE], failure *why) {
    bool is_equality = test->accepted == IS_EQUAL;
    bool counts = test->field == FIELD_VERTICES || test->field == FIELD_EDGES;
    *operand =
        (metadata_field){.text = json_as_name(value, scratch), .number = json_number_value(value)};
    if (json_is_number(value)) {
        /* 6 and "6" are one class. */
        operand->type = test->field == FIELD_CLASS && is_equality ? METADATA_TEXT : METADATA_NUMBER;
    } else if (counts) {
        return read_mismatch(value, "a number", why);
    } else if (json_is_string(value)) {
        operand->type = METADATA_TEXT;
    } else if (test->field == FIELD_META && is_equality &&
               (json_is_boolean(value) || json_is_null(value))) {
        operand->type = METADATA_JSON;
        operand->text = json_is_null(value) ? "null" : json_is_true(value) ? "true" : "false";
    } else {
        return read_mismatch(value,
                             json_is_array(value) ? "one value (for several, use {\"in\": [...]})"
                                                  : "a text or a number",
                             why);
    }
    return true;
}

static bool add_condition(parsed_filter *self, condition test, const struct test *kind,
                          const json_t *given, failure *why) {
    if (kind->takes_list && !json_is_array(given)) return read_mismatch(given, "a list", why);
    if (BUFFER_COUNT(&self->conditions, condition) == MOST_CONDITIONS)
        return failure_set(why, FAILURE_LIMIT, "filter_limit",
                           "A filter holds at most %d conditions.", MOST_CONDITIONS);
    test.accepted = kind->accepted;
    test.negated = kind->negated;
    test.operand_count = kind->takes_list ? json_array_size(given) : 1;
    /* The texts of numbers live behind the operands. */
    if (buffer_reserve(&self->conditions, sizeof test))
        test.operands = calloc(test.operand_count + 1, sizeof(metadata_field) + NUMBER_TEXT_SIZE);
    if (!test.operands) return failure_no_memory(why);
    buffer_append(&self->conditions, &test, sizeof test);
    char *scratch = (char *)(test.operands + test.operand_count);
    for (size_t i = 0; i < test.operand_count; i++)
        if (!read_operand(kind->takes_list ? json_array_get(given, i) : given, &test,
                          &test.operands[i], scratch + i * NUMBER_TEXT_SIZE, why))
            return kind->takes_list && failure_under_index(why, i);
    filter_sort(&test);
    return true;
}

static bool read_field(parsed_filter *self, const char *key, const json_t *tests, failure *why) {
    condition test = {FIELD_META};
    if (!strcmp(key, "class"))
        test.field = FIELD_CLASS;
    else if (!strcmp(key, "vertices"))
        test.field = FIELD_VERTICES;
    else if (!strcmp(key, "edges"))
        test.field = FIELD_EDGES;
    else if (!strncmp(key, "meta.", strlen("meta.")))
        test.key = key + strlen("meta.");
    else
        return failure_set(
            why, FAILURE_INVALID, "unknown_key",
            "A filter cannot test \"%.100s\". Use \"class\", \"vertices\", \"edges\" "
            "or \"meta.KEY\".",
            key);
    if (!json_is_object(tests)) return add_condition(self, test, &TESTS[0], tests, why);

    const char *known[COUNT_OF(TESTS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(TESTS); i++) known[i] = TESTS[i].name;
    if (!read_known_keys(tests, known, why)) return false;
    for (const struct test *kind = TESTS; kind < TESTS + COUNT_OF(TESTS); kind++) {
        const json_t *given = json_object_get(tests, kind->name);
        if (given && !add_condition(self, test, kind, given, why))
            return failure_under_key(why, kind->name);
    }
    return true;
}

bool read_filter(const json_t *value, parsed_filter *self, failure *why) {
    *self = (parsed_filter){0};
    if (value && !json_is_object(value))
        return read_mismatch(value, "an object of conditions", why);
    const char *key;
    json_t *tests;
    json_object_foreach((json_t *)value, key, tests) {
        if (!read_field(self, key, tests, why)) return failure_under_key(why, key);
    }
    self->filter = (filter){BUFFER_ITEMS(&self->conditions, condition),
                            BUFFER_COUNT(&self->conditions, condition)};
    return true;
}

void parsed_filter_free(parsed_filter *self) {
    for (size_t i = 0; i < BUFFER_COUNT(&self->conditions, condition); i++)
        free(BUFFER_ITEMS(&self->conditions, condition)[i].operands);
    buffer_free(&self->conditions);
}
