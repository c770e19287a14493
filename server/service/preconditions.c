#include "server/service/preconditions.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

etag etag_of(uint64_t bits) {
    etag tag;
    snprintf(tag.text, sizeof tag.text, "\"%016" PRIx64 "\"", bits);
    return tag;
}

static const char *skip(const char *at, const char *bytes) { return at + strspn(at, bytes); }

/* Whether the list has the tag. A weak tag in it counts only in the weak comparison. False if the
 * list is malformed. */
static bool search_list(const char *list, etag current, bool weak_comparison, bool *found) {
    const char *at = skip(list, " \t");
    *found = *at == '*' && *current.text;
    if (*at == '*') return !*skip(at + 1, " \t");
    while (*(at = skip(at, " \t,"))) {
        bool weak = !strncmp(at, "W/", 2);
        const char *open = weak ? at + 2 : at, *close = *open == '"' ? strchr(open + 1, '"') : NULL;
        if (!close) return false;
        if ((weak_comparison || !weak) && !strncmp(open, current.text, close + 1 - open))
            *found = true;
        at = skip(close + 1, " \t");
        if (*at && *at != ',') return false;
    }
    return true;
}

static bool failure_unmet(failure *why, const char *header, etag current) {
    const char *state = !*current.text         ? "does not exist"
                        : *current.text == '"' ? "has the ETag "
                                               : "exists, and has no ETag";
    return failure_set(why, FAILURE_PRECONDITION, "precondition_failed",
                       "%s does not hold, so nothing was done: the resource %s%s.", header, state,
                       *current.text == '"' ? current.text : "");
}

bool preconditions_check(const preconditions *self, etag current, bool *not_modified,
                         failure *why) {
    bool matches = true, excluded = false;
    if ((self->if_match && !search_list(self->if_match, current, false, &matches)) ||
        (self->if_none_match && !search_list(self->if_none_match, current, true, &excluded)))
        return failure_set(why, FAILURE_MALFORMED, "malformed_precondition",
                           "If-Match and If-None-Match take * or a list of ETags, each in its "
                           "double quotes.");
    if (!matches) return failure_unmet(why, "If-Match", current);
    if (not_modified) *not_modified = excluded;
    return !excluded || not_modified || failure_unmet(why, "If-None-Match", current);
}
