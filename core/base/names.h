/* Numbers distinct texts 0, 1, 2... in the order that they are first seen. Starts as {0}.
 * Running out of memory is sticky, as in a buffer. */
#pragma once

#include "core/base/buffer.h"

#define NAMES_ABSENT UINT32_MAX

/* The memory that a text takes beside its own bytes: an offset, and up to six slots while the hash
 * table doubles. */
enum { NAMES_ENTRY_BYTES = sizeof(size_t) + 6 * sizeof(uint32_t) };

typedef struct {
    buffer texts;   /* each with its NUL, in order */
    buffer offsets; /* size_t, into `texts` */
    uint32_t *slots;
    uint32_t count, slot_count;
    bool failed;
} names;

/* The number of `text`, which is the old `count` if it is new, or NAMES_ABSENT on failure. */
uint32_t names_add(names *self, const char *text);
uint32_t names_find(const names *self, const char *text);

/* Valid until the next names_add. */
static inline const char *names_text(const names *self, uint32_t number) {
    return self->texts.data + BUFFER_ITEMS(&self->offsets, size_t)[number];
}

void names_clear(names *self);
void names_free(names *self);
