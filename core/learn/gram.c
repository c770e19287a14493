#include "core/learn/gram.h"

size_t gram_bytes(size_t size) {
    return sizeof(gram) + size * (size + 1) * sizeof(struct svm_node);
}

gram *gram_new(size_t size) {
    gram *self = malloc(gram_bytes(size));
    if (!self) return NULL;
    self->size = size;
    self->scale = 1;
    for (size_t row = 0; row < size; row++) gram_row(self, row)->value = row + 1;
    return self;
}

void gram_free(gram *self) { free(self); }

void gram_rescale(gram *self) {
    double trace = 0;
    for (size_t row = 0; row < self->size; row++) trace += *gram_cell(self, row, row);
    if (trace == 0 || trace == self->size) return;
    self->scale = trace / self->size;
    for (size_t row = 0; row < self->size; row++)
        for (size_t column = 0; column < self->size; column++)
            *gram_cell(self, row, column) /= self->scale;
}
