/* The text files in a zip, line by line, with no more than a line of them in memory. */
#pragma once

#include "core/base/claim.h"
#include "core/base/names.h"
#include "core/base/spool.h"

typedef struct {
    const spool *bytes;
    work_context *context;
    names paths;                     /* of the files */
    size_t directory_bytes;          /* a bound on the memory that libarchive takes to list them */
    uint64_t max_inflated, inflated; /* the sizes of the files, and of the gzipped ones unpacked */
    growing_claim claim;
} zip_file;

/* Lists the files. Fails at once if the sizes that the zip gives for them add up to more than
 * `max_inflated`. Close it whether this succeeds or not. */
bool zip_open(zip_file *self, const spool *bytes, uint64_t max_inflated, work_context *context,
              failure *why);
void zip_close(zip_file *self);

/* `text` ends in a NUL, without its line break or the file's byte order mark. */
typedef bool zip_line_reader(void *closure, const char *text, uint64_t line, failure *why);

/* A file whose name ends in ".gz" is unpacked, and that counts towards `max_inflated`. A failure of
 * `read` gets the number of its line. */
bool zip_read_lines(zip_file *self, const char *path, zip_line_reader *read, void *closure,
                    failure *why);
