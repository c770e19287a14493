/* Graphs as the rows of a CSV table (RFC 4180), which is safe to open in a spreadsheet.
 *
 * A row starts with cells that the caller writes, such as an id and a value. The table ends it with
 * the graph's fields: those that were asked for, or else its class and every key of `meta`. */
#pragma once

#include "core/graph/field.h"
#include "server/http/http.h"
#include "server/json/read.h"

#define CSV_CONTENT_TYPE "text/csv; charset=utf-8"

/* One cell. An apostrophe goes before any text that a spreadsheet would run as a formula. */
void csv_append_text(buffer *out, const char *text);

/* Whether Accept wants a table more than it wants JSON. */
bool table_is_preferred(const http_request *request);

typedef struct table table;

/* `leading` names the caller's cells: at least one, and then NULL. It is read during this call.
 * `fields` is NULL, or names as a filter has them, between commas. Memory stays claimed in
 * `context` until the table is freed. */
table *table_new(const char *const *leading, const char *fields, work_context *context,
                 failure *why);

/* The same from a body's "format" and "fields", a list. Leaves `result` alone if the reply is to be
 * JSON. The caller frees it either way, and before the body. */
bool table_read(const http_request *request, const json_t *body, const char *const *leading,
                table **result, work_context *context, failure *why);

/* Accepts NULL. */
void table_free(table *self);

/* Call for each graph that will have a row, before the header is written. */
bool table_add_columns(table *self, const graph *subject, failure *why);

void table_write_header(const table *self, buffer *out);

/* Claims room for the longest row. The caller checks `out->failed`. */
bool table_end_row(table *self, const graph *subject, buffer *out, failure *why);

/* The same two for rows about two graphs, whose columns' names start with "a." and "b.". */
void table_write_pair_header(const table *self, buffer *out);
bool table_end_pair_row(table *self, const graph *a, const graph *b, buffer *out, failure *why);
