/* The label that starts each line of a LIBSVM file, made from the graph's class.
 *
 * To classify, LIBSVM cuts a label to an int, so distinct classes need distinct ints. For
 * regression it needs the number itself. A request that does not name its task gets labels that
 * serve both, and is refused if there are none. */
#pragma once

#include <jansson.h>

#include "core/base/buffer.h"
#include "core/interface/graph_list.h"

/* Starts as {0}. It points into the graphs that it has numbered. */
typedef struct {
    enum { LIBSVM_EITHER, LIBSVM_CLASSIFICATION, LIBSVM_REGRESSION } task;
    bool has_words; /* some class is not a number, so none stands for itself */
    buffer labels;  /* one for each class, in the order of their text */
} class_numbers;

/* From the body's "task". Call it before any graphs are numbered. */
bool class_numbers_read_task(const json_t *body, class_numbers *self, failure *why);

/* Numbers the classes that a model would be trained on. If all are numbers, each stands for itself,
 * and otherwise they count from 1 in sorted order. No class is 0. A class whose int is taken gets
 * the lowest free one from 1. */
bool class_numbers_of(const graph_list *graphs, class_numbers *self, failure *why);

/* Numbers further classes and changes no earlier label, so a test file fits its training file. */
bool class_numbers_extend(const graph_list *graphs, class_numbers *self, failure *why);

void class_numbers_write(buffer *out, const class_numbers *self, const graph *subject);
void class_numbers_free(class_numbers *self);
