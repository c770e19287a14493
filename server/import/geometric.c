/* The columns of PyTorch Geometric, OGB and Hugging Face's graph datasets:
 *
 *   {"edge_index": [[0, 1], [1, 0]], "node_feat": [[6], [8]], "edge_attr": [[1], [1]], "y": [0]}
 *
 * Features serve as labels or as numbers, and the format does not say which. Unless an option does,
 * those with a fraction anywhere in the graph are numbers, and whole or one-hot ones are labels. */
#include <math.h>

#include "server/import/json_graph.h"

bool is_geometric(const json_t *value) {
    return !json_object_get(value, "nodes") &&
           (json_object_get(value, "edge_index") || json_object_get(value, "node_feat") ||
            json_object_get(value, "num_nodes"));
}

/* The lists, with an entry a node or an edge, that fill one part of the graph. */
typedef struct {
    const char *keys[MAX_SUBJECTS];
    const json_t *lists[MAX_SUBJECTS];
    uint32_t count;
} columns;

typedef struct {
    columns node_labels, measurements, edge_labels, weights;
} chosen_columns;

static const char *const *const NODE_COLUMNS = WORDS("node_feat", "x");
static const char *const *const EDGE_COLUMNS = WORDS("edge_attr", "edge_feat", "edge_type");

static bool add_column(columns *self, const json_t *object, const char *key) {
    const json_t *list = json_object_get(object, key);
    if (!json_array_size(list)) return false;
    self->keys[self->count] = key;
    self->lists[self->count++] = list;
    return true;
}

static bool uses(const columns *self, const json_t *list) {
    for (uint32_t i = 0; i < self->count; i++)
        if (self->lists[i] == list) return true;
    return false;
}

/* Whether `value` holds nothing but numbers, in lists of any depth. A null is a missing number, so
 * that a gap among measurements is an error and does not turn them all into labels. */
static bool is_numeric(const json_t *value, bool *has_fraction) {
    for (size_t i = 0, count = json_array_size(value); i < count; i++) {
        const json_t *item = json_array_get(value, i);
        if (!json_is_integer(item) && !is_numeric(item, has_fraction)) return false;
    }
    if (json_is_real(value))
        *has_fraction |= json_real_value(value) != floor(json_real_value(value));
    return json_is_array(value) || json_is_number(value) || json_is_null(value);
}

static columns named_columns(reader *self, const json_t *object, const attribute_choice *choice) {
    columns chosen = {0};
    for (uint32_t i = 0; i < choice->attributes.count; i++) {
        const char *name = names_text(&choice->attributes, i);
        if (add_column(&chosen, object, name)) choice_note_found(choice, &self->warnings, name);
    }
    return chosen;
}

/* Gives each of the format's own features, unless an option has named it, to the labels or to the
 * numbers. The first that suits a part takes it. */
static void assign_features(reader *self, const json_t *object, bool of_nodes, columns *labels,
                            columns *numbers) {
    const attribute_choice *label = of_nodes ? &self->node_label : &self->edge_label;
    const attribute_choice *number = of_nodes ? &self->node_attributes : &self->edge_weight;
    for (const char *const *key = of_nodes ? NODE_COLUMNS : EDGE_COLUMNS; *key; key++) {
        const json_t *list = json_object_get(object, *key);
        if (!json_array_size(list) || uses(labels, list) || uses(numbers, list)) continue;
        bool has_fraction = false, fits = of_nodes || json_array_size(json_array_get(list, 0)) <= 1;
        bool numeric = fits && is_numeric(list, &has_fraction), is_real = numeric && has_fraction;
        columns *part = is_real ? numbers : labels;
        const attribute_choice *choice = is_real ? number : label;
        if (part->count || choice->source == CHOICE_NAMED) continue;
        add_column(part, object, *key);
        warning_kind real = of_nodes ? SEEN_REAL_NODE_FEATURES : SEEN_REAL_EDGE_FEATURES;
        warning_kind whole = of_nodes ? WARNING_WHOLE_NODE_FEATURES : WARNING_WHOLE_EDGE_FEATURES;
        if (numeric && choice->source == CHOICE_DEFAULT && strcmp(*key, "edge_type") != 0)
            warnings_add(&self->warnings, is_real ? real : whole, 1, *key);
    }
}

static chosen_columns choose_columns(reader *self, const json_t *object) {
    chosen_columns chosen = {named_columns(self, object, &self->node_label),
                             named_columns(self, object, &self->node_attributes),
                             named_columns(self, object, &self->edge_label),
                             named_columns(self, object, &self->edge_weight)};
    if (self->edge_weight.source != CHOICE_NAMED && !choice_names(&self->edge_label, "edge_weight"))
        add_column(&chosen.weights, object, "edge_weight");
    assign_features(self, object, true, &chosen.node_labels, &chosen.measurements);
    assign_features(self, object, false, &chosen.edge_labels, &chosen.weights);
    return chosen;
}

/* The columns to read for a part, which are none if its option sets it aside. */
static const columns *unless_dropped(reader *self, const attribute_choice *choice,
                                     const columns *chosen) {
    static const columns NONE;
    return reader_drops(self, choice, chosen->count) ? &NONE : chosen;
}

static bool failure_in_column(const columns *self, size_t row, failure *why) {
    return self->count && (failure_under_index(why, row) || failure_under_key(why, self->keys[0]));
}

static bool check_lengths(const columns *self, size_t count, const char *each, failure *why) {
    for (uint32_t i = 0; i < self->count; i++)
        if (json_array_size(self->lists[i]) != count)
            return failure_set(why, FAILURE_INVALID, "invalid_value",
                               "Expected \"%.*s\" to have %zu entries, one for each %s, but "
                               "found %zu.",
                               SHORTENED(self->keys[i], 100), count, each,
                               json_array_size(self->lists[i])) ||
                   failure_under_key(why, self->keys[i]);
    return true;
}

static const char *label_at(reader *self, const columns *from, size_t row, failure *why) {
    const json_t *parts[MAX_SUBJECTS];
    for (uint32_t i = 0; i < from->count; i++) parts[i] = json_array_get(from->lists[i], row);
    const char *label = label_of_parts(parts, from->count, &self->label, why);
    if (!label) failure_in_column(from, row, why);
    return label;
}

/* As PyTorch Geometric does: by num_nodes, by a column, or at last by the highest end. */
static bool count_nodes(const json_t *object, const chosen_columns *chosen, int64_t *count,
                        failure *why) {
    columns sized = chosen->node_labels.count ? chosen->node_labels : chosen->measurements;
    for (const char *const *key = WORDS("node_feat", "x", "pos", "z", "node_type");
         *key && !sized.count; key++)
        add_column(&sized, object, *key);
    *count = sized.count ? (int64_t)json_array_size(sized.lists[0]) : 0;
    const json_t *index = json_object_get(object, "edge_index");
    for (size_t side = 0; side < 2 && !sized.count; side++) {
        const json_t *ends = json_array_get(index, side);
        int64_t end;
        for (size_t e = 0; e < json_array_size(ends); e++)
            if (json_as_integer(json_array_get(ends, e), &end) && end >= *count)
                *count = end + (end < INT64_MAX);
    }
    return read_integer(object, "num_nodes", 0, INT64_MAX, count, why);
}

static bool is_edge_key(const char *key) { return !strncmp(key, "edge_", strlen("edge_")); }

/* Fails if the nodes lack their label, though they have something else that could be one. */
static bool check_node_label(reader *self, const json_t *object, const chosen_columns *chosen,
                             size_t count, failure *why) {
    const attribute_choice *choice = &self->node_label;
    size_t found = chosen->node_labels.count;
    bool measured = chosen->measurements.count || self->node_attributes.source == CHOICE_NAMED;
    if (choice->source == CHOICE_NAMED ? found == choice->attributes.count
                                       : found || measured || choice->source != CHOICE_DEFAULT)
        return true;
    names candidates = {0};
    const char *key, *missing = "node_feat";
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (count && json_array_size(value) == count && !is_edge_key(key) &&
            !is_one_of(key, WORDS("y", "pos")))
            subjects_add(&candidates, key);
    }
    for (uint32_t i = 0; i < choice->attributes.count; i++)
        if (!json_array_size(json_object_get(object, names_text(&choice->attributes, i))))
            missing = names_text(&choice->attributes, i);
    warnings_add(&self->warnings, SEEN_LABEL_CANDIDATES, count, NULL);
    bool ok = candidates.failed  ? failure_no_memory(why)
              : candidates.count ? failure_no_attribute(why, choice, missing, &candidates)
                                 : true;
    names_free(&candidates);
    return ok;
}

static bool check_measurements(reader *self, const columns *found, size_t count, failure *why) {
    const names *wanted = &self->node_attributes.attributes;
    if (!found->count)
        warnings_add(&self->warnings, WARNING_UNMEASURED_VERTICES, wanted->count ? count : 0, NULL);
    /* The columns are in the option's order, so the first that differs is one that is missing. */
    for (uint32_t i = 0; found->count && i < wanted->count; i++)
        if (i == found->count || found->keys[i] != names_text(wanted, i))
            return failure_set(why, FAILURE_INVALID, "missing_key",
                               "The graph lacks \"%.*s\", which node_attributes names.",
                               SHORTENED(names_text(wanted, i), 100));
    return check_lengths(found, count, "node", why);
}

static bool read_nodes(reader *self, const json_t *object, const chosen_columns *chosen,
                       failure *why) {
    const columns *labels = unless_dropped(self, &self->node_label, &chosen->node_labels);
    const columns *measured = unless_dropped(self, &self->node_attributes, &chosen->measurements);
    int64_t count;
    if (!count_nodes(object, chosen, &count, why) || !reader_expect_vertices(self, count, why) ||
        !check_lengths(labels, count, "node", why) ||
        !check_measurements(self, measured, count, why) ||
        !check_node_label(self, object, chosen, count, why))
        return false;
    for (int64_t v = 0; v < count; v++) {
        const char *label = label_at(self, labels, v, why);
        if (!label || !reader_add_vertex(self, label, NULL, why)) return false;
        const json_t *parts[MAX_SUBJECTS];
        for (uint32_t i = 0; i < measured->count; i++)
            parts[i] = json_array_get(measured->lists[i], v);
        if (measured->count && !reader_measure_vertex(self, parts, measured->count, why))
            return failure_in_column(measured, v, why);
    }
    return true;
}

static bool read_edges(reader *self, const json_t *object, const chosen_columns *chosen,
                       failure *why) {
    const columns *labels = unless_dropped(self, &self->edge_label, &chosen->edge_labels);
    const columns *weights = unless_dropped(self, &self->edge_weight, &chosen->weights);
    const json_t *index = read_member(object, "edge_index");
    const json_t *sides[] = {json_array_get(index, 0), json_array_get(index, 1)};
    size_t count = json_array_size(sides[0]);
    bool is_empty = !index || (json_is_array(index) && !json_array_size(index));
    if (!is_empty && (json_array_size(index) != 2 || !json_is_array(sides[0]) ||
                      !json_is_array(sides[1]) || json_array_size(sides[1]) != count))
        return read_mismatch(index, "two lists of one length, the sources and the targets", why) ||
               failure_under_key(why, "edge_index");
    if (!check_lengths(labels, count, "edge", why) || !check_lengths(weights, count, "edge", why))
        return false;
    if (self->edge_weight.source == CHOICE_NAMED && !weights->count)
        warnings_add(&self->warnings, WARNING_UNWEIGHTED_EDGES, count, NULL);
    self->lists_both_arcs = true;
    for (size_t e = 0; e < count; e++) {
        uint32_t ends[2];
        for (size_t side = 0; side < 2; side++)
            if (!reader_position(self, json_array_get(sides[side], e), &ends[side], why))
                return failure_under_index(why, e) || failure_under_index(why, side) ||
                       failure_under_key(why, "edge_index");
        const char *label = label_at(self, labels, e, why);
        if (!label) return false;
        double weight;
        if ((weights->count && !read_weight(json_array_get(weights->lists[0], e), &weight, why)) ||
            !reader_add_edge(self, ends, label, true, weights->count ? &weight : NULL, why))
            return failure_in_column(weights, e, why);
    }
    return true;
}

/* One number or text is a class, whole or not, so that a regression finds all its targets there. */
static bool read_target(reader *self, const json_t *target, failure *why) {
    while (json_array_size(target) == 1) target = json_array_get(target, 0);
    if (!self->class.size && (json_is_string(target) || json_is_number(target)))
        return reader_set_class(self, target, why);
    if (!json_is_null(target)) reader_add_meta(self, "y", target);
    return true;
}

static bool read_rest(reader *self, const json_t *object, const chosen_columns *chosen,
                      failure *why) {
    const json_t *index = json_object_get(object, "edge_index");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        size_t size = json_array_size(value);
        bool has_fraction = false;
        if (uses(&chosen->node_labels, value) || uses(&chosen->measurements, value) ||
            uses(&chosen->edge_labels, value) || uses(&chosen->weights, value) ||
            is_one_of(key, WORDS("edge_index", "num_nodes")))
            continue;
        if (!strcmp(key, "y")) {
            if (!read_target(self, value, why)) return false;
        } else if (!strcmp(key, "edge_weight") || (is_edge_key(key) && index)) {
            if (self->edge_label.source != CHOICE_NONE || self->edge_weight.source != CHOICE_NONE)
                warnings_add(&self->warnings, WARNING_EDGE_ATTRIBUTES, size, key);
        } else if (!strcmp(key, "pos") || (size && is_one_of(key, NODE_COLUMNS))) {
            if (self->node_attributes.source != CHOICE_NONE && is_numeric(value, &has_fraction))
                warnings_add(&self->warnings, WARNING_NODE_ATTRIBUTES, size, key);
        } else if (!reader_take_other(self, key, value, index, why)) {
            return false;
        }
    }
    return true;
}

bool read_geometric(reader *self, const json_t *object, failure *why) {
    chosen_columns chosen = choose_columns(self, object);
    return reader_take_common(self, object, why) && read_nodes(self, object, &chosen, why) &&
           read_edges(self, object, &chosen, why) && read_rest(self, object, &chosen, why);
}
