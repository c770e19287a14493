/* What every handler needs: the service, the corpus that the path names, JSON in and JSON out. */
#pragma once

#include "server/api/routes.h"
#include "server/import/import.h"
#include "server/json/read.h"
#include "server/json/write.h"
#include "server/service/corpus.h"
#include "server/service/resolve.h"

static inline service *request_service(const http_request *request) {
    return http_application(request);
}

/* The body as an object with none but the `known` keys. No body at all is {}. */
json_t *request_object(http_request *request, const char *const *known, failure *why);

/* Gives the work the body's "time_limit", or the default. */
bool read_time_limit(const json_t *body, const config *settings, work_context *context,
                     failure *why);

/* The corpus that the path names. */
bool request_corpus(const http_request *request, corpus_view *view, failure *why);

/* Checks a path segment, such as "corpus", that is about to name something new. */
bool request_check_name(const http_request *request, const char *part, failure *why);

/* The position of a query parameter's value among `choices`. Absent, it leaves `result` alone. */
bool request_choice(const http_request *request, const char *key, const char *const *choices,
                    unsigned *result, failure *why);

/* Lays the request's ?node_label, ?edge_label and ?direction over `reading`, and makes options that
 * point into it. */
bool request_reading(const http_request *request, reading_options *reading, import_options *options,
                     failure *why);

/* Its If-Match and If-None-Match, which live as long as the request. */
preconditions request_preconditions(const http_request *request);

/* Prepares what a DELETE of a corpus or a model answers. */
bool reply_deleted(http_request *request, const char *name, failure *why);

/* Appends a graph to a reply, having claimed the memory for it. */
bool write_graph(http_request *request, json_writer *out, const graph *subject, failure *why);

/* reply_json with an ETag, unless `tag` is empty. */
bool reply_tagged(http_request *request, unsigned status, etag tag, json_writer *body,
                  failure *why);

/* Answers a GET with 200, or with 304 or 412 as its conditions ask. Takes the writer's memory. */
bool reply_representation(http_request *request, etag tag, json_writer *body, failure *why);

/* The same for a stream, which has no tag. It is closed in any case. */
bool reply_untagged_stream(http_request *request, stream *body, failure *why);

/* Takes the writer's memory. */
static inline bool reply_json(http_request *request, unsigned status, json_writer *body,
                              failure *why) {
    write_end_document(body);
    return http_reply(request, status, "application/json", &body->text, why);
}

/* Reads the body's "kernel". A calibration that it names by id may be that of `own`, which may be
 * NULL, or of any corpus that the key may use. The caller releases the spec either way. */
bool request_kernel(const http_request *request, const json_t *given, corpus *own,
                    kernel_choice *chosen, work_context *context, failure *why);
