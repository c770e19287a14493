/* Finds the conditions of a filter that cannot mean what their writer meant, as after a typo. */
#include <stdio.h>

#include "core/base/text.h"
#include "server/json/filter.h"

/* So that they fit in a header. */
enum { MOST_WARNINGS = 3, MOST_NAME_BYTES = 60 };

typedef struct {
    char text[320]; /* empty if there is nothing to say */
} doubt;

static doubt describe(const condition *test, unsigned types) {
    static const char *const PLURALS[] = {"texts", "numbers", "booleans",
                                          "nulls", "lists",   "objects"};
    doubt said;
    char held[80] = "";
    for (size_t type = 0; type < COUNT_OF(PLURALS); type++)
        if (types & 1 << type)
            snprintf(strchr(held, '\0'), sizeof held - strlen(held), "%s%s", *held ? " and " : "",
                     PLURALS[type]);
    snprintf(said.text, sizeof said.text, "The filter tests \"%.*s\"%s%s.",
             SHORTENED(test->name, MOST_NAME_BYTES),
             types ? " for a type that it never has: it holds only " : ", which no graph has",
             held);
    return said;
}

static bool examine(const condition *test, const snapshot *graphs, doubt *found,
                    work_context *context, failure *why) {
    field_survey survey = {.comparable = true};
    if (test->name && graphs->graph_count && !condition_survey(test, graphs, &survey, context, why))
        return false;
    *found = survey.comparable ? (doubt){""} : describe(test, survey.types);
    return true;
}

bool write_filter_warnings(json_writer *out, const filter *self, const snapshot *graphs,
                           work_context *context, failure *why) {
    const char *warned[MOST_WARNINGS];
    for (size_t i = 0, count = 0; i < self->count && count < MOST_WARNINGS; i++) {
        const condition *test = &self->conditions[i];
        bool known = !test->name;
        for (size_t w = 0; !known && w < count; w++) known = !strcmp(warned[w], test->name);
        if (known) continue;
        doubt found;
        if (!examine(test, graphs, &found, context, why)) return false;
        if (!*found.text) continue;
        write_string(out, found.text);
        warned[count++] = test->name;
    }
    return !out->text.failed || failure_no_memory(why);
}

/* Whether an odd number of negations apply to it, so that a graph passes by lacking its value. */
static bool is_exclusion(const filter *self, size_t index) {
    bool negated = false;
    for (size_t i = 0; i <= index; i++)
        negated ^= self->conditions[i].negated && i + self->conditions[i].inside >= index;
    return negated;
}

bool check_filter_exclusions(const filter *self, const snapshot *graphs, work_context *context,
                             failure *why) {
    for (size_t i = 0; i < self->count; i++) {
        doubt found = {""};
        if (is_exclusion(self, i) && !examine(&self->conditions[i], graphs, &found, context, why))
            return false;
        if (*found.text)
            return failure_set(why, FAILURE_INVALID, "unknown_field",
                               "%s That test would spare no graph. Correct it, or leave it out.",
                               found.text);
    }
    return true;
}
