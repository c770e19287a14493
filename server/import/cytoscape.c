/* Cytoscape.js, and the .cyjs files of Cytoscape's desktop program. Elements come as one flat list
 * or as {"nodes": [...], "edges": [...]}, alone or under "elements":
 *
 *   [{"data": {"id": "a"}}, {"data": {"source": "a", "target": "a"}}] */
#include "server/import/elements.h"
#include "server/import/json_graph.h"

static const json_t *data_of(const json_t *item) { return json_object_get(item, "data"); }

bool is_cytoscape(const json_t *value) {
    const json_t *first = json_array_get(json_object_get(value, "nodes"), 0);
    if (first)
        return json_object_get(data_of(first), "id") && !json_object_get(first, "id") &&
               !json_object_get(first, "key");
    return json_object_get(value, "elements") || json_is_object(data_of(json_array_get(value, 0)));
}

static bool is_edge(const json_t *item) {
    const char *group = json_string_value(json_object_get(item, "group"));
    if (group && is_one_of(group, WORDS("nodes", "edges"))) return *group == 'e';
    return json_object_get(data_of(item), "source") && json_object_get(data_of(item), "target");
}

/* Reads the nodes or the edges of a flat list, or those that an object holds under their name. */
static bool read_group(elements *parts, const json_t *holder, bool edges, failure *why) {
    const char *key = edges ? "edges" : "nodes";
    bool flat = json_is_array(holder), ok = true;
    const json_t *list = flat ? holder : read_member(holder, key);
    if (list && !json_is_array(list)) ok = read_mismatch(list, "a list of elements", why);
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(list) && !edges; i++)
        count += !flat || !is_edge(json_array_get(list, i));
    ok = ok && reader_expect_vertices(parts->reader, count, why);
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        element found = {data_of(item), item, .more_is_style = true};
        if (flat && is_edge(item) != edges) continue;
        if (!json_is_object(found.own))
            ok = read_mismatch(item, "an element with its \"data\"", why);
        else if (edges ? !elements_add_edge(parts, found, why)
                       : !elements_add_node(parts, found, NULL, why))
            ok = failure_under_key(why, "data");
        if (!ok) failure_prepend_index(why, i);
    }
    ok = ok && (edges || elements_check_labels(parts, why));
    return ok || (!flat && failure_under_key(why, key));
}

/* NetworkX, which alone says "multigraph", joins nodes by their "value". Their "id" is Python's
 * text for that value, or any attribute of that name. */
static const char *choose_id_key(const json_t *value, const json_t *holder) {
    const json_t *nodes = json_object_get(holder, "nodes");
    const json_t *edge = json_array_get(json_object_get(holder, "edges"), 0);
    for (size_t v = 0; v < json_array_size(nodes) && json_object_get(value, "multigraph"); v++)
        if (json_equal(json_object_get(data_of(json_array_get(nodes, v)), "value"),
                       json_object_get(data_of(edge), "source")))
            return "value";
    return "id";
}

static bool read_elements(reader *self, const json_t *value, const json_t *holder, failure *why) {
    elements parts = {.reader = self, .id_key = choose_id_key(value, holder)};
    bool ok = read_group(&parts, holder, false, why) && read_group(&parts, holder, true, why);
    elements_end(&parts);
    return ok;
}

bool read_cytoscape(reader *self, const json_t *value, failure *why) {
    const json_t *inner = json_object_get(value, "elements");
    /* What cy.json() and the desktop program say about the view and about themselves. */
    const char *const *known =
        WORDS("data", "elements", "nodes", "edges", "multigraph", "format_version", "generated_by",
              "target_cytoscapejs_version", "style", "layout", "renderer", "zoom", "minZoom",
              "maxZoom", "pan", "zoomingEnabled", "userZoomingEnabled", "panningEnabled",
              "userPanningEnabled", "boxSelectionEnabled");
    if (!reader_take_common(self, value, why) ||
        !reader_take_attributes(self, value, "data", why) ||
        !reader_take_others(self, value, known, inner || read_member(value, "edges"), why))
        return false;
    if (!inner) return read_elements(self, value, value, why);
    if (json_object_get(value, "nodes") || json_object_get(value, "edges"))
        return failure_set(why, FAILURE_INVALID, "unknown_key",
                           "The graph has nodes or edges beside its \"elements\". Move them in.");
    return ((json_is_array(inner) || read_known_keys(inner, WORDS("nodes", "edges"), why)) &&
            read_elements(self, value, inner, why)) ||
           failure_under_key(why, "elements");
}
