/* Conditions on a graph's class, size and meta, all of which must hold. */
#pragma once

#include "core/corpus/snapshot.h"

typedef enum { FIELD_CLASS, FIELD_VERTICES, FIELD_EDGES, FIELD_META } filter_field;

/* A value is tested by comparing it with the operands: each test accepts some of the outcomes. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4 };

typedef struct {
    filter_field field;
    const char *key; /* for FIELD_META */
    unsigned accepted;
    bool negated; /* holds when no operand is accepted, as on a graph that lacks the field */

    /* Any one may be accepted. Sort them with filter_sort. */
    metadata_field *operands;
    size_t operand_count;
} condition;

typedef struct {
    condition *conditions;
    size_t count;
} filter;

void filter_sort(condition *self);
bool filter_passes(const filter *self, const graph *subject);

/* Sets passing[i] for each graph, in corpus order. Runs in parallel. */
bool filter_snapshot(const filter *self, const snapshot *graphs, bool *passing,
                     work_context *context, failure *why);

/* Whether `text` is a plain decimal number, as the class "-1.5" is. */
bool text_as_number(const char *text, double *number);
