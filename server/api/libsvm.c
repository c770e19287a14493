#include "server/api/libsvm.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "core/query/filter.h"
#include "server/json/read.h"
#include "server/json/write.h"

/* It is not UTF-8, so no class is spelt like it. */
static const char NO_CLASS[] = "\xff";

typedef struct {
    const char *class;
    double number; /* NaN while it has none */

    /* Of the classes that LIBSVM would read as one int, the first in this order keeps it. */
    enum { SETTLED, PLAIN_INTEGER, OTHER_CLASS, ABSENT_CLASS } rank;
} class_label;

static const char *class_of(const graph *subject) {
    const char *class = graph_class(subject);
    return class ? class : NO_CLASS;
}

/* A number past an int's range counts as INT_MIN, which is what x86 makes of it. */
static double as_int(double number) { return fabs(number) > INT_MAX ? INT_MIN : trunc(number); }

static int by_class(const void *a, const void *b) {
    return strcmp(((const class_label *)a)->class, ((const class_label *)b)->class);
}

/* Those without a number come last, in the order of their text. */
static int by_int(const void *left, const void *right) {
    const class_label *a = left, *b = right;
    if (isnan(a->number) || isnan(b->number))
        return isnan(a->number) && isnan(b->number) ? by_class(a, b) : isnan(a->number) ? 1 : -1;
    if (as_int(a->number) != as_int(b->number))
        return COMPARE(as_int(a->number), as_int(b->number));
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : by_class(a, b);
}

static class_label *find(const class_numbers *self, size_t count, const char *class) {
    return count ? bsearch(&(class_label){class}, self->labels.data, count, sizeof(class_label),
                           by_class)
                 : NULL;
}

/* The label that a class gets unless another has its int. */
static class_label first_choice(const class_numbers *self, const char *class) {
    if (class == NO_CLASS) return (class_label){class, 0, ABSENT_CLASS};
    double number;
    if (self->has_words || !text_as_number(class, &number) ||
        (self->task == LIBSVM_CLASSIFICATION && number != as_int(number)))
        return (class_label){class, NAN, OTHER_CLASS};
    char plain[16];
    snprintf(plain, sizeof plain, "%d", (int)as_int(number));
    return (class_label){class, number, strcmp(plain, class) == 0 ? PLAIN_INTEGER : OTHER_CLASS};
}

/* Appends the classes that have no label yet, each once. */
static bool add_classes(class_numbers *self, const graph_list *graphs, failure *why) {
    size_t known = BUFFER_COUNT(&self->labels, class_label), count = known;
    if (!buffer_reserve(&self->labels, (graphs->count + 1) * sizeof(class_label)))
        return failure_no_memory(why);
    class_label *labels = BUFFER_ITEMS(&self->labels, class_label);
    for (size_t i = 0; i < graphs->count; i++) {
        const char *class = class_of(graph_list_at(graphs, i).graph);
        if (!find(self, known, class)) labels[count++].class = class;
    }
    qsort(labels + known, count - known, sizeof *labels, by_class);
    size_t distinct = known;
    for (size_t i = known; i < count; i++)
        if (i == known || by_class(&labels[distinct - 1], &labels[i]) != 0)
            labels[distinct++] = first_choice(self, labels[i].class);
    self->labels.size = distinct * sizeof *labels;
    return true;
}

static bool is_cut(const class_label *label) { return label->number != as_int(label->number); }

/* Leaves each int to one class, and takes their numbers from the others. */
static bool resolve_collisions(class_label *labels, size_t count, failure *why) {
    qsort(labels, count, sizeof *labels, by_int);
    for (size_t i = 1, holder = 0; i < count && !isnan(labels[i].number); i++) {
        const class_label *kept = &labels[holder];
        if (as_int(labels[i].number) != as_int(kept->number))
            holder = i;
        else if (labels[i].class == NO_CLASS || kept->class == NO_CLASS ||
                 !(is_cut(kept) || is_cut(&labels[i])))
            labels[i].number = NAN;
        else
            return failure_set(why, FAILURE_INVALID, "ambiguous_classes",
                               "LIBSVM would read the classes %.40s and %.40s as one. Give "
                               "\"task\": \"classification\" to have them numbered apart, or "
                               "\"task\": \"regression\" to keep their values.",
                               kept->class, labels[i].class);
    }
    return true;
}

/* Gives each class that has no number the lowest free int from 1. */
static void number_the_rest(class_label *labels, size_t count) {
    qsort(labels, count, sizeof *labels, by_int);
    size_t numbered = 0, passed = 0;
    while (numbered < count && !isnan(labels[numbered].number)) numbered++;
    int next = 1;
    for (size_t i = numbered; i < count; i++) {
        for (; passed < numbered && as_int(labels[passed].number) <= next; passed++)
            next += as_int(labels[passed].number) == next;
        labels[i].number = next++;
    }
}

static const char *first_word(const graph_list *graphs) {
    for (size_t i = 0; i < graphs->count; i++) {
        const char *class = graph_class(graph_list_at(graphs, i).graph);
        if (class && !text_as_number(class, &(double){0})) return class;
    }
    return NULL;
}

bool class_numbers_read_task(const json_t *body, class_numbers *self, failure *why) {
    unsigned choice = 0;
    if (!read_choice(body, "task", WORDS("classification", "regression"), &choice, why))
        return false;
    if (read_member(body, "task")) self->task = LIBSVM_CLASSIFICATION + choice;
    return true;
}

bool class_numbers_of(const graph_list *graphs, class_numbers *self, failure *why) {
    self->has_words = self->task != LIBSVM_REGRESSION && first_word(graphs);
    return class_numbers_extend(graphs, self, why);
}

bool class_numbers_extend(const graph_list *graphs, class_numbers *self, failure *why) {
    const char *word = self->task == LIBSVM_REGRESSION ? first_word(graphs) : NULL;
    if (word)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Regression needs classes that are numbers, and \"%.100s\" is not one.",
                           word);
    if (!add_classes(self, graphs, why)) return false;
    class_label *labels = BUFFER_ITEMS(&self->labels, class_label);
    size_t count = BUFFER_COUNT(&self->labels, class_label);
    if (self->task != LIBSVM_REGRESSION) {
        if (!resolve_collisions(labels, count, why)) return false;
        number_the_rest(labels, count);
    }
    for (size_t i = 0; i < count; i++) labels[i].rank = SETTLED;
    qsort(labels, count, sizeof *labels, by_class);
    return true;
}

void class_numbers_write(buffer *out, const class_numbers *self, const graph *subject) {
    const class_label *found =
        find(self, BUFFER_COUNT(&self->labels, class_label), class_of(subject));
    append_number(out, found ? found->number : 0);
}

void class_numbers_free(class_numbers *self) { buffer_free(&self->labels); }
