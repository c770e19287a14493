/* The graphs that a request's body names: each by a stored graph's id, or written out.
 *
 * All are read before anything else is done, since the automatic kernel depends on them. */
#pragma once

#include "core/graph/totals.h"
#include "server/import/import.h"
#include "server/service/corpus.h"

/* The graphs under one key. One that was written out is never the same pointer as a stored one. */
typedef struct {
    const graph **graphs; /* NULL if the body lacks the key */
    size_t count, stored_count;
    bool is_list; /* otherwise the key takes one reference */
} reference_list;

enum { REFERENCE_KEY_COUNT = 8 };

/* Starts as {0}. */
typedef struct {
    reference_list lists[REFERENCE_KEY_COUNT];
    graph_totals totals;
    json_writer warnings; /* from reading, as the items of a list */
} references;

/* `view` is all zero on the routes that store nothing. An attribute that `reading` names and no
 * graph has is refused as a misspelling if the request `names_attributes` itself, and is otherwise
 * only a warning. Free the result either way. */
bool references_read(references *self, const json_t *body, const corpus_view *view,
                     const import_options *reading, bool names_attributes, work_context *context,
                     failure *why);

reference_list *references_under(references *self, const char *key);

void reference_list_free(reference_list *self);
void references_free(references *self);
