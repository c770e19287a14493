#include "server/import/xml_graph.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#include "server/import/elements.h"
#include "server/import/fields.h"

static const char BLANKS[] = " \t\r\n";

/* Reads the number at `text`, and passes over the blanks after it. False if there is none. */
static bool take_number(const char **text, bool is_whole, json_t **number) {
    char *end;
    errno = 0;
    long long whole = strtoll(*text, &end, 10);
    is_whole = is_whole && !errno && end > *text && !(*end && strchr(".eE", *end));
    double real = is_whole ? 0 : strtod(*text, &end);
    if (end == *text || !isfinite(real)) return false;
    *text = end + strspn(end, BLANKS);
    *number = is_whole ? json_integer(whole) : json_real(real);
    return true;
}

/* Numbers between commas or bars, perhaps in brackets. */
static json_t *list_value(const char *text) {
    json_t *list = json_array(), *number;
    const char *at = text + strspn(text, "[( \t\r\n");
    for (; list && take_number(&at, true, &number); at += strspn(at, ",;|")) {
        if (!json_array_append_new(list, number)) continue;
        json_decref(list);
        return NULL;
    }
    if (!list || !at[strspn(at, "]) \t\r\n")]) return list;
    json_decref(list);
    return json_string_nocheck(text);
}

json_t *xml_value(const char *type, const char *text) {
    bool is_whole =
        strcasestr(type, "int") || strcasestr(type, "long") || strcasestr(type, "short");
    bool is_number = is_whole || strcasestr(type, "float") || strcasestr(type, "double");
    if (is_number && (strstr(type, "vector") || strstr(type, "list"))) return list_value(text);
    const char *at = text + strspn(text, BLANKS);
    json_t *number = NULL;
    if (is_number && (!*at || !strcasecmp(at, "nan"))) return json_null();
    if (is_number && take_number(&at, is_whole, &number) && !*at) return number;
    json_decref(number);
    if (!strncasecmp(type, "bool", 4)) return json_boolean(*at == 't' || *at == 'T' || *at == '1');
    return json_string_nocheck(text);
}

typedef struct {
    const char *name, *type;
} xml_key;

bool xml_keys_add(xml_keys *self, const char *id, const char *name, const char *type,
                  const xml_element *by_default, failure *why) {
    enum { MAX_KEYS = 10000, MAX_DEFAULTS = 200 }; /* every node gets a copy of the defaults */
    if (!id || names_find(&self->ids, id) != NAMES_ABSENT) return true;
    if (self->ids.count == MAX_KEYS || json_object_size(self->defaults) > MAX_DEFAULTS)
        return failure_set(why, FAILURE_LIMIT, "too_many_attributes",
                           "The file declares more than %d attributes, or %d with a default.",
                           MAX_KEYS, MAX_DEFAULTS);
    xml_key key = {name ? name : id, type ? type : "string"};
    BUFFER_PUSH(&self->keys, xml_key, key);
    if (self->keys.failed || names_add(&self->ids, id) == NAMES_ABSENT)
        return failure_no_memory(why);
    if (!by_default || !*by_default->text) return true;
    if (!self->defaults) self->defaults = json_object();
    return xml_keys_set(self, id, by_default->text, self->defaults) || failure_no_memory(why);
}

void xml_keys_free(xml_keys *self) {
    names_free(&self->ids);
    buffer_free(&self->keys);
    json_decref(self->defaults);
}

bool xml_keys_set_defaults(const xml_keys *self, json_t *attributes) {
    return !self->defaults || !json_object_update(attributes, self->defaults);
}

bool xml_keys_set(const xml_keys *self, const char *id, const char *text, json_t *attributes) {
    uint32_t index = names_find(&self->ids, id);
    xml_key key =
        index == NAMES_ABSENT ? (xml_key){id, "string"} : BUFFER_ITEMS(&self->keys, xml_key)[index];
    return !json_object_set_new_nocheck(attributes, key.name, xml_value(key.type, text));
}

typedef struct {
    elements parts;
    const xml_dialect *dialect;
    const void *closure;
    json_t *own, *attributes; /* of the current element: its structure, and what describes it */
    growing_claim claim;      /* for those two */
} graph_walk;

static bool describe(graph_walk *self, const xml_element *each, failure *why) {
    json_object_clear(self->own);
    json_object_clear(self->attributes);
    return self->dialect->describe(self->closure, each, self->attributes) || failure_no_memory(why);
}

static const char *required(const xml_element *each, const char *name, failure *why) {
    const char *value = xml_attribute(each, name);
    if (!value)
        failure_record(why, FAILURE_INVALID, "missing_key", "The <%s> has no \"%s\".", each->name,
                       name);
    return value;
}

static bool add_node(graph_walk *self, const xml_element *node, failure *why) {
    reader *owner = self->parts.reader;
    const char *id = required(node, "id", why);
    return id && reader_expect_vertices(owner, builder_vertex_count(&owner->builder) + 1, why) &&
           describe(self, node, why) &&
           elements_add_node(&self->parts, (element){self->own, self->attributes}, id, why);
}

static bool add_edge(graph_walk *self, const xml_element *edge, failure *why) {
    const char *source = required(edge, self->dialect->source, why);
    const char *target = source ? required(edge, self->dialect->target, why) : NULL;
    const char *direction = xml_attribute(edge, self->dialect->edge_direction);
    if (!target || !describe(self, edge, why)) return false;
    bool is_arc = direction && is_one_of(direction, WORDS("true", "True", "1", "directed"));
    if (json_object_set_new(self->own, "source", json_string_nocheck(source)) ||
        json_object_set_new(self->own, "target", json_string_nocheck(target)) ||
        (direction && json_object_set_new(self->own, "directed", json_boolean(is_arc))))
        return failure_no_memory(why);
    return elements_add_edge(&self->parts, (element){self->own, self->attributes}, why);
}

/* Visits the graph's nodes or its edges, with those of the graphs that are nested in it. */
static bool add_each(graph_walk *self, const xml_element *root, bool nodes, failure *why) {
    for (const xml_element *each = root + 1; each < xml_after(root);) {
        bool ok = true;
        if (xml_is(each, nodes ? "node" : "edge"))
            ok = nodes ? add_node(self, each, why) : add_edge(self, each, why);
        else if (xml_is(each, self->dialect->hyperedge))
            ok = failure_set(why, FAILURE_INVALID, "invalid_value",
                             "The graph has hyperedges, and the kernels take edges with two ends.");
        if (!ok) {
            why->line = each->line;
            return false;
        }
        each = xml_is(each, "data") ? xml_after(each) : each + 1;
    }
    return true;
}

/* The element's own id is kept only as a name, since tools give every graph the same, such as "G".
 */
static bool take_fields(graph_walk *self, const xml_element *root, failure *why) {
    reader *owner = self->parts.reader;
    const char *name, *id = xml_attribute(root, "id");
    json_t *value;
    if (!describe(self, root, why)) return false;
    if (id && !json_object_get(self->attributes, "name") &&
        json_object_set_new(self->attributes, "name", json_string_nocheck(id)))
        return failure_no_memory(why);
    json_object_foreach(self->attributes, name, value) {
        field_roles roles = field_roles_by_name(owner->options, name);
        if (!owner->options->class_column && !strcmp(name, "y") &&
            !json_object_get(self->attributes, "class"))
            roles |= FIELD_CLASS;
        if (!json_is_null(value) && !fields_take_value(owner, name, value, roles, why))
            return false;
    }
    return true;
}

/* A list of numbers takes up to 20 times its text as JSON values. One element's are held at a time,
 * so the longest text bounds them, beside a little for each attribute. */
static size_t attribute_bytes(const xml_element *root) {
    size_t longest = 0;
    for (const xml_element *each = root; each < xml_after(root); each++)
        longest = MAX(longest, (size_t)(each->text - each->name) + strlen(each->text));
    return 20 * longest + (size_t)32 * root->descendants;
}

bool xml_read_graph(reader *self, const xml_element *root, bool directed,
                    const xml_dialect *dialect, const void *closure, failure *why) {
    graph_walk walk = {{self}, dialect, closure, json_object(), json_object(), {self->context}};
    bool ok = ((walk.own && walk.attributes) || failure_no_memory(why)) &&
              claim_grow(&walk.claim, attribute_bytes(root), why) &&
              reader_state_direction(self, directed, why) && take_fields(&walk, root, why) &&
              add_each(&walk, root, true, why) && elements_check_labels(&walk.parts, why) &&
              add_each(&walk, root, false, why);
    elements_end(&walk.parts);
    json_decref(walk.own);
    json_decref(walk.attributes);
    claim_release(&walk.claim);
    return ok;
}
