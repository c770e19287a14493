/* A synopsis is a digest of a block from which a search can bound every graph's score without their
 * features. It is far smaller than they are, so it can stay in memory while they are paged out. Its
 * bytes hold no pointers, so it can be stored. It is immutable once built, and shared between
 * threads by reference count. */
#pragma once

#include "core/base/context.h"

enum { SYNOPSIS_ALIGNMENT = 128 };

typedef struct {
    refcount references;
    size_t size;           /* of `bytes` */
    memory_budget *budget; /* if not NULL, gets `size` back when it is freed */
    _Alignas(SYNOPSIS_ALIGNMENT) char bytes[];
} synopsis;

/* So many bytes of zeros, which stay claimed in `context`. */
synopsis *synopsis_new(size_t size, work_context *context, failure *why);

/* Both pass NULL through. */
const synopsis *synopsis_retain(const synopsis *self);
void synopsis_release(const synopsis *self);
