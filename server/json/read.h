/* Takes typed values out of parsed JSON, with errors that quote the bad value and point at it.
 *
 * A member that is null counts as absent, and an absent member leaves the result as it was, so the
 * caller sets the default first. */
#pragma once

#include <jansson.h>

#include "core/base/common.h"
#include "core/base/failure.h"
#include "core/base/text.h"
#include "server/json/number.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* NULL when absent. */
json_t *read_member(const json_t *object, const char *key);

/* Fails with "Expected <expected>, but found <value>." Always false. */
bool read_mismatch(const json_t *value, const char *expected, failure *why);

/* Fails, pointing at `key`, because of what else was given. Takes a format. Always false. */
#define read_conflict(why, key, ...)                                                               \
    (failure_record(why, FAILURE_INVALID, "conflicting_keys", __VA_ARGS__),                        \
     failure_under_key(why, key))

/* The same where only one of `key` and the `others` may be given. */
static inline bool read_not_both(const char *key, const char *others, failure *why) {
    return read_conflict(why, key, "Give \"%s\" or %s, not both.", key, others);
}

/* Fails unless `object` is an object with no keys but the `known` ones. */
bool read_known_keys(const json_t *object, const char *const *known, failure *why);

/* Fails when the member is absent. */
bool read_required(const json_t *object, const char *key, json_t **member, failure *why);

/* Whether `value` is a whole number, be it written 3 or 3.0. */
bool json_as_integer(const json_t *value, int64_t *result);

bool read_integer(const json_t *object, const char *key, int64_t least, int64_t most,
                  int64_t *result, failure *why);
bool read_number(const json_t *object, const char *key, double *result, failure *why);
bool read_boolean(const json_t *object, const char *key, bool *result, failure *why);

/* The position of the member's text among `choices`. */
bool read_choice(const json_t *object, const char *key, const char *const *choices,
                 unsigned *result, failure *why);

/* A label, id or class as text, where 6, 6.0 and "6" are all "6". NULL if `value` is neither a
 * string nor a number. The text lives in `value` or in `scratch`. */
const char *json_as_name(const json_t *value, char scratch[static NUMBER_TEXT_SIZE]);
