/* The text files in a zip, line by line, with no more than a line of them in memory. */
#pragma once

#include "core/base/context.h"
#include "core/base/names.h"
#include "core/base/spool.h"

typedef struct {
    const spool *bytes;
    uint64_t max_inflated;
    work_context *context;

} zip_file;

/* The paths of the files. Fails at once if together they claim to pass the limit. */
bool zip_list(const zip_file *self, names *paths, failure *why);

/* `text` ends in a NUL, without its line break or the file's byte order mark. */
typedef bool zip_line_reader(void *closure, const char *text, uint64_t line, failure *why);

/* A failure of `read` gets the number of its line. */
bool zip_read_lines(const zip_file *self, const char *path, zip_line_reader *read, void *closure,
                    failure *why);
