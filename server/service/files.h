/* Results and backups on their way out, in a folder beside the database: DB-files. */
#pragma once

#include <limits.h>

#include "core/base/context.h"
#include "core/base/stream.h"
#include "server/service/service.h"

typedef struct {
    char text[33];
} file_name;

typedef struct {
    char text[PATH_MAX];
} file_path;

/* 128 random bits, so that nobody can guess one. */
file_name file_name_new(void);

/* The folder itself, for the name "". */
file_path file_path_of(const service *owner, const char *name);

/* Whether a result of this size fits in the `room` that other results leave of --max-results. */
bool file_result_fits(const service *owner, uint64_t size, uint64_t room, failure *why);

/* Writes a stream of at most `room` bytes to a new file, durably. A failure leaves no file. */
bool file_save(const service *owner, const char *name, stream *source, uint64_t room,
               uint64_t *size, failure *why);

/* The file may be removed while this is read. Copies the content type. */
stream *file_stream(const service *owner, const char *name, const char *content_type, failure *why);

/* A consistent copy of the database. */
stream *file_backup(service *owner, work_context *context, failure *why);
