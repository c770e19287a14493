#include "server/import/metadata.h"

#include "server/json/write.h"

static bool set_name(buffer *name, const json_t *value, const char *expected, failure *why) {
    char number[NUMBER_TEXT_SIZE];
    const char *text = json_as_name(value, number);
    if (!text) return read_mismatch(value, expected, why);
    name->size = 0;
    buffer_append(name, text, strlen(text) + 1);
    return !name->failed || failure_no_memory(why);
}

bool reader_set_id(reader *self, const json_t *value, failure *why) {
    if (!set_name(&self->id, value, "an id that is a string or a number", why)) return false;
    size_t length = self->id.size - 1;
    return (length && length <= MAX_ID_BYTES) ||
           failure_set(why, FAILURE_INVALID, "invalid_id",
                       "An id takes 1 to %d bytes, and this one has %zu. Change it, or leave it "
                       "out to have one made.",
                       MAX_ID_BYTES, length);
}

bool reader_set_class(reader *self, const json_t *value, failure *why) {
    return set_name(&self->class, value, "a class that is a string or a number", why);
}

/* Like write_json, except that a number that was sent as a real stays one. */
static void write_as_sent(json_writer *out, const json_t *value) {
    const char *key;
    size_t index;
    json_t *member;
    if (json_is_real(value)) {
        char text[NUMBER_TEXT_SIZE];
        write_serialized(out,
                         (span){text, number_format_real(text, json_real_value(value)) - text});
    } else if (json_is_object(value)) {
        write_begin_object(out);
        json_object_foreach((json_t *)value, key, member) {
            write_key(out, key);
            write_as_sent(out, member);
        }
        write_end_object(out);
    } else if (json_is_array(value)) {
        write_begin_list(out);
        json_array_foreach(value, index, member) write_as_sent(out, member);
        write_end_list(out);
    } else {
        write_json(out, value);
    }
}

static const char *serialize(const json_t *value, void (*write)(json_writer *, const json_t *),
                             buffer *scratch) {
    scratch->size = 0;
    json_writer out = {*scratch};
    write(&out, value);
    *scratch = out.text;
    return terminated(scratch);
}

static bool add_key(reader *self, const char *key) {
    uint32_t known = self->meta_keys.count;
    return builder_claim(&self->builder, strlen(key) + 1 + NAMES_ENTRY_BYTES) &&
           names_add(&self->meta_keys, key) == known;
}

void reader_set_smiles(reader *self, const char *smiles) {
    buffer_append(&self->smiles, smiles, strlen(smiles) + 1);
    if (add_key(self, "smiles"))
        builder_add_metadata(&self->builder, &(metadata_field){"smiles", METADATA_TEXT, smiles});
}

void reader_add_meta(reader *self, const char *key, const json_t *value) {
    if (self->smiles.size && !strcmp(key, "smiles") &&
        !(json_is_string(value) && !strcmp(json_string_value(value), self->smiles.data)))
        key = "original_smiles";
    if (!add_key(self, key)) return;
    metadata_field entry = {key, METADATA_TEXT, json_string_value(value), json_number_value(value)};
    if (!entry.text) {
        entry.type = json_is_number(value) ? METADATA_NUMBER : METADATA_JSON;
        entry.text = serialize(value, write_json, &self->text);
        const char *spelling = serialize(value, write_as_sent, &self->label);
        if (strcmp(spelling, entry.text) != 0) entry.spelling = spelling;
    }
    builder_add_metadata(&self->builder, &entry);
}

bool reader_take_common(reader *self, const json_t *object, failure *why) {
    json_t *id = read_member(object, "id"), *class = read_member(object, "class");
    json_t *meta = read_member(object, "meta"), *value;
    bool directed = false;
    if (id && !reader_set_id(self, id, why)) return failure_under_key(why, "id");
    if (class && !reader_set_class(self, class, why)) return failure_under_key(why, "class");
    if (!read_boolean(object, "directed", &directed, why)) return false;
    if (read_member(object, "directed") && !reader_state_direction(self, directed, why))
        return failure_under_key(why, "directed");
    if (meta && !json_is_object(meta))
        return read_mismatch(meta, "\"meta\" to be an object", why) ||
               failure_under_key(why, "meta");
    const char *key;
    json_object_foreach(meta, key, value) reader_add_meta(self, key, value);
    return true;
}

/* Other tools put no rules on these, so whatever cannot be an id or a class is kept in `meta`. */
static bool take_attribute(reader *self, const char *key, const json_t *value, failure *why) {
    bool is_name = json_is_number(value) || json_string_length(value);
    if (is_name && !self->id.size && !strcmp(key, "id")) return reader_set_id(self, value, why);
    if (is_name && !self->class.size && is_one_of(key, WORDS("class", "y")))
        return reader_set_class(self, value, why);
    if (json_is_true(value) && !strcmp(key, "directed"))
        return reader_state_direction(self, true, why);
    reader_add_meta(self, key, value);
    return true;
}

bool reader_take_attributes(reader *self, const json_t *object, const char *key, failure *why) {
    json_t *attributes = read_member(object, key), *value;
    const char *name;
    size_t index;
    if (attributes && !json_is_object(attributes) && !json_is_array(attributes))
        reader_add_meta(self, key, attributes);
    json_object_foreach(attributes, name, value) {
        if (!take_attribute(self, name, value, why))
            return failure_under_key(why, name) || failure_under_key(why, key);
    }
    json_array_foreach(attributes, index, value) {
        name = json_array_size(value) == 2 ? json_string_value(json_array_get(value, 0)) : NULL;
        if (name ? !take_attribute(self, name, json_array_get(value, 1), why)
                 : !read_mismatch(value, "an attribute of the graph, as [name, value]", why))
            return failure_under_index(why, index) || failure_under_key(why, key);
    }
    return true;
}

static bool is_common(const char *key) {
    return is_one_of(key, WORDS("id", "class", "meta", "directed"));
}

bool reader_take_other(reader *self, const char *key, const json_t *value, bool has_edges,
                       failure *why) {
    const json_t *first = json_array_get(value, 0);
    if (is_common(key) || json_is_null(value)) return true;
    if (!has_edges && (json_is_object(first) || json_is_array(first)))
        return failure_set(
                   why, FAILURE_INVALID, "unknown_key",
                   "The key \"%.*s\" is not known, and the graph has no edges. %s",
                   SHORTENED(key, 100),
                   !strcmp(key, "adjacency")
                       ? "In NetworkX, save it with node_link_data in place of adjacency_data."
                       : "If these are its edges, call them \"edges\", or \"edge_index\" beside "
                         "\"node_feat\".") ||
               failure_under_key(why, key);
    if (json_is_object(value) || json_is_array(value))
        warnings_add(&self->warnings, WARNING_GRAPH_KEYS, first || json_object_size(value), key);
    else
        reader_add_meta(self, key, value);
    return true;
}

bool reader_take_others(reader *self, const json_t *object, const char *const *known,
                        bool has_edges, failure *why) {
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (!is_one_of(key, known) && !reader_take_other(self, key, value, has_edges, why))
            return false;
    }
    return true;
}

bool reader_take_envelope(reader *self, const json_t *object, const char *key, failure *why) {
    bool holds_one = !strcmp(key, "graph");
    const char *other;
    json_t *value;
    json_object_foreach((json_t *)object, other, value) {
        if (!strcmp(other, key) || json_is_null(value) || (holds_one && is_common(other))) continue;
        if (is_one_of(other, WORDS("nodes", "edges", "links", "elements", "edge_index", "graph")))
            return failure_set(why, FAILURE_INVALID, "unknown_key",
                               "The key \"%s\" is not taken beside \"%s\". Move it in there.",
                               other, key) ||
                   failure_under_key(why, other);
        /* A list is read before what follows it, so a direction for all its graphs comes too late.
         */
        if (!strcmp(other, "directed") && json_is_true(value) && !self->options->ignore_direction)
            return failure_set(why, FAILURE_INVALID, "directed_graph",
                               "The key \"directed\" is not taken beside \"graphs\". Move it into "
                               "each graph, or add ?direction=ignore.") ||
                   failure_under_key(why, other);
        warnings_add(&self->warnings, WARNING_GRAPH_KEYS, 1, other);
    }
    return true;
}
