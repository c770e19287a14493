#include "server/import/zip.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <zlib.h>

#include "server/json/parse.h"

enum {
    PIECE_BYTES = 32 << 10,
    MAX_LINE_BYTES = 4 << 20,
    ENTRY_BYTES = 256,       /* what libarchive keeps for each entry of the zip's directory */
    WORKING_BYTES = 1 << 20, /* its buffers, and the state of deflate */
};

/* A small allocation of libarchive's cannot fail, but waits: see retry_malloc.c. So it is called
 * only right after the memory that it needs has been shown to be there. If it then has to wait,
 * that is for memory which other work has just taken. */
static bool check_headroom(size_t bytes, failure *why) {
    void *volatile room = malloc(bytes);
    bool found = room;
    free(room);
    errno = 0;
    return found || failure_no_memory(why);
}

static bool damaged(struct archive *archive, failure *why) {
    const char *reason = archive_error_string(archive);
    /* libarchive reports a decompressor's lack of memory as damage, but malloc has set errno. */
    if (archive_errno(archive) == ENOMEM || errno == ENOMEM) return failure_no_memory(why);
    return failure_set(why, FAILURE_MALFORMED, "invalid_zip",
                       "The zip cannot be read (%s). Check that it is whole and has no password; "
                       "with curl, use --data-binary @FILE.",
                       reason ? reason : "damaged");
}

typedef bool entry_visitor(void *closure, struct archive *archive, struct archive_entry *entry,
                           failure *why);

static bool visit_files(const zip_file *self, entry_visitor *visit, void *closure, failure *why) {
    if (!check_headroom(self->directory_bytes + WORKING_BYTES, why)) return false;
    /* libarchive gives names in the thread's character set, or not at all. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    struct archive *archive = archive_read_new();
    span bytes = self->bytes->bytes;
    bool ok = archive ? (archive_read_support_format_zip_seekable(archive) == ARCHIVE_OK &&
                         archive_read_open_memory(archive, bytes.data, bytes.size) == ARCHIVE_OK) ||
                            damaged(archive, why)
                      : failure_no_memory(why);
    /* A header takes a few copies of its file's name, which is part of the zip. */
    size_t header_bytes = MIN(WORKING_BYTES, 16 * bytes.size);
    while (ok && (ok = check_headroom(header_bytes, why))) {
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

static bool count_inflated(zip_file *self, uint64_t size, failure *why) {
    if (size > self->max_inflated - self->inflated)
        return failure_set(why, FAILURE_LIMIT, "body_too_large",
                           "The zip inflates to more than %" PRIu64
                           " bytes, which is the limit. Send a smaller one, or raise --max-body.",
                           self->max_inflated);
    self->inflated += size;
    return true;
}

static bool list_file(void *closure, struct archive *archive, struct archive_entry *entry,
                      failure *why) {
    (void)archive;
    zip_file *self = closure;
    const char *path = archive_entry_pathname(entry);
    return count_inflated(self, archive_entry_size(entry), why) &&
           claim_grow(&self->claim, strlen(path) + 1 + NAMES_ENTRY_BYTES, why) &&
           (names_add(&self->paths, path) != NAMES_ABSENT || failure_no_memory(why));
}

/* Every entry of the directory starts with this signature, so there are no more entries than
 * signatures, whatever count the zip gives. */
static size_t most_entries(const spool *zip) {
    size_t count = 0;
    for (size_t done = 0; done < zip->bytes.size; done += MEBIBYTE) {
        span part = {zip->bytes.data + done, MIN(zip->bytes.size - done, MEBIBYTE + 3)};
        const char *end = part.data + part.size;
        for (const char *at = part.data; (at = memmem(at, end - at, "PK\1\2", 4)); at++) count++;
        spool_forget(zip, part);
    }
    return count;
}

bool zip_open(zip_file *self, const spool *bytes, uint64_t max_inflated, work_context *context,
              failure *why) {
    *self = (zip_file){bytes, context, .directory_bytes = most_entries(bytes) * ENTRY_BYTES,
                       .max_inflated = max_inflated, .claim = {context}};
    return claim_grow(&self->claim, self->directory_bytes + WORKING_BYTES, why) &&
           visit_files(self, list_file, self, why);
}

void zip_close(zip_file *self) {
    names_free(&self->paths);
    claim_release(&self->claim);
}

/* The memory that unpacking the current file can take beyond WORKING_BYTES. PPMd's model has up to
 * 256 MiB and bzip2's blocks 4 MiB. The window of any other method fills only with its output. */
static size_t decoder_bytes(struct archive *archive, size_t inflated_size) {
    const char *method = archive_format_name(archive);
    if (strstr(method, "(deflation)") || strstr(method, "(uncompressed)")) return 0;
    return strstr(method, "ppmd") ? 256 * MEBIBYTE : inflated_size + 4 * MEBIBYTE;
}

typedef struct {
    zip_file *zip;
    const char *path; /* NULL once it has been read */
    zip_line_reader *read;
    void *closure;
    uint64_t line;
    buffer text;
    z_stream *gzip; /* NULL for a plain file */
    int gzip_status;
    size_t longest; /* the most that `text` has held */
    growing_claim claim;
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

static bool take_text(line_splitter *self, span piece, failure *why) {
    /* A line is held here, and `read` may make a copy in which numbers are spelt out: "1e15," grows
     * from 5 bytes to 17. */
    size_t growth = MAX(self->text.size + piece.size, self->longest) - self->longest;
    if (!claim_grow(&self->claim, 5 * growth, why)) return false;
    self->longest += growth;
    buffer_append(&self->text, piece.data, piece.size);
    if (self->text.failed) return failure_no_memory(why);
    return split_lines(self, why) && context_continue(self->zip->context, why);
}

static bool bad_gzip(failure *why) {
    return failure_set(why, FAILURE_MALFORMED, "bad_gzip",
                       "The file's gzip is damaged or cut short. Download it again.");
}

static bool take_gzip(line_splitter *self, span packed, failure *why) {
    z_stream *gzip = self->gzip;
    gzip->next_in = (Bytef *)packed.data;
    gzip->avail_in = packed.size;
    do {
        char piece[PIECE_BYTES];
        gzip->next_out = (Bytef *)piece;
        gzip->avail_out = sizeof piece;
        if (self->gzip_status == Z_STREAM_END) inflateReset(gzip); /* another member follows */
        int status = self->gzip_status = inflate(gzip, Z_NO_FLUSH);
        if (status == Z_MEM_ERROR) return failure_no_memory(why);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) return bad_gzip(why);
        size_t size = sizeof piece - gzip->avail_out;
        if (!count_inflated(self->zip, size, why) || !take_text(self, (span){piece, size}, why))
            return false;
    } while (gzip->avail_in || (!gzip->avail_out && self->gzip_status == Z_OK));
    return true;
}

static bool read_file(void *closure, struct archive *archive, struct archive_entry *entry,
                      failure *why) {
    line_splitter *self = closure;
    const zip_file *zip = self->zip;
    if (!self->path || strcmp(archive_entry_pathname(entry), self->path) != 0) return true;
    self->path = NULL;
    la_int64_t unread = archive_entry_size(entry);
    if (!claim_grow(&self->claim, decoder_bytes(archive, unread), why)) return false;
    for (;;) {
        char piece[PIECE_BYTES];
        if (!check_headroom(PIECE_BYTES, why)) return false;
        la_ssize_t size = archive_read_data(archive, piece, sizeof piece);
        if (size < 0) return damaged(archive, why);
        if (!size) break;
        if ((unread -= size) < 0)
            return failure_set(why, FAILURE_LIMIT, "body_too_large",
                               "A file in the zip inflates past the size that the zip gives for "
                               "it, so it cannot be held to --max-body. Make the zip again.");
        if (!(self->gzip ? take_gzip : take_text)(self, (span){piece, size}, why)) return false;
        if (unread / MEBIBYTE != (unread + size) / MEBIBYTE)
            spool_forget(zip->bytes, zip->bytes->bytes);
    }
    if (self->gzip && self->gzip_status != Z_STREAM_END) return bad_gzip(why);
    return take_text(self, (span){"\n", 1}, why);
}

bool zip_read_lines(zip_file *self, const char *path, zip_line_reader *read, void *closure,
                    failure *why) {
    enum { GZIP_FORMAT = MAX_WBITS + 16 };
    line_splitter splitter = {self, path, read, closure, .claim = {self->context}};
    const char *suffix = strrchr(path, '.');
    z_stream gzip = {0};
    if (suffix && !strcmp(suffix, ".gz")) {
        if (inflateInit2(&gzip, GZIP_FORMAT) != Z_OK) return failure_no_memory(why);
        splitter.gzip = &gzip;
    }
    bool ok = visit_files(self, read_file, &splitter, why);
    if (splitter.gzip) inflateEnd(&gzip);
    buffer_free(&splitter.text);
    claim_release(&splitter.claim);
    return ok;
}
