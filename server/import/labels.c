#include "server/import/labels.h"

static const char *plain_text(const json_t *value, char scratch[static NUMBER_TEXT_SIZE]) {
    if (!value || json_is_null(value)) return "";
    if (json_is_boolean(value)) return json_is_true(value) ? "true" : "false";
    return json_as_name(value, scratch);
}

/* Escapes keep ("a,b", "c") apart from ("a", "b,c"). */
static bool append_part(buffer *out, const json_t *part, bool is_whole) {
    while (json_array_size(part) == 1) part = json_array_get(part, 0);
    if (json_is_array(part)) {
        if (!is_whole) buffer_append_text(out, "[");
        for (size_t i = 0; i < json_array_size(part); i++) {
            if (i) buffer_append_text(out, ",");
            if (!append_part(out, json_array_get(part, i), false)) return false;
        }
        if (!is_whole) buffer_append_text(out, "]");
        return true;
    }
    char number[NUMBER_TEXT_SIZE];
    const char *text = plain_text(part, number);
    for (const char *at = text; at && *at; at++) {
        if (!is_whole && (*at == ',' || *at == '[' || *at == ']' || *at == '\\'))
            buffer_append_text(out, "\\");
        buffer_append(out, at, 1);
    }
    return text;
}

static const char *join_parts(const json_t *const *parts, size_t count, buffer *scratch) {
    if (count == 1 && json_is_string(*parts)) return json_string_value(*parts);
    scratch->size = 0;
    for (size_t i = 0; i < count; i++) {
        if (i) buffer_append_text(scratch, ",");
        if (!append_part(scratch, parts[i], count == 1)) return NULL;
    }
    return terminated(scratch);
}

const char *label_text(const json_t *value, buffer *scratch) {
    return join_parts(&value, 1, scratch);
}

const char *label_of_parts(const json_t *const *parts, size_t count, buffer *scratch,
                           failure *why) {
    const char *label = join_parts(parts, count, scratch);
    if (!label)
        failure_record(why, FAILURE_INVALID, "invalid_value",
                       "Expected a label that is a string, a number or a list, but found an "
                       "object. Name one of its members, as in ?node_label=ATTRIBUTE.MEMBER.");
    return label;
}

bool label_by_degree(graph_builder *builder, failure *why) {
    const given_edge *edges = BUFFER_ITEMS(&builder->edges, given_edge);
    size_t vertex_count = builder_vertex_count(builder);
    size_t edge_count = BUFFER_COUNT(&builder->edges, given_edge);
    /* qsort may take a copy of the pairs. */
    if (!builder_claim(builder,
                       2 * edge_count * sizeof(uint64_t) + vertex_count * sizeof(uint32_t)))
        return builder_check(builder, why);
    uint64_t *pairs = ALLOCATE(uint64_t, edge_count);
    uint32_t *degrees = ALLOCATE_ZEROED(uint32_t, vertex_count);
    bool ok = pairs && degrees;
    if (ok) {
        for (size_t e = 0; e < edge_count; e++) pairs[e] = edge_pair(edges[e].edge);
        qsort(pairs, edge_count, sizeof *pairs, compare_uint64);
        for (size_t e = 0; e < edge_count; e++) {
            uint32_t low = pairs[e] >> 32, high = pairs[e];
            if (e && pairs[e] == pairs[e - 1]) continue;
            degrees[low]++;
            degrees[high] += low != high;
        }
        names_clear(&builder->labels);
        builder->label_of.size = 0;
        for (size_t v = 0; v < vertex_count; v++) {
            char label[NUMBER_TEXT_SIZE];
            *number_format_integer(label, degrees[v]) = '\0';
            builder_add_vertex(builder, label, NULL);
        }
    }
    free(pairs);
    free(degrees);
    return ok || failure_no_memory(why);
}
