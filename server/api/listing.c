#include "server/api/listing.h"

enum { PIECE_BYTES = 256 << 10 };

typedef struct {
    stream stream;
    http_request *request;
    const char *key;
    listing_step *step;
    char last_name[MAX_NAME_BYTES + 1];
    json_writer piece;
    bool ended;
} listing;

static bool next_piece(stream *base, span *piece, failure *why) {
    listing *self = (listing *)base;
    json_writer *out = &self->piece;
    out->text.size = 0;
    context_end(http_context(self->request));
    if (!self->ended && !*self->last_name) {
        write_begin_object(out);
        write_begin_list_member(out, self->key);
    }
    while (!self->ended && !out->text.failed && out->text.size < PIECE_BYTES) {
        if (!self->step(self->request, self->last_name, out, why)) return false;
        if (!(self->ended = !*self->last_name)) continue;
        write_end_list(out);
        write_end_object(out);
        write_end_document(out);
    }
    *piece = buffer_span(&out->text);
    return !out->text.failed || failure_no_memory(why);
}

static void close_listing(stream *base) {
    buffer_free(&((listing *)base)->piece.text);
    free(base);
}

bool reply_listing(http_request *request, const char *key, listing_step *step, failure *why) {
    listing *self = malloc(sizeof *self);
    if (!self) return failure_no_memory(why);
    *self = (listing){
        {next_piece, close_listing, "application/json", STREAM_UNKNOWN_SIZE}, request, key, step};
    return reply_untagged_stream(request, &self->stream, why);
}
