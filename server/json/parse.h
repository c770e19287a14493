/* Text to a jansson tree.
 *
 * Repeated keys, Python's NaN and deep nesting each get a failure that names them, with its line
 * counted from the start of `text`. A tree takes some twenty times its text, so its memory is
 * claimed from `context` as it grows, and parsing stops cleanly when there is no more or the work
 * is cancelled. */
#pragma once

#include <jansson.h>

#include "core/base/buffer.h"
#include "core/base/claim.h"

/* Parses one JSON value, after any byte order mark. `claimed` receives the memory to give back to
 * `context` once the tree is freed, which is 0 for a small tree and after a failure. */
json_t *parse_json(span text, work_context *context, size_t *claimed, failure *why);

/* Holds one short-lived tree after another, at a fraction of malloc's cost. Starts as
 * {.claim = {context}}, and belongs to one thread. */
typedef struct {
    growing_claim claim;
    buffer blocks; /* void * */
    char *next, *end;
} tree_arena;

/* The tree lives until the arena's next use. Nothing may change it or keep a reference into it. */
const json_t *parse_json_in(tree_arena *arena, span text, failure *why);
void tree_arena_free(tree_arena *arena);

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static inline bool span_starts_with(span text, const char *prefix) {
    return text.size >= strlen(prefix) && !memcmp(text.data, prefix, strlen(prefix));
}
