/* A growing run of bytes, which also serves as an array of any one type. Starts as {0}.
 *
 * Running out of memory is sticky: later appends do nothing, so a writer checks `failed` once, at
 * the end. */
#pragma once

#include <string.h>

#include "core/base/common.h"

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} buffer;

bool buffer_grow(buffer *self, size_t more);
void buffer_format(buffer *self, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_free(buffer *self);

/* Room for `more` bytes at the end, not yet counted in `size`. NULL when memory ran out. */
static inline char *buffer_reserve(buffer *self, size_t more) {
    bool fits = self->data && self->capacity - self->size >= more;
    return fits || buffer_grow(self, more) ? self->data + self->size : NULL;
}

/* For a buffer that outlives a failure: false when memory ran out, and nothing sticks. */
static inline bool buffer_make_room(buffer *self, size_t more) {
    bool made = buffer_reserve(self, more);
    self->failed = false;
    return made;
}

/* Room that is counted at once, for the caller to fill. */
static inline void *buffer_extend(buffer *self, size_t more) {
    char *room = buffer_reserve(self, more);
    if (room) self->size += more;
    return room;
}

static inline void buffer_append(buffer *self, const void *bytes, size_t size) {
    void *room = buffer_extend(self, size);
    if (room && size) memcpy(room, bytes, size);
}

static inline void buffer_append_text(buffer *self, const char *text) {
    buffer_append(self, text, strlen(text));
}

static inline span buffer_span(const buffer *self) { return (span){self->data, self->size}; }

#define BUFFER_PUSH(self, type, ...) buffer_append(self, (type[1]){__VA_ARGS__}, sizeof(type))
#define BUFFER_ITEMS(self, type) ((type *)(void *)(self)->data)
#define BUFFER_COUNT(self, type) ((self)->size / sizeof(type))
#define BUFFER_SORT(self, type, compare)                                                           \
    ((self)->size ? qsort((self)->data, BUFFER_COUNT(self, type), sizeof(type), compare) : (void)0)
