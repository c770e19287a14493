/* GraphML. Attributes are declared once for the document, and given by key:
 *
 *   <key id="d0" for="node" attr.name="label" attr.type="string"><default>C</default></key>
 *   <graph edgedefault="undirected"><node id="a"><data key="d0">O</data></node>... */
#include "server/import/xml_graph.h"

static const char *const DOMAINS[] = {"graph", "node", "edge"};

typedef struct {
    xml_document document;
    xml_keys keys[COUNT_OF(DOMAINS)];
} graphml_state;

static bool recognize_graphml(span head, const import_options *options) {
    (void)options;
    return xml_has_root(head, "graphml");
}

static bool open_graphml(record_scanner *scanner, failure *why) {
    graphml_state *self = scanner->state;
    if (!xml_open(scanner, why)) return false;
    EACH_CHILD(key, xml_root(&self->document.frame)) {
        const char *domain = xml_attribute(key, "for");
        for (size_t i = 0; i < COUNT_OF(DOMAINS) && xml_is(key, "key"); i++)
            if ((!domain || !strcmp(domain, "all") || !strcmp(domain, DOMAINS[i])) &&
                !xml_keys_add(&self->keys[i], xml_attribute(key, "id"),
                              xml_attribute(key, "attr.name"), xml_attribute(key, "attr.type"),
                              xml_child(key, "default"), why))
                return false;
    }
    return true;
}

static void close_graphml(void *state) {
    graphml_state *self = state;
    for (size_t i = 0; i < COUNT_OF(DOMAINS); i++) xml_keys_free(&self->keys[i]);
    xml_close(&self->document);
}

/* yEd's data says how to draw an element, and holds the text that is written on it. */
static bool take_drawn_label(const xml_element *data, json_t *attributes) {
    for (const xml_element *each = data; each < xml_after(data); each++)
        if ((xml_is(each, "NodeLabel") || xml_is(each, "EdgeLabel")) && *each->text)
            return json_object_get(attributes, "label") ||
                   !json_object_set_new(attributes, "label", json_string_nocheck(each->text));
    return true;
}

static bool describe(const void *closure, const xml_element *element, json_t *attributes) {
    const xml_keys *keys = ((const graphml_state *)closure)->keys;
    keys += xml_is(element, "node") ? 1 : xml_is(element, "edge") ? 2 : 0;
    bool ok = xml_keys_set_defaults(keys, attributes);
    EACH_CHILD(data, element) {
        const char *key = xml_attribute(data, "key");
        if (!ok || !key || !xml_is(data, "data")) continue;
        if (data->descendants)
            ok = take_drawn_label(data, attributes);
        else if (*data->text)
            ok = xml_keys_set(keys, key, data->text, attributes);
    }
    return ok;
}

static bool read_graphml(reader *self, const void *state, record *source, failure *why) {
    static const xml_dialect GRAPHML = {"source", "target", "directed", "hyperedge", describe};
    xml_tree tree = {.claim = {self->context}};
    bool ok = xml_parse_graph(state, source->text, &tree, why);
    const char *edges = ok ? xml_attribute(xml_root(&tree), "edgedefault") : NULL;
    ok = ok && xml_read_graph(self, xml_root(&tree), edges && !strcmp(edges, "directed"), &GRAPHML,
                              state, why);
    xml_tree_free(&tree);
    return ok;
}

const upload_format FORMAT_GRAPHML = {
    .name = "graphml",
    .recognize = recognize_graphml,
    .state_size = sizeof(graphml_state),
    .open = open_graphml,
    .close = close_graphml,
    .cut = xml_cut,
    .read = read_graphml,
};
