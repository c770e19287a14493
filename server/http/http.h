/* What a handler sees of HTTP. This folder is the only code that knows libmicrohttpd.
 *
 * Each connection has a thread, so a handler may block. It runs once the whole body has arrived,
 * which is why a slow uploader holds up nobody. It either replies and returns true, or fills `why`
 * and returns false, and the failure goes out as application/problem+json. */
#pragma once

#include "core/base/context.h"
#include "core/base/spool.h"
#include "core/base/stream.h"
#include "server/json/write.h"

typedef struct http_request http_request;

typedef bool http_handler(http_request *request, failure *why);

/* Which keys a route takes. To read or write, a key must also cover the corpus that the path names
 * as {corpus}, or every corpus if the path names none. So a route is closed to a key with only some
 * corpora unless it is about one of those, or says ACCESS_ANY_KEY. */
typedef enum {
    ACCESS_PUBLIC,  /* needs no key, and is answered under overload too */
    ACCESS_ANY_KEY, /* its handler shows nothing of a corpus without asking http_key_covers */
    ACCESS_READ,
    ACCESS_WRITE,
} http_access;

/* What a route reads of a request. Whatever it does not take never reaches its handler. */
enum {
    TAKES_BODY = 1,
    TAKES_CONDITIONS = 2, /* its handler evaluates If-Match and If-None-Match */
};

typedef struct {
    const char *method;
    const char *path; /* a segment such as {corpus} matches any one segment */
    http_access access;
    http_handler *handle;
    uint64_t takes;         /* the TAKES_ flags */
    const char *query_keys; /* those that it takes, between spaces; any other is an error */
} http_route;

/* What the server was started with. */
void *http_application(const http_request *request);

/* Decoded, valid UTF-8, and alive as long as the request. NULL when absent. */
const char *http_path_value(const http_request *request, const char *name);
const char *http_query_value(const http_request *request, const char *key);

const char *http_header(const http_request *request, const char *name);

/* How much Accept wants a type (RFC 9110, 12.5.1): more is better, and 0 is not at all. Of two
 * types of equal weight, one that is named beats one that a wildcard covers. */
unsigned http_preference(const http_request *request, const char *content_type);

/* Sealed, and inflated if it came gzipped. Empty when there was none. */
const spool *http_body(const http_request *request);

/* Runs on the server's pool and budget, and is cancelled when the client leaves. It lasts until the
 * reply, a stream included, is finished; then whatever it still claims is given back. */
work_context *http_context(http_request *request);

/* Adds a header to the reply that follows. Copies both texts. */
void http_add_header(http_request *request, const char *name, const char *value);

/* Prepares the reply, headers and all, which goes out once the handler has returned true. Takes the
 * buffer's memory whether it succeeds or not, and fails if the buffer has.
 *
 * After it succeeds, nothing on the way out can fail for lack of memory. So a handler that writes
 * may call this first and commit afterwards. If the commit fails, the handler returns false: the
 * prepared reply is dropped, headers and all, and the problem goes out instead. */
bool http_reply(http_request *request, unsigned status, const char *content_type, buffer *body,
                failure *why);

/* Gives a prepared reply a newer, short body if memory allows, and otherwise leaves it as it was.
 * Takes the buffer's memory. */
void http_update_reply(http_request *request, buffer *body);

/* Replies 200, and closes the stream when done or on failure. The first piece is made before the
 * status goes out, so a failure there is still a proper error. A later one cuts the connection,
 * which the client tells from the missing last chunk or from the length. HTTP/1.0 has no chunks, so
 * there a stream of unknown length is finished into a temporary file before any of it is sent. */
bool http_reply_stream(http_request *request, stream *body, failure *why);

/* The status of a failure, and the failure as an RFC 9457 object. */
unsigned http_status_of(failure_kind kind);
void http_write_problem(json_writer *out, const failure *why);

/* The most that the request's key allows. */
http_access http_granted(const http_request *request);

/* Whether that key may see the corpus of this name or, for NULL, every corpus. */
bool http_key_covers(const http_request *request, const char *corpus);

/* Its name, which is empty on a server without keys. */
const char *http_key_name(const http_request *request);

/* Whether the server would take on new work now. If not, `why` says what stands in the way. */
bool http_ready(const http_request *request, failure *why);

/* Requests, their latency and the connections, in Prometheus's text format. */
void http_write_metrics(const http_request *request, buffer *out);

/* One more, without labels. It is a counter if its name ends in _total, and otherwise a gauge. */
void http_write_metric(buffer *out, const char *name, const char *help, uint64_t value);

/* One with a label comes in parts: its description, then a sample for each text of the label. */
void http_describe_metric(buffer *out, const char *name, const char *help);
void http_write_sample(buffer *out, const char *name, const char *label, const char *text,
                       uint64_t value);
