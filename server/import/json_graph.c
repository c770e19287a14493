#include "server/import/json_graph.h"

#include "server/import/molecule.h"

static bool read_by_content(reader *self, const json_t *value, failure *why) {
    const json_t *first_node = json_array_get(json_object_get(value, "nodes"), 0);
    if (first_node && !json_is_object(first_node)) return read_native(self, value, why);
    if (is_cytoscape(value)) return read_cytoscape(self, value, why);
    if (is_geometric(value)) return read_geometric(self, value, why);
    if (is_node_link(value)) return read_node_link(self, value, why);
    if (is_molecule(value)) return read_molecule(self, value, why);
    if (json_is_object(value)) return read_native(self, value, why);
    return read_mismatch(value, "a graph, such as {\"nodes\": [\"C\", \"O\"], \"edges\": [[0, 1]]}",
                         why);
}

/* JSON Graph Format wraps one graph as {"graph": ...}, or any number as {"graphs": [...]}. */
bool read_json_graph(reader *self, const json_t *value, failure *why) {
    if (json_object_get(value, "nodes") || is_cytoscape(value) || is_geometric(value))
        return read_by_content(self, value, why);
    const json_t *one = read_member(value, "graph"), *list = read_member(value, "graphs");
    self->wrapped |= one || list;
    if (list && json_array_size(list) != 1)
        return read_mismatch(list, json_is_array(list) ? "one graph here" : "a list of graphs",
                             why) ||
               failure_under_key(why, "graphs");
    if (list)
        return reader_take_envelope(self, value, "graphs", why) &&
               (read_by_content(self, json_array_get(list, 0), why) ||
                failure_under_index(why, 0) || failure_under_key(why, "graphs"));
    if (!one) return read_by_content(self, value, why);
    return reader_take_envelope(self, value, "graph", why) &&
           reader_take_common(self, value, why) &&
           (read_by_content(self, one, why) || failure_under_key(why, "graph"));
}
