/* Holds a body of any size without holding it in memory: past a mebibyte it moves to a nameless
 * file, which is mapped once complete. Starts as {.directory = ...}. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/failure.h"

typedef struct {
    const char *directory;
    uint64_t size;
    span bytes; /* the whole content, after spool_seal */

    buffer pending;
    bool on_disk;
    int file;
} spool;

bool spool_append(spool *self, span bytes, failure *why);
bool spool_seal(spool *self, failure *why);

/* Gives back the memory behind a part of `bytes` that has been read. It stays readable. */
void spool_forget(const spool *self, span part);

void spool_free(spool *self);

/* Whether a file of this size in the directory would leave the database room to work: 256 MiB, or a
 * tenth of a small disk. Whatever else is written beside the database asks this first. */
bool disk_has_room(const char *directory, uint64_t size, const char *what, failure *why);

/* False, with errno set, unless every byte was written. */
bool write_fully(int file, span bytes);

/* Turns errno, after a failed write, into a failure. Always false. */
bool failure_writing(failure *why, const char *what);
