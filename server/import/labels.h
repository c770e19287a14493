/* Where labels come from, and how values of any kind become their text. */
#pragma once

#include "core/graph/builder.h"
#include "server/import/warnings.h"
#include "server/json/read.h"

typedef struct {
    enum { LABEL_DEFAULT, LABEL_NAMED, LABEL_NONE, LABEL_DEGREE } source;
    names attributes; /* for LABEL_NAMED */
} label_choice;

/* Reads the `text`, which may be NULL, of the option "node_label" or "edge_label". */
bool label_choose(label_choice *choice, const char *option, const char *text, buffer *scratch,
                  failure *why);

/* The text of a label or a vertex id: that of a string, a number or a boolean, or the parts of a
 * list between commas. It lives in `value` or in `scratch`. NULL for an object. */
const char *label_text(const json_t *value, buffer *scratch);

/* The label that several values make together. A NULL one is empty. */
const char *label_of_parts(const json_t *const *parts, size_t count, buffer *scratch, failure *why);

/* Labels each vertex with the number of its distinct neighbours. */
bool label_by_degree(graph_builder *builder, failure *why);

/* Fails because `option` finds no label, and lists the attributes that could be one. */
bool failure_no_label(failure *why, const char *option, const char *missing,
                      const names *candidates);

/* Ends a text. One that ran out of memory reads as "" until reader_finish reports it. */
static inline const char *terminated(buffer *text) {
    buffer_append(text, "", 1);
    return text->failed ? "" : text->data;
}
