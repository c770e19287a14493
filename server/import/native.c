/* The service's own format, in and out:
 *
 *   {"id": "ethanol", "nodes": ["C", "C", "O"], "edges": [[0, 1], [1, 2, "single"]],
 *    "directed": true, "edge_weights": [0.5, 9], "node_attributes": [[0.1], [0.3], [0]]}
 *
 * It has no attributes to choose from, so an option that names one does not bear on it. */
#include <stdio.h>

#include "server/import/json_graph.h"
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

/* Finds the optional list under `key`, which has an item for each item of `other`. */
static bool read_parallel_list(const json_t *object, const char *key, const char *other,
                               const json_t **list, failure *why) {
    *list = read_member(object, key);
    size_t count = json_array_size(json_object_get(object, other));
    if (!*list || (json_is_array(*list) && json_array_size(*list) == count)) return true;
    char expected[80];
    snprintf(expected, sizeof expected, "\"%s\" to be a list as long as \"%s\"", key, other);
    return read_mismatch(*list, expected, why) || failure_under_key(why, key);
}

static bool read_vertices(reader *self, const json_t *object, const json_t *nodes, failure *why) {
    size_t count = json_array_size(nodes);
    const json_t *ids, *measurements;
    if (!json_is_array(nodes))
        return read_mismatch(nodes, "\"nodes\" to be a list of labels", why) ||
               failure_under_key(why, "nodes");
    if (!reader_expect_vertices(self, count, why)) return failure_under_key(why, "nodes");
    if (!read_parallel_list(object, "node_ids", "nodes", &ids, why) ||
        !read_parallel_list(object, "node_attributes", "nodes", &measurements, why))
        return false;
    if (reader_drops(self, &self->node_attributes, measurements)) measurements = NULL;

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
        if (!measurements) continue;
        const json_t *row = json_array_get(measurements, v);
        if (!reader_measure_vertex(self, &row, 1, why))
            return failure_under_index(why, v) || failure_under_key(why, "node_attributes");
    }
    return true;
}

static bool read_edge(reader *self, const json_t *edge, uint32_t ends[static 2], const char **label,
                      failure *why) {
    size_t size = json_array_size(edge);
    if (size != 2 && size != 3)
        return read_mismatch(edge, "an edge as [from, to] or [from, to, label]", why);
    for (size_t i = 0; i < 2; i++)
        if (!reader_position(self, json_array_get(edge, i), &ends[i], why))
            return failure_under_index(why, i);
    const json_t *given = json_array_get(edge, 2);
    *label = given && !json_is_null(given) ? native_label(self, given, why) : "";
    if (!*label) return failure_under_index(why, 2);
    if (reader_drops(self, &self->edge_label, **label)) *label = "";
    return true;
}

static bool read_edges(reader *self, const json_t *object, failure *why) {
    const json_t *edges = read_member(object, "edges"), *weights;
    if (edges && !json_is_array(edges))
        return read_mismatch(edges, "\"edges\" to be a list", why) ||
               failure_under_key(why, "edges");
    if (!read_parallel_list(object, "edge_weights", "edges", &weights, why)) return false;
    if (reader_drops(self, &self->edge_weight, weights)) weights = NULL;
    for (size_t e = 0, count = json_array_size(edges); e < count; e++) {
        uint32_t ends[2];
        const char *label = "";
        double weight;
        if (!read_edge(self, json_array_get(edges, e), ends, &label, why))
            return failure_under_index(why, e) || failure_under_key(why, "edges");
        if ((weights && !read_weight(json_array_get(weights, e), &weight, why)) ||
            !reader_add_edge(self, ends, label, self->directed, weights ? &weight : NULL, why))
            return failure_under_index(why, e) || failure_under_key(why, "edge_weights");
    }
    return true;
}

bool read_native(reader *self, const json_t *object, failure *why) {
    const char *const *known = WORDS("nodes", "edges", "id", "class", "meta", "node_ids",
                                     "directed", "edge_weights", "node_attributes");
    json_t *nodes;
    return read_known_keys(object, known, why) && read_required(object, "nodes", &nodes, why) &&
           reader_take_common(self, object, why) && read_vertices(self, object, nodes, why) &&
           read_edges(self, object, why);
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

static void export_numbers(json_writer *out, const graph_contents *contents) {
    if (contents->weights) {
        write_key(out, "edge_weights");
        write_numbers(out, contents->weights, contents->listed_edge_count);
    }
    if (!contents->measurements) return;
    size_t width = contents->measurement_count;
    write_begin_list_member(out, "node_attributes");
    for (size_t v = 0; v < contents->vertex_count; v++)
        write_numbers(out, contents->measurements + v * width, width);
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
    if (subject->flags & GRAPH_DIRECTED) write_boolean_member(out, "directed", true);
    export_numbers(out, &contents);
    if (graph_class(subject)) write_string_member(out, "class", graph_class(subject));
    if (graph_metadata(subject).size) {
        write_key(out, "meta");
        export_meta(out, subject);
    }
    write_end_object(out);
    graph_contents_free(&contents);
}
