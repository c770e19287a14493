/* Writes JSON into a buffer. Unlike jansson's own writer, this gives numbers in their shortest
 * form, and lets a large reply be written piece by piece: a stream may empty `text` at any point
 * and go on writing.
 *
 * The writer puts in the commas, and the caller ends what it begins. Running out of memory is
 * sticky, so check `text.failed` once, at the end. */
#pragma once

#include <jansson.h>

#include "core/base/buffer.h"

/* Starts as {0}, and is freed through its `text`. */
typedef struct {
    buffer text;
    bool needs_comma; /* a value has just ended, so a comma goes before the next key or value */
} json_writer;

void write_begin_object(json_writer *out);
void write_end_object(json_writer *out);
void write_begin_list(json_writer *out);
void write_end_list(json_writer *out);
void write_key(json_writer *out, const char *key);

/* NULL becomes null, and bytes that are not UTF-8 become U+FFFD. */
void write_string(json_writer *out, const char *text);

/* A string made as printf makes it, out of any bytes. */
void write_format(json_writer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Anything that is not finite becomes null. */
void write_number(json_writer *out, double value);
void write_numbers(json_writer *out, const double *values, size_t count);
void write_integer(json_writer *out, int64_t value);
void write_boolean(json_writer *out, bool value);
void write_null(json_writer *out);

/* A NULL value, which is how jansson reports running out of memory, marks the text as failed. */
void write_json(json_writer *out, const json_t *value);

/* Copies what another writer made: a value, or a run of items or members, which may be empty. */
void write_serialized(json_writer *out, span json);

/* A key and its value in one call. */
void write_string_member(json_writer *out, const char *key, const char *text);
void write_number_member(json_writer *out, const char *key, double value);
void write_integer_member(json_writer *out, const char *key, int64_t value);
void write_boolean_member(json_writer *out, const char *key, bool value);
void write_begin_object_member(json_writer *out, const char *key);
void write_begin_list_member(json_writer *out, const char *key);

/* Puts the item that follows on a line of its own. */
void write_line_break(json_writer *out);

/* Ends a document with a newline. Another may follow, as in JSON Lines. */
void write_end_document(json_writer *out);

/* Copies JSON, turning whatever is not ASCII into escapes, as a header needs. */
void append_as_ascii(buffer *out, span json);

/* The digits alone, for text that is not JSON. */
void append_number(buffer *out, double value);
void append_integer(buffer *out, int64_t value);
