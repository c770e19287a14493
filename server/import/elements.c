#include "server/import/elements.h"

#include <math.h>

static const char *const *const MEASUREMENT_NAMES =
    WORDS("node_attributes", "attributes", "features", "feat");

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
    if (!value || value == subject.more) value = read_member(subject.more, name);
    const char *dot = value ? NULL : strchr(name, '.');
    if (!dot) return value;
    const json_t *holder = json_object_getn(subject.own, name, dot - name);
    if (!holder) holder = json_object_getn(subject.more, name, dot - name);
    return read_member(holder, dot + 1);
}

static const json_t *use(elements *self, const json_t *value) {
    if (value) self->used[self->used_count++] = value;
    return value;
}

static bool is_used(const elements *self, const json_t *value) {
    for (size_t i = 0; i < self->used_count; i++)
        if (self->used[i] == value) return true;
    return false;
}

typedef void attribute_visitor(elements *self, const json_t *holder, const char *name,
                               const json_t *value);

/* Visits the attributes that no part of the graph has taken. Of an element's style, only
 * Cytoscape's "classes" can say what kind of thing it is. */
static void visit_unused(elements *self, element subject, attribute_visitor *visit) {
    const json_t *holders[] = {subject.own, subject.more_is_style ? NULL : subject.more};
    for (size_t i = 0; i < COUNT_OF(holders); i++) {
        const char *name;
        json_t *value;
        json_object_foreach((json_t *)holders[i], name, value) {
            if (value != subject.more && !json_is_null(value) && !is_used(self, value))
                visit(self, holders[i], name, value);
        }
    }
    const json_t *classes = subject.more_is_style ? json_object_get(subject.more, "classes") : NULL;
    if ((json_string_length(classes) || json_array_size(classes)) && !is_used(self, classes))
        visit(self, subject.more, "classes", classes);
}

static void note_met(elements *self, const attribute_choice *choice, uint32_t index) {
    uint32_t *met = &self->names_met[choice->part];
    if (!(*met >> index & 1) && choice->source == CHOICE_NAMED)
        choice_note_found(choice, &self->reader->warnings, names_text(&choice->attributes, index));
    *met |= 1U << index;
}

/* Puts the value of each attribute that `choice` names, or NULL, in `parts`. Returns how many the
 * element has. */
static size_t use_named(elements *self, element subject, const attribute_choice *choice,
                        const json_t **parts) {
    size_t found = 0;
    for (uint32_t i = 0; i < choice->attributes.count; i++) {
        parts[i] = use(self, attribute_of(subject, names_text(&choice->attributes, i)));
        if (!parts[i]) continue;
        note_met(self, choice, i);
        found++;
    }
    return found;
}

static bool is_list_of_numbers(const json_t *value) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!json_is_number(json_array_get(value, i))) return false;
    return json_array_size(value);
}

/* Where a drawing puts the node, which says nothing about the graph. */
static bool is_position(const json_t *holder, const char *name) {
    /* A lone "x" or "z" is PyTorch Geometric's name for features or an atomic number. */
    if (is_one_of(name, WORDS("x", "y", "z")))
        return json_is_number(json_object_get(holder, "x")) &&
               json_is_number(json_object_get(holder, "y"));
    return is_one_of(
        name, WORDS("pos", "position", "index", "vx", "vy", "vz", "fx", "fy", "fz", "px", "py"));
}

static bool describes_node(const elements *self, const json_t *holder, const char *name) {
    if (is_one_of(name, WORDS("id", "SUID", "selected")) || is_position(holder, name) ||
        (self->id_key && !strcmp(name, self->id_key)))
        return false;
    /* NetworkX's Cytoscape writer repeats each id as "value" and as "name". */
    return !(is_one_of(name, WORDS("value", "name")) && json_object_get(holder, "value") &&
             json_equal(json_object_get(holder, "id"), json_object_get(holder, "name")));
}

static void note_candidate(elements *self, const json_t *holder, const char *name,
                           const json_t *value) {
    (void)value;
    if (describes_node(self, holder, name)) subjects_add(&self->candidates, name);
}

/* A whole number is more often a category than a measurement, so it is reported only as a hint,
 * when node_attributes names something that is not there. */
static void note_unused_numbers(elements *self, const json_t *holder, const char *name,
                                const json_t *value) {
    reader *owner = self->reader;
    bool hints =
        owner->node_attributes.source == CHOICE_NAMED && !self->names_met[PART_NODE_ATTRIBUTES];
    double real = json_real_value(value);
    bool is_list = json_is_number(json_array_get(value, 0)) ||
                   (json_array_size(value) && is_one_of(name, MEASUREMENT_NAMES));
    if ((real != floor(real) || is_list || (hints && json_is_number(value))) &&
        describes_node(self, holder, name))
        warnings_add(&owner->warnings, WARNING_NODE_ATTRIBUTES, 1, name);
}

static const char *node_label(elements *self, element node, const char *id, failure *why) {
    reader *owner = self->reader;
    const attribute_choice *choice = &owner->node_label;
    const json_t *parts[MAX_SUBJECTS] = {NULL};
    size_t found;
    if (choice->source != CHOICE_NAMED) {
        if (!choice_names(&owner->node_attributes, "label"))
            parts[0] = use(self, attribute_of(node, "label"));
        if (reader_drops(owner, choice, parts[0])) return "";
        if ((found = parts[0] != NULL)) note_met(self, choice, 0);
    } else if (id && choice->attributes.count == 1 && choice_names(choice, "id")) {
        /* A NetworkX node may have an attribute "id" beside its key. */
        note_met(self, choice, 0);
        if (!(parts[0] = use(self, read_member(node.more, "id")))) return id;
        found = 1;
    } else {
        found = use_named(self, node, choice, parts);
    }
    self->unlabeled_nodes += !found;
    return found ? label_of_parts(parts, MAX(choice->attributes.count, 1), &owner->label, why) : "";
}

/* Nobody asked for these by name, so nodes that disagree about them cost the graph its measurements
 * and draw a warning, but are no error. */
static bool measure_by_default(elements *self, element node, failure *why) {
    reader *owner = self->reader;
    graph_builder *builder = &owner->builder;
    bool is_first = builder_vertex_count(builder) == 1;
    const char *const *name = MEASUREMENT_NAMES;
    for (; is_first && !self->measured_by && *name; name++)
        if (!choice_names(&owner->node_label, *name) &&
            is_list_of_numbers(attribute_of(node, *name)))
            self->measured_by = *name;
    if (!self->measured_by) return true;
    const json_t *row = use(self, attribute_of(node, self->measured_by));
    if (reader_drops(owner, &owner->node_attributes, true)) return true;
    if (is_first || (is_list_of_numbers(row) && json_array_size(row) == builder->measurement_count))
        return reader_measure_vertex(owner, &row, 1, why);
    warnings_add(&owner->warnings, WARNING_NODE_ATTRIBUTES, builder_vertex_count(builder) - !row,
                 self->measured_by);
    builder_drop_measurements(builder);
    self->measured_by = NULL;
    return true;
}

static bool measure_node(elements *self, element node, failure *why) {
    reader *owner = self->reader;
    const attribute_choice *choice = &owner->node_attributes;
    if (choice->source != CHOICE_NAMED) return measure_by_default(self, node, why);
    const json_t *parts[MAX_SUBJECTS] = {NULL};
    size_t found = use_named(self, node, choice, parts);
    for (uint32_t i = 0; found && i < choice->attributes.count; i++)
        if (!parts[i])
            return failure_set(why, FAILURE_INVALID, "missing_key",
                               "The node lacks \"%.*s\", which node_attributes names. Every node "
                               "needs the same measurements.",
                               SHORTENED(names_text(&choice->attributes, i), 100));
    warnings_add(&owner->warnings, WARNING_UNMEASURED_VERTICES, !found, NULL);
    return reader_measure_vertex(owner, parts, found, why);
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
    self->used_count = 0;
    const char *label = node_label(self, node, id, why);
    if (!label) return false;
    if (!reader_add_vertex(owner, label, id, why))
        return self->id_key && failure_under_key(why, self->id_key);
    if (!measure_node(self, node, why)) return false;

    const attribute_choice *choice = &owner->node_label;
    uint32_t all = (1U << MAX(choice->attributes.count, 1)) - 1;
    if (self->names_met[PART_NODE_LABEL] != all && !reader_drops(owner, choice, false))
        visit_unused(self, node, note_candidate);
    if (owner->node_attributes.source != CHOICE_NONE) visit_unused(self, node, note_unused_numbers);
    return true;
}

bool elements_check_labels(elements *self, failure *why) {
    reader *owner = self->reader;
    const attribute_choice *choice = &owner->node_label;
    if (self->candidates.failed) return failure_no_memory(why);
    if (!self->names_met[PART_NODE_LABEL] && self->candidates.count)
        return failure_no_attribute(
            why, choice,
            choice->source == CHOICE_NAMED ? names_text(&choice->attributes, 0) : "label",
            &self->candidates);
    if (self->names_met[PART_NODE_LABEL] || choice->source == CHOICE_NAMED)
        warnings_add(&owner->warnings, WARNING_UNLABELED_VERTICES, self->unlabeled_nodes, NULL);
    warnings_add(&owner->warnings, SEEN_LABEL_CANDIDATES, self->unlabeled_nodes, NULL);
    for (uint32_t i = 0; i < self->candidates.count; i++)
        warnings_add(&owner->warnings, SEEN_LABEL_CANDIDATES, 1, names_text(&self->candidates, i));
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

static void note_unused(elements *self, const json_t *holder, const char *name,
                        const json_t *value) {
    (void)holder, (void)value;
    if (!is_one_of(name, WORDS("source", "target", "from", "to", "id", "key", "index", "directed",
                               "undirected", "SUID", "selected")))
        warnings_add(&self->reader->warnings, WARNING_EDGE_ATTRIBUTES, 1, name);
}

/* For an edge whose label is settled, so that only a weight could be missed. */
static void note_possible_weight(elements *self, const json_t *holder, const char *name,
                                 const json_t *value) {
    if ((json_is_number(value) || is_one_of(name, WORDS("weight", "value"))) &&
        self->reader->edge_weight.source != CHOICE_NONE)
        note_unused(self, holder, name, value);
}

/* `settled` tells whether the edge has a label, or none is wanted. */
static const char *edge_label(elements *self, element edge, bool *settled, failure *why) {
    reader *owner = self->reader;
    const attribute_choice *choice = &owner->edge_label;
    if (choice->source == CHOICE_NAMED && json_is_object(edge.own)) {
        const json_t *parts[MAX_SUBJECTS];
        *settled = use_named(self, edge, choice, parts);
        warnings_add(&owner->warnings, WARNING_UNLABELED_EDGES, !*settled, NULL);
        return *settled ? label_of_parts(parts, choice->attributes.count, &owner->label, why) : "";
    }
    const json_t *given = json_array_get(edge.own, 2);
    if (!given && !choice_names(&owner->edge_weight, "label")) given = attribute_of(edge, "label");
    if (!given) given = read_member(edge.own, "relation");
    *settled = use(self, given) || choice->source == CHOICE_NONE;
    return reader_drops(owner, choice, given) ? "" : label_of_parts(&given, 1, &owner->label, why);
}

/* NULL when the edge has none. D3 calls it "value". */
static const json_t *edge_weight(elements *self, element edge) {
    reader *owner = self->reader;
    const json_t *given = NULL;
    if (owner->edge_weight.source == CHOICE_NAMED) {
        use_named(self, edge, &owner->edge_weight, &given);
        return given;
    }
    if (!(given = attribute_of(edge, "weight"))) given = attribute_of(edge, "value");
    if (!json_is_number(given) || is_used(self, given)) return NULL;
    use(self, given);
    return reader_drops(owner, &owner->edge_weight, true) ? NULL : given;
}

/* JSON Graph Format's edges may say "directed", and graphology's "undirected". */
static bool is_arc(const elements *self, const json_t *edge) {
    const json_t *directed = json_object_get(edge, "directed");
    if (json_is_boolean(directed)) return json_is_true(directed);
    if (json_is_true(json_object_get(edge, "undirected"))) return false;
    return self->reader->states_direction ? self->reader->directed : self->arcs_by_default;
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
    self->used_count = 0;
    bool settled;
    const char *label = edge_label(self, edge, &settled, why);
    if (!label) return false;
    const json_t *given = edge_weight(self, edge);
    double weight;
    self->edge_count++;
    self->weighted_edges += given != NULL;
    visit_unused(self, edge, settled ? note_possible_weight : note_unused);
    return (!given || read_weight(given, &weight, why)) &&
           reader_add_edge(self->reader, ends, label, is_arc(self, edge.own),
                           given ? &weight : NULL, why);
}

void elements_end(elements *self) {
    reader *owner = self->reader;
    if (self->weighted_edges || owner->edge_weight.source == CHOICE_NAMED)
        warnings_add(&owner->warnings, WARNING_UNWEIGHTED_EDGES,
                     self->edge_count - self->weighted_edges, NULL);
    names_free(&self->candidates);
}
