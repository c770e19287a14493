#include "server/service/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/spool.h"
#include "store/store.h"

file_name file_name_new(void) {
    uint64_t bits[2];
    while (getentropy(bits, sizeof bits) != 0) continue;
    file_name name;
    snprintf(name.text, sizeof name.text, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    return name;
}

file_path file_path_of(const service *owner, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s-files/%s", owner->config->db, name);
    return path;
}

static int create(const service *owner, const char *name, failure *why) {
    int file = -1;
    if (mkdir(file_path_of(owner, "").text, 0700) == 0 || errno == EEXIST)
        file = open(file_path_of(owner, name).text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) failure_writing(why, "the result");
    return file;
}

bool file_result_fits(const service *owner, uint64_t size, uint64_t room, failure *why) {
    uint64_t limit = owner->config->max_results;
    if (size > limit)
        return failure_set(
            why, FAILURE_LIMIT, "result_too_large",
            "The result takes at least %" PRIu64 " bytes, and all results together may "
            "take %" PRIu64 " (--max-results). Ask for less, or stream it without ?async.",
            size, limit);
    return size <= room ||
           failure_set(why, FAILURE_DISK_FULL, "results_full",
                       "The result needs at least %" PRIu64 " bytes, and other jobs leave %" PRIu64
                       " of --max-results. Delete jobs whose results you have fetched.",
                       size, room);
}

static bool copy_stream(const service *owner, stream *source, int file, uint64_t room,
                        uint64_t *size, failure *why) {
    *size = 0;
    for (span piece; source->next(source, &piece, why);) {
        if (!piece.size) return fsync(file) == 0 || failure_writing(why, "the result");
        if (!file_result_fits(owner, *size += piece.size, room, why) ||
            !disk_has_room(owner->config->directory, piece.size, "the result", why))
            return false;
        if (!write_fully(file, piece)) return failure_writing(why, "the result");
    }
    return false;
}

bool file_save(const service *owner, const char *name, stream *source, uint64_t room,
               uint64_t *size, failure *why) {
    int file = create(owner, name, why);
    if (file < 0) return false;
    bool saved = copy_stream(owner, source, file, room, size, why);
    close(file);
    if (!saved) unlink(file_path_of(owner, name).text);
    return saved;
}

typedef struct {
    stream stream;
    int file;
    char content_type[100];
    char piece[256 << 10];
} open_file;

static bool next_piece(stream *base, span *piece, failure *why) {
    open_file *self = (open_file *)base;
    ssize_t size = read(self->file, self->piece, sizeof self->piece);
    *piece = (span){self->piece, size};
    return size >= 0 ||
           failure_set(why, FAILURE_INTERNAL, "io_error", "Could not read a file: %m.");
}

static void close_file(stream *base) {
    close(((open_file *)base)->file);
    free(base);
}

stream *file_stream(const service *owner, const char *name, const char *content_type,
                    failure *why) {
    open_file *self = malloc(sizeof *self);
    if (!self) {
        failure_no_memory(why);
        return NULL;
    }
    self->file = open(file_path_of(owner, name).text, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (self->file < 0 || fstat(self->file, &status) != 0) {
        failure_record(why, FAILURE_NOT_FOUND, "result_not_found", "The result is gone: %m.");
        close_file(&self->stream);
        return NULL;
    }
    snprintf(self->content_type, sizeof self->content_type, "%s", content_type);
    self->stream = (stream){next_piece, close_file, self->content_type, status.st_size};
    return &self->stream;
}

static int is_cancelled(void *context) { return !context_continue(context, &(failure){0}); }

stream *file_backup(service *owner, work_context *context, failure *why) {
    struct stat database = {0};
    stat(owner->config->db, &database);
    if (!disk_has_room(owner->config->directory, database.st_size, "a backup", why)) return NULL;
    file_name name = file_name_new();
    int file = create(owner, name.text, why);
    if (file < 0) return NULL;
    close(file);
    file_path path = file_path_of(owner, name.text);
    stream *copy = NULL;
    if (store_backup(owner->store, path.text, is_cancelled, context, why))
        copy = file_stream(owner, name.text, "application/vnd.sqlite3", why);
    unlink(path.text);
    return copy;
}
