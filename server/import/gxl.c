/* GXL, the format of the IAM and GREYC graph databases. Each attribute carries its type:
 *
 *   <node id="_1"><attr name="symbol"><string>C</string></attr></node> */
#include "server/import/lines.h"
#include "server/import/xml_graph.h"

static bool recognize_gxl(span head, const import_options *options) {
    (void)options;
    return xml_has_root(head, "gxl");
}

static int compare_texts(const void *a, const void *b) {
    return strcmp((*(const xml_element *const *)a)->text, (*(const xml_element *const *)b)->text);
}

/* IAM pads its strings with spaces. A set or a bag is sorted, since its order means nothing. */
static json_t *value_of(const xml_element *element) {
    if (!is_one_of(element->name, WORDS("seq", "tup", "set", "bag"))) {
        span text = span_trim((span){element->text, strlen(element->text)});
        json_t *value = xml_value(element->name, element->text);
        if (!json_is_string(value)) return value;
        json_decref(value);
        return json_stringn_nocheck(text.data, text.size);
    }
    buffer members = {0};
    EACH_CHILD(member, element) BUFFER_PUSH(&members, const xml_element *, member);
    if (xml_is(element, "set") || xml_is(element, "bag"))
        BUFFER_SORT(&members, const xml_element *, compare_texts);
    json_t *list = members.failed ? NULL : json_array();
    for (size_t i = 0; list && i < BUFFER_COUNT(&members, const xml_element *); i++) {
        if (!json_array_append_new(list, value_of(BUFFER_ITEMS(&members, const xml_element *)[i])))
            continue;
        json_decref(list);
        list = NULL;
    }
    buffer_free(&members);
    return list;
}

static bool describe(const void *closure, const xml_element *element, json_t *attributes) {
    (void)closure;
    EACH_CHILD(attribute, element) {
        const char *name = xml_attribute(attribute, "name");
        if (!xml_is(attribute, "attr") || !name) continue;
        EACH_CHILD(value, attribute) {
            if (!xml_is(value, "type") && !xml_is(value, "attr") &&
                json_object_set_new_nocheck(attributes, name, value_of(value)))
                return false;
        }
    }
    return true;
}

static bool read_gxl(reader *self, const void *state, record *source, failure *why) {
    static const xml_dialect GXL = {"from", "to", "isdirected", "rel", describe};
    xml_tree tree = {.claim = {self->context}};
    bool ok = xml_parse_graph(state, source->text, &tree, why);
    const char *mode = ok ? xml_attribute(xml_root(&tree), "edgemode") : NULL;
    ok = ok && xml_read_graph(self, xml_root(&tree), !mode || !strstr(mode, "undirected"), &GXL,
                              NULL, why);
    xml_tree_free(&tree);
    return ok;
}

const upload_format FORMAT_GXL = {
    .name = "gxl",
    .recognize = recognize_gxl,
    .state_size = sizeof(xml_document),
    .open = xml_open,
    .close = xml_close,
    .cut = xml_cut,
    .read = read_gxl,
};
