#include "server/api/request.h"

#include <stdio.h>

#include "server/json/parse.h"
#include "server/service/catalog.h"

enum { MAX_NAME_BYTES = 200 };

json_t *request_object(http_request *request, const char *const *known, failure *why) {
    span text = http_body(request)->bytes;
    json_t *body =
        parse_json(text.size ? text : (span){"{}", 2}, http_context(request), &(size_t){0}, why);
    if (body && read_known_keys(body, known, why)) return body;
    json_decref(body);
    return NULL;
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
    unsigned ignore = reading->ignore_direction;
    if (!read_attribute_name(request, "node_label", reading->node_label, why) ||
        !read_attribute_name(request, "edge_label", reading->edge_label, why) ||
        !request_choice(request, "direction", WORDS("refuse", "ignore"), &ignore, why))
        return false;
    reading->ignore_direction = ignore;
    const config *limits = request_service(request)->config;
    *options = (import_options){
        .node_label = *reading->node_label ? reading->node_label : NULL,
        .edge_label = *reading->edge_label ? reading->edge_label : NULL,
        .ignore_direction = reading->ignore_direction,
        .max_body = limits->max_body,
        .max_graph_bytes = limits->max_graph_bytes,
        .max_vertices = limits->max_vertices,
    };
    return true;
}

void write_deleted(json_writer *out, const char *name) {
    write_begin_object(out);
    write_string_member(out, "name", name);
    write_boolean_member(out, "deleted", true);
    write_end_object(out);
}
