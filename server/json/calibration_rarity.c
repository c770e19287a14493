/* Rarity weights as JSON:
 *
 *   {"id": "...", "other_weight": 64, "keys": "0c5e11a7...", "weights": "03..."}
 *
 * The strings list the same features in hexadecimal, with two digits a weight and 16 a key, or only
 * the first 8 if all keys are narrow. */
#include <inttypes.h>

#include "core/engines/histogram/rarity.h"
#include "server/json/calibration.h"
#include "server/json/read.h"

enum { WEIGHT_DIGITS = 2, NARROW_DIGITS = 8, KEY_DIGITS = 16, MOST_BRIEF_FEATURES = 16 };

static const char DIGITS[] = "0123456789abcdef";

static bool read_digits(const json_t *object, const char *key, span *digits, failure *why) {
    json_t *member;
    if (!read_required(object, key, &member, why)) return false;
    *digits = (span){json_string_value(member), json_string_length(member)};
    if (digits->data && strspn(digits->data, DIGITS) == digits->size) return true;
    read_mismatch(member, "a string of lower-case hexadecimal digits", why);
    return failure_under_key(why, key);
}

static uint64_t number_at(span digits, size_t position, size_t width) {
    uint64_t number = 0;
    for (size_t i = position * width; i < (position + 1) * width; i++)
        number = number << 4 | (uint64_t)(strchr(DIGITS, digits.data[i]) - DIGITS);
    return number;
}

static bool refuse(const char *key, const char *fault, failure *why) {
    failure_record(why, FAILURE_INVALID, "invalid_value",
                   "\"%s\" %s. Send the calibration as a reply gave it.", key, fault);
    return failure_under_key(why, key);
}

static bool read_features(span keys, span weights, buffer *listed, failure *why) {
    size_t count = weights.size / WEIGHT_DIGITS;
    size_t width = keys.size == count * NARROW_DIGITS ? NARROW_DIGITS : KEY_DIGITS;
    if (weights.size % WEIGHT_DIGITS || count > RARITY_MOST_LISTED)
        return refuse("weights", "must have two digits a feature, for at most 4096 features", why);
    if (keys.size != count * width)
        return refuse("keys", "must have 8 or 16 digits for each weight", why);
    for (uint64_t i = 0, previous = 0; i < count; i++) {
        weighted_feature feature = {number_at(keys, i, width) << 4 * (KEY_DIGITS - width),
                                    number_at(weights, i, WEIGHT_DIGITS)};
        if (feature.weight < 1 || feature.weight > RARITY_MOST_WEIGHT)
            return refuse("weights", "must each be from 1 to 64", why);
        if (feature.key < previous) return refuse("keys", "must be in ascending order", why);
        previous = feature.key;
        BUFFER_PUSH(listed, weighted_feature, feature);
    }
    return !listed->failed || failure_no_memory(why);
}

static const calibration *read_rarity(const json_t *value, uint32_t depth, failure *why) {
    (void)depth;
    json_t *given;
    int64_t other_weight = 1;
    span keys, weights;
    buffer listed = {0};
    const rarity *fitted = NULL;
    if (read_known_keys(value, WORDS("id", "other_weight", "keys", "weights"), why) &&
        read_required(value, "other_weight", &given, why) &&
        read_integer(value, "other_weight", 1, RARITY_MOST_WEIGHT, &other_weight, why) &&
        read_digits(value, "keys", &keys, why) && read_digits(value, "weights", &weights, why) &&
        read_features(keys, weights, &listed, why) &&
        !(fitted = rarity_new(BUFFER_ITEMS(&listed, weighted_feature),
                              BUFFER_COUNT(&listed, weighted_feature), other_weight)))
        failure_no_memory(why);
    buffer_free(&listed);
    return (const calibration *)fitted;
}

/* Writes the digits as a member, and empties them. */
static void write_digits(json_writer *out, const char *key, buffer *digits) {
    buffer_append(digits, "", 1);
    if (digits->failed)
        out->text.failed = true;
    else
        write_string_member(out, key, digits->data);
    buffer_free(digits);
}

static void write_rarity(json_writer *out, const calibration *header) {
    const rarity *fitted = (const rarity *)header;
    int width = NARROW_DIGITS;
    for (size_t i = 0; i < fitted->count; i++)
        if ((uint32_t)fitted->listed[i].key) width = KEY_DIGITS;
    buffer keys = {0}, weights = {0};
    for (size_t i = 0; i < fitted->count; i++) {
        buffer_format(&keys, "%0*" PRIx64, width,
                      fitted->listed[i].key >> 4 * (KEY_DIGITS - width));
        buffer_format(&weights, "%0*" PRIx64, WEIGHT_DIGITS, fitted->listed[i].weight);
    }
    write_integer_member(out, "other_weight", fitted->other_weight);
    write_digits(out, "keys", &keys);
    write_digits(out, "weights", &weights);
}

static bool is_long(const calibration *header) {
    return ((const rarity *)header)->count > MOST_BRIEF_FEATURES;
}

const calibration_form RARITY_FORM = {&RARITY_TYPE, read_rarity, write_rarity, is_long};
