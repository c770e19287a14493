/* How values of any kind become the text of a label. */
#pragma once

#include "core/graph/builder.h"
#include "server/json/read.h"

/* The text of a label or a vertex id: that of a string, a number or a boolean, or the parts of a
 * list between commas. It lives in `value` or in `scratch`. NULL for an object. */
const char *label_text(const json_t *value, buffer *scratch);

/* The label that several values make together. A NULL one is empty. */
const char *label_of_parts(const json_t *const *parts, size_t count, buffer *scratch, failure *why);

/* Labels each vertex with the number of its distinct neighbours, in either direction. */
bool label_by_degree(graph_builder *builder, failure *why);

/* Ends a text. One that ran out of memory reads as "" until reader_finish reports it. */
static inline const char *terminated(buffer *text) {
    buffer_append(text, "", 1);
    return text->failed ? "" : text->data;
}
