#include "server/import/elements.h"

#include "server/import/metadata.h"

element element_of(const json_t *object) {
    static const char *const HOLDERS[] = {"attributes", "metadata", "data", "properties"};
    element found = {object};
    for (size_t i = 0; i < COUNT_OF(HOLDERS) && !json_is_object(found.more); i++)
        found.more = json_object_get(object, HOLDERS[i]);
    return json_is_object(found.more) ? found : (element){object};
}

/* "metadata.group" finds what "group" does. */
static const json_t *attribute_of(element subject, const char *name) {
    const json_t *value = read_member(subject.own, name);
    if (!value) value = read_member(subject.more, name);
    const char *dot = value ? NULL : strchr(name, '.');
    if (!dot) return value;
    const json_t *holder = json_object_getn(subject.own, name, dot - name);
    if (!holder) holder = json_object_getn(subject.more, name, dot - name);
    return read_member(holder, dot + 1);
}

typedef void attribute_visitor(elements *self, const json_t *holder, const char *name);

static void visit_attributes(elements *self, element subject, attribute_visitor *visit) {
    const json_t *holders[] = {subject.own, subject.more_is_style ? NULL : subject.more};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        const char *name;
        json_t *value;
        json_object_foreach((json_t *)holders[i], name, value) {
            if (value != subject.more && !json_is_null(value)) visit(self, holders[i], name);
        }
    }
}

/* The label that the named attributes make, or NULL on failure. `met` has a bit for each that the
 * element has. */
static const char *named_label(reader *owner, element subject, const names *attributes,
                               uint32_t *met, failure *why) {
    const json_t *parts[MAX_SUBJECTS];
    for (uint32_t i = 0; i < attributes->count; i++) {
        parts[i] = attribute_of(subject, names_text(attributes, i));
        if (parts[i]) *met |= 1U << i;
    }
    return *met ? label_of_parts(parts, attributes->count, &owner->label, why) : "";
}

static void note_names_met(reader *owner, warning_kind kind, const label_choice *choice,
                           uint32_t *known, uint32_t met) {
    for (uint32_t i = 0; i < choice->attributes.count; i++)
        warnings_add(&owner->warnings, kind, (met & ~*known) >> i & 1,
                     names_text(&choice->attributes, i));
    *known |= met;
}

static bool is_position(const json_t *holder, const char *name) {
    /* A lone "x" or "z" is PyTorch Geometric's name for features or an atomic number. */
    if (is_one_of(name, WORDS("x", "y", "z")))
        return json_is_number(json_object_get(holder, "x")) &&
               json_is_number(json_object_get(holder, "y"));
    return is_one_of(
        name, WORDS("pos", "position", "index", "vx", "vy", "vz", "fx", "fy", "fz", "px", "py"));
}

static void note_candidate(elements *self, const json_t *holder, const char *name) {
    if (is_one_of(name, WORDS("id", "SUID", "selected")) || is_position(holder, name) ||
        (self->id_key && !strcmp(name, self->id_key)))
        return;
    /* NetworkX's Cytoscape writer repeats each id as "value" and as "name". */
    if (is_one_of(name, WORDS("value", "name")) && json_object_get(holder, "value") &&
        json_equal(json_object_get(holder, "id"), json_object_get(holder, "name")))
        return;
    subjects_add(&self->candidates, name);
}

static const char *node_label(elements *self, element node, const char *id, failure *why) {
    reader *owner = self->reader;
    const label_choice *choice = &owner->node_label;
    if (reader_drops(owner, choice, attribute_of(node, "label"))) return "";
    const char *label;
    uint32_t met = 0;
    if (id && choice->attributes.count == 1 && !strcmp(names_text(&choice->attributes, 0), "id")) {
        met = 1;
        label = id;
    } else if (choice->source == LABEL_NAMED) {
        label = named_label(owner, node, &choice->attributes, &met, why);
    } else {
        const json_t *given = attribute_of(node, "label");
        met = given != NULL;
        label = label_of_parts(&given, 1, &owner->label, why);
    }
    note_names_met(owner, WARNING_NODE_LABEL_FOUND, choice, &self->node_names_met, met);
    self->unlabeled_nodes += !met;
    uint32_t all = (1U << MAX(choice->attributes.count, 1)) - 1;
    if (self->node_names_met != all) visit_attributes(self, node, note_candidate);
    return label;
}

bool elements_add_node(elements *self, element node, const char *id, failure *why) {
    reader *owner = self->reader;
    if (!json_is_object(node.own))
        return read_mismatch(node.own, "a node that is an object, like the first", why);
    if (self->id_key) {
        json_t *given;
        if (!read_required(node.own, self->id_key, &given, why)) return false;
        if (!(id = label_text(given, &owner->text)))
            return read_mismatch(given, "an id that is a string or a number", why) ||
                   failure_under_key(why, self->id_key);
    }
    const char *label = node_label(self, node, id, why);
    return label && (reader_add_vertex(owner, label, id, why) ||
                     (self->id_key && failure_under_key(why, self->id_key)));
}

bool elements_check_labels(elements *self, failure *why) {
    reader *owner = self->reader;
    const label_choice *choice = &owner->node_label;
    if (self->candidates.failed) return failure_no_memory(why);
    if (!self->node_names_met && self->candidates.count)
        return failure_no_label(why, "node_label",
                                choice->source == LABEL_NAMED ? names_text(&choice->attributes, 0)
                                                              : "label",
                                &self->candidates);
    if (self->node_names_met || choice->source == LABEL_NAMED)
        warnings_add(&owner->warnings, WARNING_UNLABELED_VERTICES, self->unlabeled_nodes, NULL);
    warnings_add(&owner->warnings, WARNING_NODE_CANDIDATES, self->unlabeled_nodes, NULL);
    for (uint32_t i = 0; i < self->candidates.count; i++)
        warnings_add(&owner->warnings, WARNING_NODE_CANDIDATES, 1,
                     names_text(&self->candidates, i));
    return true;
}

const json_t *edge_end(const json_t *edge, unsigned side, const char **key) {
    static const char *const KEYS[][2] = {{"source", "target"}, {"from", "to"}, {"0", "1"}};
    bool from_to = !json_object_get(edge, "source") && json_object_get(edge, "from");
    *key = KEYS[json_is_array(edge) ? 2 : from_to][side];
    return json_is_array(edge) ? json_array_get(edge, side) : read_member(edge, *key);
}

static bool find_vertex(const elements *self, const json_t *end, uint32_t *vertex, failure *why) {
    reader *owner = self->reader;
    bool by_position = self->ends_by_position || (!owner->vertex_ids.count && !json_is_string(end));
    /* A D3 simulation replaces each end with the node itself. */
    const json_t *inner = read_member(end, by_position || !self->id_key ? "index" : self->id_key);
    if (inner) end = inner;
    if (by_position) return reader_position(owner, end, vertex, why);
    const char *id = label_text(end, &owner->text);
    if (!id) return read_mismatch(end, "a node's id", why);
    if ((*vertex = names_find(&owner->vertex_ids, id)) != NAMES_ABSENT) return true;
    bool may_be_position =
        json_is_integer(end) && (uint64_t)json_integer_value(end) < owner->vertex_ids.count;
    return failure_set(
        why, FAILURE_INVALID, "missing_vertex",
        "An edge ends at \"%.*s\", but no node has that id, byte for byte. Correct it, or add "
        "the node.%s",
        SHORTENED(id, 100),
        may_be_position
            ? " If ends are positions, as NetworkX 1 writes them, say so with \"graph\": []."
            : "");
}

static bool is_weight(const char *name) { return is_one_of(name, WORDS("weight", "value")); }

static void note_weight(elements *self, const json_t *holder, const char *name) {
    reader *owner = self->reader;
    if (is_weight(name) && json_is_number(json_object_get(holder, name)) &&
        names_find(&owner->edge_label.attributes, name) == NAMES_ABSENT)
        warnings_add(&owner->warnings, WARNING_WEIGHTS, 1, name);
}

static void note_unused(elements *self, const json_t *holder, const char *name) {
    if (is_weight(name) && json_is_number(json_object_get(holder, name)))
        note_weight(self, holder, name);
    else if (!is_one_of(name, WORDS("source", "target", "from", "to", "id", "key", "index",
                                    "directed", "undirected", "SUID", "selected")))
        warnings_add(&self->reader->warnings, WARNING_EDGE_ATTRIBUTES, 1, name);
}

static const char *edge_label(elements *self, element edge, failure *why) {
    reader *owner = self->reader;
    const label_choice *choice = &owner->edge_label;
    const char *label = "";
    uint32_t met = choice->source == LABEL_NONE;
    if (choice->source == LABEL_NAMED && json_is_object(edge.own)) {
        label = named_label(owner, edge, &choice->attributes, &met, why);
        note_names_met(owner, WARNING_EDGE_LABEL_FOUND, choice, &self->edge_names_met, met);
        warnings_add(&owner->warnings, WARNING_UNLABELED_EDGES, !met, NULL);
    } else {
        const json_t *given = json_array_get(edge.own, 2);
        if (!given) given = attribute_of(edge, "label");
        if (!given) given = read_member(edge.own, "relation");
        met |= given != NULL;
        if (!reader_drops(owner, choice, given))
            label = label_of_parts(&given, 1, &owner->label, why);
    }
    visit_attributes(self, edge, met ? note_weight : note_unused);
    return label;
}

bool elements_add_edge(elements *self, element edge, failure *why) {
    size_t size = json_array_size(edge.own);
    if (!json_is_object(edge.own) && size != 2 && size != 3)
        return read_mismatch(edge.own, "an edge with a \"source\" and a \"target\"", why);
    uint32_t ends[2] = {0};
    for (unsigned side = 0; side < 2; side++) {
        const char *key;
        const json_t *end = edge_end(edge.own, side, &key);
        if (!end)
            return failure_set(why, FAILURE_INVALID, "missing_key", "The edge has no \"%s\".",
                               key) ||
                   failure_under_key(why, key);
        if (!find_vertex(self, end, &ends[side], why)) return failure_under_key(why, key);
    }
    if (json_is_true(json_object_get(edge.own, "directed")) &&
        !reader_mark_directed(self->reader, why))
        return failure_under_key(why, "directed");
    const char *label = edge_label(self, edge, why);
    if (label) builder_add_edge(&self->reader->builder, ends[0], ends[1], label);
    return label;
}
