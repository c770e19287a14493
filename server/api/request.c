#include "server/api/request.h"

#include <stdio.h>

#include "server/json/kernel.h"
#include "server/json/parse.h"
#include "server/service/catalog.h"

json_t *request_object(http_request *request, const char *const *known, failure *why) {
    span text = http_body(request)->bytes;
    json_t *body =
        parse_json(text.size ? text : (span){"{}", 2}, http_context(request), &(size_t){0}, why);
    if (body && read_known_keys(body, known, why)) return body;
    json_decref(body);
    return NULL;
}

bool read_time_limit(const json_t *body, const config *settings, work_context *context,
                     failure *why) {
    enum { DEFAULT_SECONDS = 30 };
    double most = (double)settings->max_time_limit, seconds = MIN(DEFAULT_SECONDS, most);
    if (!read_number(body, "time_limit", &seconds, why)) return false;
    if (seconds > 0 && seconds <= most) return context->time_limit = seconds, true;
    char expected[80];
    snprintf(expected, sizeof expected, "seconds above 0 and up to %.0f (--max-time-limit)", most);
    read_mismatch(read_member(body, "time_limit"), expected, why);
    return failure_under_key(why, "time_limit");
}

bool request_corpus(const http_request *request, corpus_view *view, failure *why) {
    return catalog_look(request_service(request)->catalog, http_path_value(request, "corpus"), view,
                        why);
}

bool request_check_name(const http_request *request, const char *part, failure *why) {
    const char *name = http_path_value(request, part);
    bool plain = strspn(name, ".") != strlen(name) && strlen(name) <= MAX_NAME_BYTES;
    for (const char *at = name; *at; at++) plain = plain && (unsigned char)*at >= ' ' && *at != '/';
    return plain || failure_set(why, FAILURE_INVALID, "invalid_name",
                                "A %s's name is at most %d bytes, has no slash or control "
                                "character, and is more than dots.",
                                part, MAX_NAME_BYTES);
}

bool request_choice(const http_request *request, const char *key, const char *const *choices,
                    unsigned *result, failure *why) {
    const char *value = http_query_value(request, key);
    if (!value) return true;
    json_t *wrapped = json_pack("{ss}", key, value);
    bool read = wrapped ? read_choice(wrapped, key, choices, result, why) : failure_no_memory(why);
    if (!read) why->pointer[0] = '\0'; /* it is not in the body */
    json_decref(wrapped);
    return read;
}

static bool read_attribute_name(const http_request *request, const char *key,
                                char name[static MAX_OPTION_BYTES], failure *why) {
    const char *value = http_query_value(request, key);
    return !value || snprintf(name, MAX_OPTION_BYTES, "%s", value) < MAX_OPTION_BYTES ||
           failure_set(why, FAILURE_INVALID, "invalid_value", "?%s takes at most %d bytes.", key,
                       MAX_OPTION_BYTES - 1);
}

bool request_reading(const http_request *request, reading_options *reading, import_options *options,
                     failure *why) {
    enum { KEEP, IGNORE, REFUSE };
    unsigned direction = reading->ignore_direction   ? IGNORE
                         : reading->refuse_direction ? REFUSE
                                                     : KEEP;
    if (!read_attribute_name(request, "node_label", reading->node_label, why) ||
        !read_attribute_name(request, "edge_label", reading->edge_label, why) ||
        !read_attribute_name(request, "node_attributes", reading->node_attributes, why) ||
        !read_attribute_name(request, "edge_weight", reading->edge_weight, why) ||
        !request_choice(request, "direction", WORDS("keep", "ignore", "refuse"), &direction, why))
        return false;
    reading->ignore_direction = direction == IGNORE;
    reading->refuse_direction = direction == REFUSE;
    const config *limits = request_service(request)->config;
    *options = (import_options){
        .node_label = *reading->node_label ? reading->node_label : NULL,
        .edge_label = *reading->edge_label ? reading->edge_label : NULL,
        .node_attributes = *reading->node_attributes ? reading->node_attributes : NULL,
        .edge_weight = *reading->edge_weight ? reading->edge_weight : NULL,
        .ignore_direction = reading->ignore_direction,
        .refuse_direction = reading->refuse_direction,
        .max_body = limits->max_body,
        .max_graph_bytes = limits->max_graph_bytes,
        .max_vertices = limits->max_vertices,
    };
    return true;
}

preconditions request_preconditions(const http_request *request) {
    return (preconditions){http_header(request, "If-Match"), http_header(request, "If-None-Match")};
}

bool reply_deleted(http_request *request, const char *name, failure *why) {
    json_writer out = {0};
    write_begin_object(&out);
    write_string_member(&out, "name", name);
    write_boolean_member(&out, "deleted", true);
    write_end_object(&out);
    return reply_json(request, 200, &out, why);
}

bool write_graph(http_request *request, json_writer *out, const graph *subject, failure *why) {
    /* A vertex or an edge packs into a few bytes, and takes about this many more as JSON. */
    size_t bytes =
        subject->size + (size_t)subject->vertex_count * 8 + (size_t)subject->edge_count * 16;
    if (!context_reserve(http_context(request), bytes, why)) return false;
    export_graph(out, subject);
    return true;
}

bool reply_tagged(http_request *request, unsigned status, etag tag, json_writer *body,
                  failure *why) {
    if (*tag.text) http_add_header(request, "ETag", tag.text);
    return reply_json(request, status, body, why);
}

bool reply_representation(http_request *request, etag tag, json_writer *body, failure *why) {
    preconditions conditions = request_preconditions(request);
    bool not_modified;
    /* A 304 is given the body too, since it states the body's length. */
    if (preconditions_check(&conditions, tag, &not_modified, why))
        return reply_tagged(request, not_modified ? 304 : 200, tag, body, why);
    buffer_free(&body->text);
    return false;
}

bool reply_untagged_stream(http_request *request, stream *body, failure *why) {
    preconditions conditions = request_preconditions(request);
    bool not_modified, met = preconditions_check(&conditions, UNTAGGED, &not_modified, why);
    if (met && !not_modified) return http_reply_stream(request, body, why);
    body->close(body);
    return met && http_reply(request, 304, NULL, &(buffer){0}, why);
}

static bool key_may_use(const void *request, const char *name) {
    return http_key_covers(request, name);
}

bool request_kernel(const http_request *request, const json_t *given, corpus *own,
                    kernel_choice *chosen, work_context *context, failure *why) {
    return (read_kernel(given, true, &chosen->spec, why) || failure_under_key(why, "kernel")) &&
           resolve_named(request_service(request), own, key_may_use, request, chosen, context, why);
}
