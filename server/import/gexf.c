/* GEXF, which is Gephi's. A label and a weight are XML attributes, and others are declared:
 *
 *   <attributes class="node"><attribute id="0" title="mass" type="double"/></attributes>
 *   <node id="a" label="O"><attvalues><attvalue for="0" value="16"/></attvalues></node> */
#include "server/import/xml_graph.h"

typedef struct {
    xml_keys nodes, edges;
} gexf_keys;

static bool recognize_gexf(span head, const import_options *options) {
    (void)options;
    return xml_has_root(head, "gexf");
}

static bool read_keys(gexf_keys *keys, const xml_element *root, failure *why) {
    EACH_CHILD(group, root) {
        const char *class = xml_attribute(group, "class");
        if (!xml_is(group, "attributes") || !class) continue;
        EACH_CHILD(key, group) {
            if (!xml_keys_add(strcmp(class, "edge") ? &keys->nodes : &keys->edges,
                              xml_attribute(key, "id"), xml_attribute(key, "title"),
                              xml_attribute(key, "type"), xml_child(key, "default"), why))
                return false;
        }
    }
    return true;
}

static bool take_own(const xml_element *element, const char *name, const char *type,
                     json_t *attributes) {
    const char *text = xml_attribute(element, name);
    return !text || !*text || !json_object_set_new(attributes, name, xml_value(type, text));
}

static bool describe(const void *closure, const xml_element *element, json_t *attributes) {
    const gexf_keys *all = closure;
    if (xml_is(element, "graph")) return take_own(element, "name", "string", attributes);
    const xml_keys *keys = xml_is(element, "node") ? &all->nodes : &all->edges;
    bool ok = xml_keys_set_defaults(keys, attributes) &&
              take_own(element, "label", "string", attributes) &&
              take_own(element, "kind", "string", attributes) &&
              take_own(element, "weight", "double", attributes);
    const xml_element *values = xml_child(element, "attvalues");
    if (!values) return ok;
    EACH_CHILD(value, values) {
        const char *key = xml_attribute(value, "for"), *text = xml_attribute(value, "value");
        if (!key) key = xml_attribute(value, "id"); /* as in GEXF 1.0 */
        ok = ok && (!key || !text || xml_keys_set(keys, key, text, attributes));
    }
    return ok;
}

static bool has(const xml_element *element, const char *name, const char *value) {
    return xml_attribute(element, name) && !strcmp(xml_attribute(element, name), value);
}

static bool read_gexf(reader *self, const void *state, record *source, failure *why) {
    static const xml_dialect GEXF = {"source", "target", "type", "hyperedge", describe};
    xml_tree tree = {.claim = {self->context}};
    gexf_keys keys = {0};
    bool ok = xml_parse_graph(state, source->text, &tree, why);
    const xml_element *root = xml_root(&tree);
    ok = ok && read_keys(&keys, root, why) &&
         xml_read_graph(self, root, has(root, "defaultedgetype", "directed"), &GEXF, &keys, why);
    warnings_add(&self->warnings, WARNING_UNUSED_TEXT, ok && has(root, "mode", "dynamic"),
                 "times, and all but an attribute's last value");
    xml_keys_free(&keys.nodes);
    xml_keys_free(&keys.edges);
    xml_tree_free(&tree);
    return ok;
}

const upload_format FORMAT_GEXF = {
    .name = "gexf",
    .recognize = recognize_gexf,
    .state_size = sizeof(xml_document),
    .open = xml_open,
    .close = xml_close,
    .cut = xml_cut,
    .read = read_gexf,
};
