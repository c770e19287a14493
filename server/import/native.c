/* The service's own format, in and out:
 *
 *   {"id": "ethanol", "nodes": ["C", "C", "O"], "edges": [[0, 1], [1, 2, "single"]]}
 *
 * Its labels are not attributes, so a name in node_label or edge_label does not bear on it. */
#include "server/import/formats.h"
#include "server/json/write.h"

static const char *native_label(reader *self, const json_t *value, failure *why) {
    if (json_is_string(value)) return json_string_value(value);
    bool numeric = json_is_number(value) || json_array_size(value);
    for (size_t i = 0; i < json_array_size(value); i++)
        numeric &= json_is_number(json_array_get(value, i));
    if (numeric) return label_text(value, &self->label);
    read_mismatch(value, "a label that is a string or a number", why);
    return NULL;
}

static bool read_vertices(reader *self, const json_t *nodes, const json_t *ids, failure *why) {
    size_t count = json_array_size(nodes);
    if (!json_is_array(nodes))
        return read_mismatch(nodes, "\"nodes\" to be a list of labels", why) ||
               failure_under_key(why, "nodes");
    if (!reader_expect_vertices(self, count, why)) return failure_under_key(why, "nodes");
    if (ids && (!json_is_array(ids) || json_array_size(ids) != count))
        return read_mismatch(ids, "\"node_ids\" to be a list as long as \"nodes\"", why) ||
               failure_under_key(why, "node_ids");

    for (size_t v = 0; v < count; v++) {
        const char *label = native_label(self, json_array_get(nodes, v), why);
        if (!label) return failure_under_index(why, v) || failure_under_key(why, "nodes");
        if (reader_drops(self, &self->node_label, *label)) label = "";
        char number[NUMBER_TEXT_SIZE];
        const char *id = ids ? json_as_name(json_array_get(ids, v), number) : NULL;
        if (ids && !id
                ? !read_mismatch(json_array_get(ids, v), "an id that is a string or a number", why)
                : !reader_add_vertex(self, label, id, why))
            return failure_under_index(why, v) || failure_under_key(why, "node_ids");
    }
    return true;
}

static bool read_edge(reader *self, const json_t *edge, failure *why) {
    size_t size = json_array_size(edge);
    if (size != 2 && size != 3)
        return read_mismatch(edge, "an edge as [from, to] or [from, to, label]", why);
    uint32_t ends[2];
    for (size_t i = 0; i < 2; i++)
        if (!reader_position(self, json_array_get(edge, i), &ends[i], why))
            return failure_under_index(why, i);
    const json_t *given = json_array_get(edge, 2);
    const char *label = given && !json_is_null(given) ? native_label(self, given, why) : "";
    if (!label) return failure_under_index(why, 2);
    builder_add_edge(&self->builder, ends[0], ends[1],
                     reader_drops(self, &self->edge_label, *label) ? "" : label);
    return true;
}

bool read_native(reader *self, const json_t *object, failure *why) {
    json_t *nodes, *edges = read_member(object, "edges");
    if (!read_known_keys(
            object, WORDS("nodes", "edges", "id", "class", "meta", "node_ids", "directed"), why) ||
        !read_required(object, "nodes", &nodes, why) || !reader_take_common(self, object, why) ||
        !read_vertices(self, nodes, read_member(object, "node_ids"), why))
        return false;
    if (edges && !json_is_array(edges))
        return read_mismatch(edges, "\"edges\" to be a list", why) ||
               failure_under_key(why, "edges");
    for (size_t e = 0, count = json_array_size(edges); e < count; e++)
        if (!read_edge(self, json_array_get(edges, e), why))
            return failure_under_index(why, e) || failure_under_key(why, "edges");
    return true;
}

void export_meta(json_writer *out, const graph *subject) {
    metadata_field entry;
    write_begin_object(out);
    for (span rest = graph_metadata(subject); metadata_next(&rest, &entry);) {
        const char *json = entry.spelling ? entry.spelling : entry.text;
        write_key(out, entry.key);
        if (entry.type == METADATA_TEXT)
            write_string(out, entry.text);
        else
            write_serialized(out, (span){json, strlen(json)});
    }
    write_end_object(out);
}

static void export_texts(json_writer *out, const char *key, const char *const *texts,
                         const uint32_t *order, uint32_t count) {
    write_begin_list_member(out, key);
    for (uint32_t i = 0; i < count; i++) write_string(out, texts[order ? order[i] : i]);
    write_end_list(out);
}

static void export_edges(json_writer *out, const graph_contents *contents) {
    write_begin_list_member(out, "edges");
    for (uint32_t e = 0; e < contents->listed_edge_count; e++) {
        graph_edge edge = contents->edges[e];
        write_begin_list(out);
        write_integer(out, edge.from);
        write_integer(out, edge.to);
        if (*contents->edge_labels[edge.label])
            write_string(out, contents->edge_labels[edge.label]);
        write_end_list(out);
    }
    write_end_list(out);
}

void export_graph(json_writer *out, const graph *subject) {
    graph_contents contents;
    if (!graph_unpack(subject, &contents, &(failure){0})) {
        out->text.failed = true;
        return;
    }
    write_begin_object(out);
    if (*graph_id(subject)) write_string_member(out, "id", graph_id(subject));
    export_texts(out, "nodes", contents.labels, contents.label_of, contents.vertex_count);
    if (contents.vertex_ids)
        export_texts(out, "node_ids", contents.vertex_ids, NULL, contents.vertex_count);
    export_edges(out, &contents);
    if (graph_class(subject)) write_string_member(out, "class", graph_class(subject));
    if (graph_metadata(subject).size) {
        write_key(out, "meta");
        export_meta(out, subject);
    }
    write_end_object(out);
    graph_contents_free(&contents);
}
