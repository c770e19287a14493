/* The columns of PyTorch Geometric, OGB and Hugging Face's graph datasets:
 *
 *   {"edge_index": [[0, 1], [1, 0]], "node_feat": [[6], [8]], "edge_attr": [[1], [1]], "y": [0]} */
#include "server/import/formats.h"

bool is_geometric(const json_t *value) {
    return !json_object_get(value, "nodes") &&
           (json_object_get(value, "edge_index") || json_object_get(value, "node_feat") ||
            json_object_get(value, "num_nodes"));
}

/* The lists, with an entry a node or an edge, that make the label. */
typedef struct {
    const char *keys[MAX_SUBJECTS];
    const json_t *lists[MAX_SUBJECTS];
    uint32_t count;
} columns;

static const char *const *const NODE_COLUMNS = WORDS("node_feat", "x");
static const char *const *const EDGE_COLUMNS = WORDS("edge_attr", "edge_feat", "edge_type");

static bool add_column(columns *self, const json_t *object, const char *key) {
    const json_t *list = json_object_get(object, key);
    if (!json_array_size(list)) return false;
    self->keys[self->count] = key;
    self->lists[self->count++] = list;
    return true;
}

static columns choose_columns(reader *self, const json_t *object, const label_choice *choice,
                              const char *const *defaults, warning_kind found) {
    columns chosen = {0};
    for (uint32_t i = 0; i < choice->attributes.count; i++) {
        const char *name = names_text(&choice->attributes, i);
        warnings_add(&self->warnings, found, add_column(&chosen, object, name), name);
    }
    while (choice->source != LABEL_NAMED && *defaults && !add_column(&chosen, object, *defaults))
        defaults++;
    return reader_drops(self, choice, json_array_size(chosen.lists[0])) ? (columns){0} : chosen;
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
    if (!label) (void)(failure_under_index(why, row) || failure_under_key(why, from->keys[0]));
    return label;
}

/* As PyTorch Geometric does: by num_nodes, by a column, or at last by the highest end. */
static bool count_nodes(const json_t *object, const columns *labels, int64_t *count, failure *why) {
    columns sized = *labels;
    for (const char *const *key = WORDS("node_feat", "x", "pos", "z"); *key && !sized.count; key++)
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

static bool check_node_columns(reader *self, const json_t *object, const columns *labels,
                               size_t count, failure *why) {
    const label_choice *choice = &self->node_label;
    bool named = choice->source == LABEL_NAMED;
    if (named ? labels->count == choice->attributes.count
              : labels->count || choice->source != LABEL_DEFAULT)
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
    warnings_add(&self->warnings, WARNING_NODE_CANDIDATES, count, NULL);
    bool ok = candidates.failed  ? failure_no_memory(why)
              : candidates.count ? failure_no_label(why, "node_label", missing, &candidates)
                                 : true;
    names_free(&candidates);
    return ok;
}

static bool read_nodes(reader *self, const json_t *object, const columns *labels, failure *why) {
    int64_t count;
    if (!count_nodes(object, labels, &count, why) || !reader_expect_vertices(self, count, why) ||
        !check_lengths(labels, count, "node", why) ||
        !check_node_columns(self, object, labels, count, why))
        return false;
    for (int64_t v = 0; v < count; v++) {
        const char *label = label_at(self, labels, v, why);
        if (!label || !reader_add_vertex(self, label, NULL, why)) return false;
    }
    return true;
}

static bool read_edges(reader *self, const json_t *object, const columns *labels, failure *why) {
    const json_t *index = read_member(object, "edge_index");
    const json_t *sides[] = {json_array_get(index, 0), json_array_get(index, 1)};
    size_t count = json_array_size(sides[0]);
    bool is_empty = !index || (json_is_array(index) && !json_array_size(index));
    if (!is_empty && (json_array_size(index) != 2 || !json_is_array(sides[0]) ||
                      !json_is_array(sides[1]) || json_array_size(sides[1]) != count))
        return read_mismatch(index, "two lists of one length, the sources and the targets", why) ||
               failure_under_key(why, "edge_index");
    if (!check_lengths(labels, count, "edge", why)) return false;
    for (size_t e = 0; e < count; e++) {
        uint32_t ends[2];
        for (size_t side = 0; side < 2; side++)
            if (!reader_position(self, json_array_get(sides[side], e), &ends[side], why))
                return failure_under_index(why, e) || failure_under_index(why, side) ||
                       failure_under_key(why, "edge_index");
        const char *label = label_at(self, labels, e, why);
        if (!label) return false;
        builder_add_edge(&self->builder, ends[0], ends[1], label);
    }
    self->mirrored = true;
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

static bool uses(const columns *self, const json_t *list) {
    for (uint32_t i = 0; i < self->count; i++)
        if (self->lists[i] == list) return true;
    return false;
}

static bool read_rest(reader *self, const json_t *object, const columns *node_labels,
                      const columns *edge_labels, failure *why) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        size_t size = json_array_size(value);
        if (uses(node_labels, value) || uses(edge_labels, value) ||
            is_one_of(key, WORDS("edge_index", "num_nodes", "pos")))
            continue;
        if (!strcmp(key, "y")) {
            if (!read_target(self, value, why)) return false;
        } else if (!strcmp(key, "edge_weight")) {
            warnings_add(&self->warnings, WARNING_WEIGHTS, size, key);
        } else if (is_edge_key(key) && json_object_get(object, "edge_index")) {
            warnings_add(&self->warnings, WARNING_EDGE_ATTRIBUTES,
                         self->edge_label.source == LABEL_NONE ? 0 : size, key);
        } else if (!size || !is_one_of(key, NODE_COLUMNS)) {
            if (!reader_take_other(self, key, value, json_object_get(object, "edge_index"), why))
                return false;
        }
    }
    return true;
}

bool read_geometric(reader *self, const json_t *object, failure *why) {
    columns node_labels =
        choose_columns(self, object, &self->node_label, NODE_COLUMNS, WARNING_NODE_LABEL_FOUND);
    columns edge_labels =
        choose_columns(self, object, &self->edge_label, EDGE_COLUMNS, WARNING_EDGE_LABEL_FOUND);
    return reader_take_common(self, object, why) && read_nodes(self, object, &node_labels, why) &&
           read_edges(self, object, &edge_labels, why) &&
           read_rest(self, object, &node_labels, &edge_labels, why);
}
