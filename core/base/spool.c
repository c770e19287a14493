#include "core/base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool failure_writing(failure *why, const char *what) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)
        return failure_set(why, FAILURE_DISK_FULL, "disk_full",
                           "The disk has no room for %s. Free some space and try again.", what);
    return failure_set(why, FAILURE_INTERNAL, "io_error", "Could not write %s: %m.", what);
}

bool disk_has_room(const char *directory, uint64_t size, const char *what, failure *why) {
    struct statvfs disk;
    /* A file system that reports no size is left to fail the write itself. */
    if (statvfs(directory, &disk) != 0 || !disk.f_blocks) return true;
    uint64_t available = (uint64_t)disk.f_bavail * disk.f_frsize;
    uint64_t kept = MIN((uint64_t)disk.f_blocks * disk.f_frsize / 10, 256 * MEBIBYTE);
    return size <= available - MIN(kept, available) ||
           failure_set(why, FAILURE_DISK_FULL, "disk_full",
                       "The disk has no room for %s, beyond the %" PRIu64 " MiB that are kept for "
                       "the database. Free some space and try again.",
                       what, kept / MEBIBYTE);
}

bool write_fully(int file, span bytes) {
    for (ssize_t written; bytes.size; bytes = (span){bytes.data + written, bytes.size - written})
        if ((written = write(file, bytes.data, bytes.size)) < 0) return false;
    return true;
}

static bool flush(spool *self, failure *why) {
    if (!disk_has_room(self->directory, self->pending.size, "a temporary file", why)) return false;
    if (!self->on_disk) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/.graphkin-XXXXXX", self->directory);
        self->file = mkostemp(path, O_CLOEXEC);
        if (self->file < 0) return failure_writing(why, "a temporary file");
        unlink(path);
        self->on_disk = true;
    }
    if (!write_fully(self->file, buffer_span(&self->pending)))
        return failure_writing(why, "a temporary file");
    self->pending.size = 0;
    return true;
}

bool spool_append(spool *self, span bytes, failure *why) {
    if (self->pending.size && self->pending.size + bytes.size > MEBIBYTE && !flush(self, why))
        return false;
    buffer_append(&self->pending, bytes.data, bytes.size);
    self->size += bytes.size;
    return !self->pending.failed || failure_no_memory(why);
}

bool spool_seal(spool *self, failure *why) {
    if (!self->on_disk) {
        self->bytes = self->size ? buffer_span(&self->pending) : (span){"", 0};
        return true;
    }
    if (!flush(self, why)) return false;
    buffer_free(&self->pending);
    void *mapped = mmap(NULL, self->size, PROT_READ, MAP_SHARED, self->file, 0);
    if (mapped == MAP_FAILED) return failure_no_memory(why);
    self->bytes = (span){mapped, self->size};
    return true;
}

void spool_forget(const spool *self, span part) {
    if (!self->on_disk) return;
    size_t into_page = (uintptr_t)part.data % getpagesize();
    madvise((void *)(part.data - into_page), part.size + into_page, MADV_DONTNEED);
}

void spool_free(spool *self) {
    if (self->on_disk && self->bytes.data) munmap((void *)self->bytes.data, self->bytes.size);
    if (self->on_disk) close(self->file);
    buffer_free(&self->pending);
    *self = (spool){.directory = self->directory};
}
