/* LIBSVM's files start each line with a number for the graph's class. */
#pragma once

#include "core/base/buffer.h"
#include "core/corpus/graph_list.h"

/* When every class is a number, each stands for itself. Otherwise they are numbered from 1 in
 * sorted order. No class, or one that the numbering has not seen, is 0. */
typedef struct {
    bool numeric;
    const char **sorted; /* distinct; they point into the graphs */
    size_t count;
} class_numbers;

bool class_numbers_of(const graph_list *graphs, class_numbers *self, failure *why);
void class_numbers_write(buffer *out, const class_numbers *self, const graph *subject);
void class_numbers_free(class_numbers *self);
