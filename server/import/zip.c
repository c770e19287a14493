#include "server/import/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>

#include "server/json/parse.h"

enum { PIECE_BYTES = 32 << 10, MAX_LINE_BYTES = 4 << 20 };

static bool damaged(struct archive *archive, failure *why) {
    const char *reason = archive_error_string(archive);
    if (archive_errno(archive) == ENOMEM) return failure_no_memory(why);
    return failure_set(why, FAILURE_MALFORMED, "invalid_zip",
                       "The zip cannot be read (%s). Check that it is whole and has no password; "
                       "with curl, use --data-binary @FILE.",
                       reason ? reason : "damaged");
}

typedef bool entry_visitor(void *closure, struct archive *archive, struct archive_entry *entry,
                           failure *why);

static bool visit_files(const zip_file *self, entry_visitor *visit, void *closure, failure *why) {
    /* libarchive gives names in the thread's character set, or not at all. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    struct archive *archive = archive_read_new();
    span bytes = self->bytes->bytes;
    bool ok = archive ? (archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK &&
                         archive_read_open_memory(archive, bytes.data, bytes.size) == ARCHIVE_OK) ||
                            damaged(archive, why)
                      : failure_no_memory(why);
    while (ok) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF) break;
        ok = (status >= ARCHIVE_WARN || damaged(archive, why)) &&
             context_continue(self->context, why) &&
             (!archive_entry_pathname(entry) || visit(closure, archive, entry, why));
    }
    archive_read_free(archive);
    uselocale(before);
    if (utf8) freelocale(utf8);
    return ok;
}

typedef struct {
    const zip_file *zip;
    names *paths;
    uint64_t claimed;
} listing;

static bool list_file(void *closure, struct archive *archive, struct archive_entry *entry,
                      failure *why) {
    (void)archive;
    listing *self = closure;
    uint64_t size = archive_entry_size(entry);
    if (size > self->zip->max_inflated - self->claimed)
        return failure_set(why, FAILURE_LIMIT, "body_too_large",
                           "The zip inflates to more than %" PRIu64
                           " bytes, which is the limit. Send "
                           "a smaller one, or raise --max-body.",
                           self->zip->max_inflated);
    self->claimed += size;
    return names_add(self->paths, archive_entry_pathname(entry)) != NAMES_ABSENT ||
           failure_no_memory(why);
}

bool zip_list(const zip_file *self, names *paths, failure *why) {
    return visit_files(self, list_file, &(listing){self, paths}, why);
}

typedef struct {
    const zip_file *zip;
    const char *path; /* NULL once it has been read */
    zip_line_reader *read;
    void *closure;
    uint64_t line;
    buffer text;
} line_splitter;

/* Reads the whole lines in `text`, and keeps what follows them. */
static bool split_lines(line_splitter *self, failure *why) {
    char *at = self->text.data, *end = at + self->text.size;
    if (!self->line && span_starts_with(buffer_span(&self->text), BYTE_ORDER_MARK)) at += 3;
    if (memchr(at, '\0', end - at))
        return failure_set(why, FAILURE_MALFORMED, "invalid_value",
                           "The text looks like UTF-16 or binary data. Save it as UTF-8.");
    for (char *newline; (newline = memchr(at, '\n', end - at)); at = newline + 1) {
        newline[newline > at && newline[-1] == '\r' ? -1 : 0] = '\0';
        if (self->read(self->closure, at, ++self->line, why)) continue;
        why->line = self->line;
        return false;
    }
    self->text.size = end - at;
    memmove(self->text.data, at, self->text.size);
    return self->text.size <= MAX_LINE_BYTES ||
           failure_set(why, FAILURE_MALFORMED, "invalid_value",
                       "A line runs past %d bytes. Put each entry on a line of its own.",
                       MAX_LINE_BYTES);
}

static bool read_file(void *closure, struct archive *archive, struct archive_entry *entry,
                      failure *why) {
    line_splitter *self = closure;
    const zip_file *zip = self->zip;
    if (!self->path || strcmp(archive_entry_pathname(entry), self->path) != 0) return true;
    self->path = NULL;
    la_int64_t unread = archive_entry_size(entry);
    for (la_ssize_t size = 1; size;) {
        char *room = buffer_reserve(&self->text, PIECE_BYTES);
        if (!room) return failure_no_memory(why);
        if ((size = archive_read_data(archive, room, PIECE_BYTES)) < 0)
            return damaged(archive, why);
        if ((unread -= size) < 0)
            return failure_set(why, FAILURE_LIMIT, "body_too_large",
                               "A file in the zip inflates past the size that the zip gives for "
                               "it, so it cannot be held to --max-body. Make the zip again.");
        if (!size) *room = '\n';
        self->text.size += MAX(size, 1);
        if (!split_lines(self, why) || !context_continue(zip->context, why)) return false;
        if (unread / MEBIBYTE != (unread + size) / MEBIBYTE)
            spool_forget(zip->bytes, zip->bytes->bytes);
    }
    return true;
}

bool zip_read_lines(const zip_file *self, const char *path, zip_line_reader *read, void *closure,
                    failure *why) {
    line_splitter splitter = {self, path, read, closure};
    bool ok = visit_files(self, read_file, &splitter, why);
    buffer_free(&splitter.text);
    return ok;
}
