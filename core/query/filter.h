/* Conditions on a graph's fields, joined by and, or and not. docs/filters.md defines them. */
#pragma once

#include "core/corpus/snapshot.h"
#include "core/graph/field.h"

/* The outcomes of comparing a value with an operand. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };

enum { MOST_BOUNDS = 4 };

/* A text to look for, whatever the case of its ASCII letters: for each byte, a bit for each of the
 * text's positions that the byte matches. */
typedef unsigned __int128 position_set;
enum { MOST_PATTERN_BYTES = 8 * sizeof(position_set) };
typedef struct {
    position_set matches[256], last;
} text_pattern;

/* `text` has from 1 to MOST_PATTERN_BYTES bytes. */
void text_pattern_init(text_pattern *self, const char *text);

typedef enum {
    /* These three hold if they do for one of the field's values, or for one member of a list. */
    CONDITION_AMONG,    /* it equals an operand; sort them with condition_sort */
    CONDITION_WITHIN,   /* it compares with each operand in one of the `accepted` ways */
    CONDITION_CONTAINS, /* it is a text or a number in which the pattern occurs */

    CONDITION_EXISTS,
    CONDITION_MENTIONS, /* some field contains the pattern */
    CONDITION_ALL,      /* of the conditions inside it */
    CONDITION_ANY,
} condition_kind;

typedef struct {
    condition_kind kind;
    bool negated;     /* it holds where its kind does not, as on a graph that lacks the field */
    size_t inside;    /* how many of the conditions after it lie inside it, at any depth */
    const char *name; /* of the field, or NULL for a kind that has none */
    graph_field field;

    field_value *operands;
    size_t operand_count;
    uint8_t accepted[MOST_BOUNDS];
    text_pattern *pattern;
} condition;

/* A tree in prefix order. The conditions that are inside no other must all hold. */
typedef struct {
    condition *conditions;
    size_t count;

    /* Equal only for equal filters, or empty. Segments keep their outcomes under it. */
    char text[FILTER_TEXT_SIZE];
} filter;

void condition_sort(condition *self);
bool filter_passes(const filter *self, const graph *subject);

/* Sets passing[i] for each graph, in corpus order. Runs in parallel. */
bool filter_snapshot(const filter *self, const snapshot *graphs, bool *passing,
                     work_context *context, failure *why);

/* Moves `at` on to the first graph that passes, from there on, or else to the end. */
bool filter_seek(const filter *self, const snapshot *graphs, place *at, work_context *context,
                 failure *why);

/* What a corpus has in the field of one condition. */
typedef struct {
    bool comparable; /* some graph has a value of a type that the condition can test */
    unsigned types;  /* if none has, a bit for each value_type that they have instead */
} field_survey;

/* Stops at the first comparable value, which is usually in the first graph. */
bool condition_survey(const condition *self, const snapshot *graphs, field_survey *survey,
                      work_context *context, failure *why);
