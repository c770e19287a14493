#include "server/api/libsvm.h"

#include "core/query/filter.h"
#include "server/json/write.h"

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool class_numbers_of(const graph_list *graphs, class_numbers *self, failure *why) {
    *self = (class_numbers){.numeric = true, .sorted = ALLOCATE(const char *, graphs->count)};
    if (!self->sorted) return failure_no_memory(why);
    size_t count = 0;
    for (size_t i = 0; i < graphs->count; i++) {
        const char *class = graph_class(graph_list_at(graphs, i).graph);
        if (!class) continue;
        self->sorted[count++] = class;
        self->numeric = self->numeric && text_as_number(class, &(double){0});
    }
    qsort(self->sorted, count, sizeof *self->sorted, by_text);
    for (size_t i = 0; i < count; i++)
        if (!i || strcmp(self->sorted[self->count - 1], self->sorted[i]) != 0)
            self->sorted[self->count++] = self->sorted[i];
    return true;
}

void class_numbers_write(buffer *out, const class_numbers *self, const graph *subject) {
    const char *class = graph_class(subject), **found = NULL;
    double number;
    if (class && self->numeric && text_as_number(class, &number)) {
        append_number(out, number);
        return;
    }
    if (class) found = bsearch(&class, self->sorted, self->count, sizeof class, by_text);
    append_integer(out, found ? found - self->sorted + 1 : 0);
}

void class_numbers_free(class_numbers *self) { free(self->sorted); }
