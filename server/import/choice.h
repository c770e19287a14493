/* The options that say which of a file's attributes fill a part of the graph. */
#pragma once

#include "server/import/warnings.h"

typedef enum {
    PART_NODE_LABEL,
    PART_EDGE_LABEL,
    PART_NODE_ATTRIBUTES,
    PART_EDGE_WEIGHT
} graph_part;

typedef struct {
    graph_part part;
    enum { CHOICE_DEFAULT, CHOICE_NAMED, CHOICE_NONE, CHOICE_DEGREE } source;
    names attributes; /* for CHOICE_NAMED */
} attribute_choice;

/* Reads the `text` of a part's option, which may be NULL. Free `attributes` even if it fails. */
bool choice_parse(attribute_choice *self, graph_part part, const char *text, buffer *scratch,
                  failure *why);

/* The name of a part's option. */
const char *choice_option(graph_part part);

static inline bool choice_names(const attribute_choice *self, const char *attribute) {
    return names_find(&self->attributes, attribute) != NAMES_ABSENT;
}

/* Notes that a graph has one of the named attributes. */
void choice_note_found(const attribute_choice *self, warning_set *seen, const char *attribute);

/* Call after the last graph. One graph may well lack an attribute, but a name that no graph has is
 * taken for a mistake. */
bool choice_check_found(const attribute_choice *self, const warning_set *seen, failure *why);

/* Fails because nothing has the attribute `missing`, and lists those that could take its place. */
bool failure_no_attribute(failure *why, const attribute_choice *choice, const char *missing,
                          const names *candidates);
