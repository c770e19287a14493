/* Immutable bytes, shared between threads by reference count. */
#pragma once

#include <string.h>

#include "core/base/common.h"

typedef struct {
    refcount references;
    uint32_t size;
    _Alignas(8) char data[];
} blob;

/* A copy of `bytes`, or NULL when there is no room for one. */
static inline const blob *blob_new(span bytes) {
    blob *self = bytes.size <= UINT32_MAX ? malloc(sizeof *self + bytes.size) : NULL;
    if (!self) return NULL;
    atomic_init(&self->references, 1);
    self->size = bytes.size;
    if (bytes.size) memcpy(self->data, bytes.data, bytes.size);
    return self;
}

/* Both pass NULL through. */
static inline const blob *blob_retain(const blob *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

static inline void blob_release(const blob *self) {
    if (self && refcount_release(&self->references)) free((void *)self);
}
