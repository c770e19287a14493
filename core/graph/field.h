/* What is known of a graph as a whole, by name: "id", "class", "vertices", "edges", or "meta." and
 * a path such as "y.0". Nothing here allocates: values are read where they lie in the graph.
 *
 * A path's steps are between dots. In an object it follows the longest key that it starts with, so
 * a key may itself hold dots. In a list, a step that is a whole number is a position, and any other
 * step is tried on each member. */
#pragma once

#include "core/base/buffer.h"
#include "core/graph/graph.h"

/* Each step reads its value once more, so this bounds a lookup's time. */
enum { MOST_PATH_STEPS = 32 };

typedef struct {
    enum { FIELD_ID, FIELD_CLASS, FIELD_VERTICES, FIELD_EDGES, FIELD_META } kind;
    const char *path; /* for FIELD_META */
} graph_field;

/* By kind. */
extern const char *const FIELD_NAMES[FIELD_META];

/* False if there is no such name, or its path has too many steps. The field points into `name`. */
bool field_named(const char *name, graph_field *self);

typedef enum {
    VALUE_TEXT,
    VALUE_NUMBER,
    VALUE_BOOLEAN,
    VALUE_NULL,
    VALUE_LIST,
    VALUE_OBJECT
} value_type;

typedef struct {
    value_type type;
    bool escaped; /* a text from inside a list or an object, which still has JSON's escapes */
    span text;    /* a text without its quotes, or else JSON; empty for "vertices" and "edges" */
    double number;
} field_value;

/* The first value that the field has in this graph. False if it has none. */
bool field_find(const graph_field *self, const graph *subject, field_value *value);

/* Each of these is true as soon as `test` is true of one value. */
typedef bool value_test(void *closure, const field_value *value);

/* The values that the field has: several, if its path goes through a list. */
bool field_any(const graph_field *self, const graph *subject, value_test *test, void *closure);

/* A list's members, with the members of any list among them in its place. */
bool value_any_member(const field_value *list, value_test *test, void *closure);

/* The id, the class, and whatever in `meta` is neither a list nor an object, at any depth. */
bool graph_any_value(const graph *subject, value_test *test, void *closure);

field_value metadata_value(const metadata_field *entry);

/* Takes the next byte of a value's text off `rest`, which starts as that text and is not empty. */
uint8_t value_next_byte(const field_value *self, span *rest);

/* Appends the text, unescaped and with no NUL after it. */
void value_append_text(const field_value *self, buffer *out);

/* Whether `text` is a plain decimal number, as the class "-1.5" is. */
bool text_as_number(const char *text, double *number);
