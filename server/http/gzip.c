#include "server/http/gzip.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

enum { GZIP_FORMAT = MAX_WBITS + 16, PIECE = 256 << 10 };

/* Graphs shrink to a tenth or a thirtieth. What inflates far beyond that is measured first. */
enum { USUAL_RATIO = 64, USUAL_SIZE = 16 << 20 };

/* Measuring takes two seconds a gigabyte. So long a stretch at this ratio is mere repetition, and
 * the rest of the body is taken to go on like it. */
enum { BOMB_RATIO = 200, BOMB_STRETCH = 128 << 20 };

typedef struct {
    const spool *packed;
    z_stream zlib;
    size_t fed;     /* of the packed bytes, to zlib */
    uint64_t total; /* inflated */
    bool ended;
} inflater;

bool gzip_recognize(span bytes) { return bytes.size >= 2 && !memcmp(bytes.data, "\x1f\x8b", 2); }

static span unread(const inflater *self) {
    size_t position = self->fed - self->zlib.avail_in;
    return (span){self->packed->bytes.data + position, self->packed->bytes.size - position};
}

static void feed(inflater *self) {
    span rest = unread(self);
    size_t behind = MIN(self->fed, MEBIBYTE);
    spool_forget(self->packed, (span){rest.data - behind, behind});
    self->zlib.next_in = (const Bytef *)rest.data;
    self->zlib.avail_in = MIN(rest.size, MEBIBYTE);
    self->fed += self->zlib.avail_in;
}

/* tar leaves zeros after the last member. */
static bool is_padding(span bytes) {
    while (bytes.size && !*bytes.data) bytes = (span){bytes.data + 1, bytes.size - 1};
    return !bytes.size;
}

/* Inflates up to PIECE bytes into `room`, and sets `piece` to them. */
static bool advance(inflater *self, char *room, span *piece, uint64_t limit, failure *why) {
    if (!self->zlib.avail_in) feed(self);
    self->zlib.next_out = (Bytef *)room;
    self->zlib.avail_out = PIECE;
    int status = inflate(&self->zlib, Z_NO_FLUSH);
    *piece = (span){room, PIECE - self->zlib.avail_out};
    if ((self->total += piece->size) > limit)
        return failure_set(why, FAILURE_LIMIT, "body_too_large",
                           "The body inflates to more than %" PRIu64 " bytes, which is the limit "
                           "(--max-body). Send it in parts.",
                           limit);
    if (status == Z_STREAM_END) {
        self->ended = is_padding(unread(self));
        status = inflateReset(&self->zlib);
    }
    if (status == Z_MEM_ERROR) return failure_no_memory(why);
    return status == Z_OK ||
           failure_set(why, FAILURE_MALFORMED, "bad_gzip",
                       "The body's gzip is damaged (%s). Compress it again, or send it plain.",
                       self->zlib.msg ? self->zlib.msg : "it ends too soon");
}

/* Runs a copy of the inflater to the end, keeping nothing. */
static bool rest_fits(inflater *original, char *room, uint64_t limit, work_context *context,
                      failure *why) {
    inflater self = *original;
    if (inflateCopy(&self.zlib, &original->zlib) != Z_OK) return failure_no_memory(why);
    inflateValidate(&self.zlib, false);
    bool ok = true;
    for (inflater start = self; ok && !self.ended;) {
        span piece;
        ok = context_continue(context, why) && advance(&self, room, &piece, limit, why);
        if (!ok || self.total - start.total < BOMB_STRETCH) continue;
        uint64_t left = unread(&self).size, ratio = BOMB_STRETCH / (unread(&start).size - left);
        if (ratio >= BOMB_RATIO && self.total + ratio * left > limit)
            ok = failure_set(why, FAILURE_LIMIT, "body_too_large",
                             "The body inflates %" PRIu64 "-fold, which takes it past the limit of "
                             "%" PRIu64 " bytes (--max-body). Send it in parts.",
                             ratio, limit);
        start = self;
    }
    inflateEnd(&self.zlib);
    return ok;
}

bool gzip_inflate(const spool *packed, spool *plain, uint64_t limit, work_context *context,
                  failure *why) {
    inflater self = {.packed = packed};
    char *room = malloc(PIECE);
    bool ok = (room && inflateInit2(&self.zlib, GZIP_FORMAT) == Z_OK) || failure_no_memory(why);
    for (bool measured = false; ok && !self.ended;) {
        span piece;
        ok = context_continue(context, why) && advance(&self, room, &piece, limit, why) &&
             spool_append(plain, piece, why);
        uint64_t consumed = packed->size - unread(&self).size;
        if (ok && !measured && self.total > USUAL_SIZE + USUAL_RATIO * consumed)
            ok = measured = rest_fits(&self, room, limit, context, why);
    }
    inflateEnd(&self.zlib);
    free(room);
    return ok;
}
