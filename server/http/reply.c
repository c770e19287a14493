#include "server/http/internal.h"

#define PROBLEM_TYPE "application/problem+json"

/* A reply up to this size leaves in one write, with its headers, even if it came as a stream. */
static const size_t SMALL_REPLY = (size_t)128 << 10;
static const size_t BLOCK = (size_t)256 << 10;

static void close_stream(http_request *request) {
    if (request->stream) request->stream->close(request->stream);
    request->stream = NULL;
}

/* Moves on to the stream's next piece, and closes it after the last. */
static bool next_piece(http_request *request, failure *why) {
    if (!request->stream->next(request->stream, &request->unsent[1], why)) return false;
    if (!request->unsent[1].size) close_stream(request);
    return true;
}

static ssize_t fill(http_request *request, char *block, size_t room) {
    size_t filled = 0;
    while (filled < room) {
        span *source = &request->unsent[request->unsent[0].size ? 0 : 1];
        if (!source->size) {
            if (!request->stream) break;
            if (!next_piece(request, &request->why)) return MHD_CONTENT_READER_END_WITH_ERROR;
            continue;
        }
        size_t size = MIN(source->size, room - filled);
        memcpy(block + filled, source->data, size);
        if (source == &request->unsent[1])
            spool_forget(&request->finished, (span){source->data, size});
        *source = (span){source->data + size, source->size - size};
        filled += size;
    }
    request->sent += filled;
    return filled ? (ssize_t)filled : MHD_CONTENT_READER_END_OF_STREAM;
}

static ssize_t read_block(void *closure, UNUSED uint64_t position, char *block, size_t room) {
    http_request *request = closure;
    client_pause(request->client);
    ssize_t size = fill(request, block, room);
    client_resume(request->client, MAX(size, 0));
    return size;
}

static void add_common_headers(http_request *request) {
    const http_server *server = request->server;
    http_add_header(request, "X-Request-Id", request->id);
    http_add_header(request, "X-Content-Type-Options", "nosniff");
    if (server->settings->cors_origins) http_add_header(request, "Vary", "Origin");
    if (request->cors_origin) {
        http_add_header(request, "Access-Control-Allow-Origin", request->cors_origin);
        http_add_header(request, "Access-Control-Expose-Headers",
                        "ETag, Graphkin-Kernel, Graphkin-Provisional, Graphkin-Warnings, "
                        "X-Request-Id, Location, "
                        "Retry-After, Content-Disposition");
    }
    if (server->draining || client_is_surplus(request->client))
        http_add_header(request, "Connection", "close");
}

static bool attach_headers(const buffer *headers, struct MHD_Response *response) {
    if (headers->failed) return false;
    for (const char *name = headers->data, *value; name < headers->data + headers->size;
         name = strchr(value, '\0') + 1) {
        value = strchr(name, '\0') + 1;
        if (!MHD_add_response_header(response, name, value)) return false;
    }
    return true;
}

/* Makes the whole response out of `content`, followed by what is left of a stream. */
static bool respond(http_request *request, unsigned status, failure *why) {
    buffer *content = &request->content;
    if (content->failed) return failure_no_memory(why);
    uint64_t size =
        request->stream ? request->stream->size : content->size + request->finished.size;
    request->status = status;
    if (size == content->size && !request->stream && size <= SMALL_REPLY) {
        request->response =
            MHD_create_response_from_buffer(size, content->data, MHD_RESPMEM_PERSISTENT);
        request->sent = size;
    } else {
        request->response =
            MHD_create_response_from_callback(size, BLOCK, read_block, request, NULL);
        request->unsent[0] = buffer_span(content);
    }
    add_common_headers(request);
    if (!request->response || !attach_headers(&request->headers, request->response))
        return failure_no_memory(why);
    /* Or libmicrohttpd would send the last chunk of the body that it leaves out. */
    if (size == STREAM_UNKNOWN_SIZE && strcmp(request->method, "HEAD") == 0)
        MHD_set_response_options(request->response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    return true;
}

bool http_reply(http_request *request, unsigned status, const char *content_type, buffer *body,
                failure *why) {
    request->content = *body;
    *body = (buffer){0};
    if (content_type) http_add_header(request, "Content-Type", content_type);
    return respond(request, status, why);
}

void http_update_reply(http_request *request, buffer *body) {
    struct MHD_Response *newer =
        body->failed
            ? NULL
            : MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_MUST_COPY);
    if (newer && attach_headers(&request->headers, newer)) {
        MHD_destroy_response(request->response);
        request->response = newer;
        request->sent = body->size;
    } else if (newer) {
        MHD_destroy_response(newer);
    }
    buffer_free(body);
}

/* Whether some hop on the way back speaks HTTP/1.0, where a body without a length ends with the
 * connection, so that a part looks like the whole. Proxies name their clients' versions in Via. */
static bool needs_length(const http_request *request) {
    const char *via = http_header(request, "Via");
    return strcmp(request->method, "HEAD") != 0 &&
           (request->is_http_1_0 || list_contains(via, (span){"1.0", 3}, strncmp) ||
            list_contains(via, (span){"HTTP/1.0", 8}, strncmp));
}

/* Runs the rest of the stream into a spool, which is then sent in its place. */
static bool finish_stream(http_request *request, failure *why) {
    spool *rest = &request->finished;
    bool ok = disk_has_room(rest->directory, request->stream->least_size, "the reply", why);
    while (ok && request->stream)
        ok = context_continue(&request->context, why) &&
             spool_append(rest, request->unsent[1], why) && next_piece(request, why);
    if (ok && spool_seal(rest, why)) {
        request->unsent[1] = rest->bytes;
        return true;
    }
    return why->kind == FAILURE_DISK_FULL && needs_length(request) &&
           failure_set(why, FAILURE_DISK_FULL, "disk_full",
                       "Over HTTP/1.0 a reply waits on disk until it is whole, and the disk has no "
                       "room for this one. Use HTTP/1.1, in any proxy too.");
}

/* Generated clients know no binary type but this one, so a download takes it if Accept prefers. */
static const char *type_to_send(const http_request *request, const stream *body) {
    static const char BYTES[] = "application/octet-stream";
    bool is_download = strcmp(request->route->method, "GET") == 0 &&
                       strcmp(body->content_type, "application/json") != 0;
    return is_download &&
                   http_preference(request, BYTES) > http_preference(request, body->content_type)
               ? BYTES
               : body->content_type;
}

bool http_reply_stream(http_request *request, stream *body, failure *why) {
    request->stream = body;
    span *piece = &request->unsent[1];
    bool ok = body->next(body, piece, why);
    http_add_header(request, "Content-Type", type_to_send(request, body));
    for (size_t i = 0; i < COUNT_OF(body->headers) && body->headers[i].name; i++)
        http_add_header(request, body->headers[i].name, body->headers[i].value);
    while (ok && piece->size && request->content.size + piece->size <= SMALL_REPLY) {
        buffer_append(&request->content, piece->data, piece->size);
        ok = body->next(body, piece, why);
    }
    if (ok && !piece->size) close_stream(request);
    if (ok && request->stream &&
        (body->may_fail_late || (body->size == STREAM_UNKNOWN_SIZE && needs_length(request))))
        ok = finish_stream(request, why);
    if (ok && respond(request, MHD_HTTP_OK, why)) return true;
    close_stream(request);
    return false;
}

void reply_free(http_request *request) {
    if (request->response) MHD_destroy_response(request->response);
    request->response = NULL;
    close_stream(request);
    spool_free(&request->finished);
    buffer_free(&request->content);
    buffer_free(&request->headers);
    request->unsent[0] = request->unsent[1] = (span){0};
    request->sent = 0;
}

/* Replaces whatever reply was under way. */
static bool reply_with_problem(http_request *request) {
    failure_kind kind = request->why.kind;
    /* The router adds Allow before it fails, and that header must stay. */
    if (request->response || kind != FAILURE_NOT_ALLOWED) reply_free(request);
    if (kind == FAILURE_UNAUTHORIZED) http_add_header(request, "WWW-Authenticate", "Bearer");
    if (kind == FAILURE_BUSY) http_add_header(request, "Retry-After", "1");
    json_writer body = {0};
    http_write_problem(&body, &request->why);
    write_end_document(&body);
    return http_reply(request, http_status_of(kind), PROBLEM_TYPE, &body.text, &request->why);
}

enum MHD_Result reply_send(http_request *request) {
    if ((request->response && !request->why.kind) || reply_with_problem(request))
        return MHD_queue_response(request->connection, request->status, request->response);
    failure_no_memory(&request->why);
    request->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    return MHD_queue_response(request->connection, request->status, request->server->out_of_memory);
}

struct MHD_Response *reply_for_out_of_memory(void) {
    failure why;
    json_writer body = {0};
    failure_no_memory(&why);
    http_write_problem(&body, &why);
    struct MHD_Response *response =
        body.text.failed ? NULL
                         : MHD_create_response_from_buffer(body.text.size, body.text.data,
                                                           MHD_RESPMEM_MUST_COPY);
    buffer_free(&body.text);
    if (!response || (MHD_add_response_header(response, "Content-Type", PROBLEM_TYPE) &&
                      MHD_add_response_header(response, "Retry-After", "1")))
        return response;
    MHD_destroy_response(response);
    return NULL;
}
