/* Why a call failed, in words fit for the person who sent the request.
 *
 * A function that can fail returns false or NULL, fills the `failure` that it is given, and leaves
 * everything else as it was. Callers start from `failure why = {0}`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Failed jobs store these numbers, so a new kind goes at the end. */
typedef enum {
    FAILURE_NONE,
    FAILURE_MALFORMED, /* the input cannot be read */
    FAILURE_INVALID,   /* it reads, but is wrong */
    FAILURE_UNAUTHORIZED,
    FAILURE_FORBIDDEN,
    FAILURE_NOT_FOUND,
    FAILURE_NOT_ALLOWED,
    FAILURE_CONFLICT,
    FAILURE_LIMIT, /* past a stated limit: trying again will not help */
    FAILURE_BUSY,  /* trying again may */
    FAILURE_DISK_FULL,
    FAILURE_CANCELLED,
    FAILURE_INTERNAL,
    FAILURE_PRECONDITION, /* If-Match or If-None-Match does not hold */
} failure_kind;

typedef struct {
    failure_kind kind;
    const char *code;  /* a stable snake_case literal, for programs */
    char detail[640];  /* the cause and the remedy; may quote bytes that are not UTF-8 */
    char pointer[256]; /* a JSON pointer to the bad value, or empty */
    uint64_t line;     /* counted from 1; 0 when there is none */
} failure;

/* Fills `why` and clears its location. The arguments may quote `why->detail`. */
void failure_record(failure *why, failure_kind kind, const char *code, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Puts one step, a key or a position, in front of the pointer as the failure travels outwards. */
void failure_prepend_key(failure *why, const char *key);
void failure_prepend_index(failure *why, uint64_t index);

/* The same as expressions that are false, for `return failure_set(...)`. */
#define failure_set(...) (failure_record(__VA_ARGS__), false)

static inline bool failure_under_key(failure *why, const char *key) {
    failure_prepend_key(why, key);
    return false;
}

static inline bool failure_under_index(failure *why, uint64_t index) {
    failure_prepend_index(why, index);
    return false;
}

static inline bool failure_no_memory(failure *why) {
    return failure_set(why, FAILURE_BUSY, "out_of_memory",
                       "The server ran out of memory. Try again, or send a smaller request.");
}
