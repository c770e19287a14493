/* Node-link JSON, and the formats that differ from it only in where they keep things:
 *
 *   NetworkX, D3   {"graph": {}, "nodes": [{"id": 1}], "links": [{"source": 1, "target": 1}]}
 *   JGF 1          {"metadata": {}, "nodes": [{"id": "a", "metadata": {}}], "edges": [...]}
 *   JGF 2          {"metadata": {}, "nodes": {"a": {"metadata": {}}}, "edges": [...]}
 *   graphology     {"attributes": {}, "nodes": [{"key": "a", "attributes": {}}], "edges": [...]} */
#include "server/import/elements.h"
#include "server/import/json_graph.h"

static const char *const *const ATTRIBUTE_HOLDERS = WORDS("graph", "metadata", "attributes");

bool is_node_link(const json_t *value) {
    const json_t *nodes = json_object_get(value, "nodes");
    if (json_is_object(nodes) || json_array_size(nodes)) return true;
    /* With no nodes to go by, a key of theirs tells. */
    const char *key;
    json_t *member;
    json_object_foreach((json_t *)value, key, member) {
        if (json_is_array(nodes) && (is_one_of(key, ATTRIBUTE_HOLDERS) ||
                                     is_one_of(key, WORDS("links", "options", "label", "type"))))
            return true;
    }
    return false;
}

static const char *choose_id_key(const json_t *nodes, const json_t *edges) {
    const char *key;
    const json_t *first = json_array_get(nodes, 0);
    const json_t *source = edge_end(json_array_get(edges, 0), 0, &key);
    for (size_t v = 0; v < json_array_size(nodes); v++)
        if (read_member(json_array_get(nodes, v), "id")) return "id";
    if (read_member(first, "key")) return "key";
    /* D3's Sankey diagrams join nodes by name. */
    return json_is_string(source) && read_member(first, "name") ? "name" : NULL;
}

/* NetworkX 1 and D3 3 give ends by position even though nodes have ids. NetworkX 1 is known by its
 * "graph" being a list. In other files, ends are positions only if they cannot be ids: every end is
 * a valid position that matches no id, and no id is a number. */
static bool ends_are_positions(reader *self, const json_t *object, const json_t *edges) {
    const json_t *nodes = json_object_get(object, "nodes");
    bool networkx_1 = json_is_array(json_object_get(object, "graph")), differs = false;
    for (size_t v = 0; v < json_array_size(nodes) && !networkx_1; v++)
        if (json_is_number(json_object_get(json_array_get(nodes, v), "id"))) return false;
    for (size_t i = 0; i < 2 * json_array_size(edges); i++) {
        const char *key;
        const json_t *end = edge_end(json_array_get(edges, i / 2), i % 2, &key);
        int64_t position;
        if (!json_as_integer(end, &position) || (uint64_t)position >= json_array_size(nodes))
            return false;
        uint32_t by_id = names_find(&self->vertex_ids, label_text(end, &self->text));
        if (!networkx_1 && by_id != NAMES_ABSENT) return false;
        differs |= by_id != position;
    }
    warnings_add(&self->warnings, WARNING_ENDS_BY_POSITION, differs, NULL);
    return differs;
}

static bool read_nodes(elements *parts, const json_t *nodes, failure *why) {
    const char *id;
    size_t index;
    json_t *node;
    if (!reader_expect_vertices(parts->reader, json_array_size(nodes) + json_object_size(nodes),
                                why))
        return false;
    json_array_foreach(nodes, index, node) {
        if (!elements_add_node(parts, element_of(node), NULL, why))
            return failure_under_index(why, index);
    }
    json_object_foreach((json_t *)nodes, id, node) {
        if (!elements_add_node(parts, element_of(node), id, why)) return failure_under_key(why, id);
    }
    return elements_check_labels(parts, why);
}

static bool read_edges(elements *parts, const json_t *edges, failure *why) {
    if (edges && !json_is_array(edges)) return read_mismatch(edges, "a list of edges", why);
    size_t index;
    json_t *edge;
    json_array_foreach(edges, index, edge) {
        if (!elements_add_edge(parts, element_of(edge), why))
            return failure_under_index(why, index);
    }
    return true;
}

static bool has_type(const json_t *object, const char *type) {
    const char *given = json_string_value(json_object_get(read_member(object, "options"), "type"));
    return given && !strcmp(given, type);
}

/* JSON Graph Format's graphs are directed by default. Graphology's are mixed, which means that an
 * edge is an arc unless it says otherwise. Neither has "links", as D3's undirected graphs do. */
static bool has_arcs_by_default(const elements *parts, const json_t *object) {
    if (has_type(object, "mixed")) return true;
    bool is_jgf = parts->reader->wrapped || json_is_object(json_object_get(object, "nodes"));
    bool is_graphology = parts->id_key && !strcmp(parts->id_key, "key");
    return (is_jgf || is_graphology) && !json_array_size(json_object_get(object, "links"));
}

static bool read_graph_fields(reader *self, const json_t *object, bool has_edges, failure *why) {
    if (!reader_take_common(self, object, why)) return false;
    bool directed = has_type(object, "directed");
    if ((directed || has_type(object, "undirected")) &&
        !reader_state_direction(self, directed, why))
        return failure_under_key(why, "type") || failure_under_key(why, "options");
    for (const char *const *key = ATTRIBUTE_HOLDERS; *key; key++)
        if (!reader_take_attributes(self, object, *key, why)) return false;
    return reader_take_others(self, object,
                              WORDS("nodes", "links", "edges", "multigraph", "options", "graph",
                                    "metadata", "attributes"),
                              has_edges, why);
}

bool read_node_link(reader *self, const json_t *object, failure *why) {
    const json_t *nodes = json_object_get(object, "nodes"), *links = read_member(object, "links");
    if (json_array_size(links) && json_array_size(json_object_get(object, "edges")))
        return failure_set(why, FAILURE_INVALID, "unknown_key",
                           "The graph has both \"links\" and \"edges\". Keep one of them.") ||
               failure_under_key(why, "links");
    const char *edges_key =
        json_array_size(links) || !read_member(object, "edges") ? "links" : "edges";
    const json_t *edges = read_member(object, edges_key);
    elements parts = {.reader = self, .id_key = choose_id_key(nodes, edges)};
    bool ok = read_graph_fields(self, object, edges, why) &&
              (read_nodes(&parts, nodes, why) || failure_under_key(why, "nodes"));
    parts.arcs_by_default = has_arcs_by_default(&parts, object);
    parts.ends_by_position = ok && parts.id_key && ends_are_positions(self, object, edges);
    ok = ok && (read_edges(&parts, edges, why) || failure_under_key(why, edges_key));
    elements_end(&parts);
    return ok;
}
