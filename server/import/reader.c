#include "server/import/reader.h"

#include <inttypes.h>

bool is_one_of(const char *word, const char *const *words) {
    while (*words && (**words != *word || strcmp(*words, word) != 0)) words++;
    return *words;
}

bool reader_init(reader *self, const import_options *options, work_context *context, failure *why) {
    *self = (reader){.options = options,
                     .context = context,
                     .builder.claim = {context},
                     .arena.claim = {context}};
    buffer *scratch = &self->text;
    return choice_parse(&self->node_label, PART_NODE_LABEL, options->node_label, scratch, why) &&
           choice_parse(&self->edge_label, PART_EDGE_LABEL, options->edge_label, scratch, why) &&
           choice_parse(&self->node_attributes, PART_NODE_ATTRIBUTES, options->node_attributes,
                        scratch, why) &&
           choice_parse(&self->edge_weight, PART_EDGE_WEIGHT, options->edge_weight, scratch, why);
}

void reader_free(reader *self) {
    names_free(&self->node_label.attributes);
    names_free(&self->edge_label.attributes);
    names_free(&self->node_attributes.attributes);
    names_free(&self->edge_weight.attributes);
    warnings_free(&self->warnings);
    builder_free(&self->builder);
    names_free(&self->vertex_ids);
    names_free(&self->meta_keys);
    tree_arena_free(&self->arena);
    buffer_free(&self->id);
    buffer_free(&self->class);
    buffer_free(&self->smiles);
    buffer_free(&self->label);
    buffer_free(&self->text);
    buffer_free(&self->numbers);
}

bool reader_expect_vertices(const reader *self, uint64_t count, failure *why) {
    uint64_t most = MIN(self->options->max_vertices, UINT32_MAX - 1);
    return count <= most ||
           failure_set(why, FAILURE_LIMIT, "too_many_vertices",
                       "The graph has %" PRIu64 " vertices, and the limit is %" PRIu64
                       ". Send a smaller one, or raise --max-vertices.",
                       count, most);
}

bool reader_add_vertex(reader *self, const char *label, const char *id, failure *why) {
    graph_builder *builder = &self->builder;
    if (id && builder_claim(builder, strlen(id) + 1 + NAMES_ENTRY_BYTES) &&
        names_add(&self->vertex_ids, id) != builder_vertex_count(builder))
        return failure_set(why, FAILURE_INVALID, "duplicate_vertex",
                           "Two vertices have the id \"%.*s\". Give each its own.",
                           SHORTENED(id, 100));
    builder_add_vertex(builder, label, id);
    return true;
}

static bool append_numbers(buffer *numbers, const json_t *value, failure *why) {
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!append_numbers(numbers, json_array_get(value, i), why)) return false;
    if (json_is_number(value)) BUFFER_PUSH(numbers, double, json_number_value(value));
    return json_is_number(value) || json_is_array(value) ||
           read_mismatch(value, "measurements to be numbers", why);
}

bool reader_measure_vertex(reader *self, const json_t *const *parts, size_t count, failure *why) {
    buffer *numbers = &self->numbers;
    numbers->size = 0;
    for (size_t i = 0; i < count; i++)
        if (!append_numbers(numbers, parts[i], why)) return false;
    builder_measure_vertex(&self->builder, BUFFER_ITEMS(numbers, double),
                           BUFFER_COUNT(numbers, double));
    return builder_check(&self->builder, why);
}

bool read_weight(const json_t *value, double *weight, failure *why) {
    if (json_array_size(value) == 1) value = json_array_get(value, 0);
    *weight = json_number_value(value);
    return json_is_number(value) || read_mismatch(value, "a weight that is one number", why);
}

bool reader_add_edge(reader *self, const uint32_t ends[static 2], const char *label, bool is_arc,
                     const double *weight, failure *why) {
    if (self->lists_both_arcs) {
        is_arc = true;
    } else if (is_arc && self->options->ignore_direction) {
        self->ignored_arcs = true;
        is_arc = false;
    }
    builder_add_link(&self->builder, ends[0], ends[1], label, is_arc, weight);
    return !weight || builder_check(&self->builder, why);
}

static bool check_direction_is_allowed(const reader *self, failure *why) {
    return !self->options->refuse_direction ||
           failure_set(why, FAILURE_INVALID, "directed_graph",
                       "The graph is directed, and direction=refuse, in this request or an earlier "
                       "upload, refuses such graphs. Add ?direction=keep, or ?direction=ignore to "
                       "read each edge as undirected.");
}

bool reader_state_direction(reader *self, bool directed, failure *why) {
    self->states_direction = true;
    self->directed |= directed;
    return !directed || check_direction_is_allowed(self, why);
}

bool reader_drops(reader *self, const attribute_choice *choice, bool has_part) {
    if (choice->source != CHOICE_NONE && choice->source != CHOICE_DEGREE) return false;
    self->dropped |= (unsigned)has_part << choice->part;
    return true;
}

bool reader_position(const reader *self, const json_t *value, uint32_t *vertex, failure *why) {
    size_t count = builder_vertex_count(&self->builder);
    int64_t position;
    if (!json_as_integer(value, &position))
        return read_mismatch(value, "a vertex's position, counted from 0", why);
    *vertex = position;
    return (uint64_t)position < count ||
           failure_set(why, FAILURE_INVALID, "missing_vertex",
                       "An edge ends at position %" PRId64 ", but the graph has %zu vertices. "
                       "Positions count from 0.",
                       position, count);
}

static opposite_arcs rule_for_opposites(const reader *self) {
    if (!self->lists_both_arcs) return OPPOSITE_ARCS_KEPT;
    if (self->options->ignore_direction) return OPPOSITE_ARCS_JOINED;
    if (!self->states_direction) return OPPOSITE_ARCS_JOINED_IF_ALL;
    return self->directed ? OPPOSITE_ARCS_KEPT : OPPOSITE_ARCS_JOINED;
}

static void warn_of_changes(reader *self) {
    warning_set *warnings = &self->warnings;
    const merge_outcome *merged = &self->builder.merged;
    bool was_directed =
        self->directed || self->ignored_arcs || (merged->lone_arcs && !self->states_direction);
    warnings_add(warnings, WARNING_REPEATED_EDGES, merged->repeats, NULL);
    warnings_add(warnings, WARNING_LONE_ARCS, merged->lone_arcs && merged->directed, NULL);
    warnings_add(warnings, WARNING_DIRECTION, was_directed && self->options->ignore_direction,
                 NULL);
    warnings_add(warnings, WARNING_DROPPED, self->dropped != 0, NULL);
    for (graph_part part = 0; self->dropped >> part; part++)
        if (self->dropped >> part & 1)
            subjects_add(&warnings->subjects[WARNING_DROPPED], choice_option(part));
}

static const graph *build(reader *self, failure *why) {
    const import_options *options = self->options;
    graph_builder *builder = &self->builder;
    if (self->node_label.source == CHOICE_DEGREE && !label_by_degree(builder, why)) return NULL;
    warnings_add_labels(&self->warnings, &builder->labels, builder_vertex_count(builder));
    builder->directed = self->directed && !options->ignore_direction;
    builder->opposites = rule_for_opposites(self);
    const graph *built = builder_finish(builder, self->id.size ? self->id.data : "",
                                        self->class.size ? self->class.data : NULL, why);
    if (!built) return NULL;
    if (!(built->flags & GRAPH_DIRECTED) || check_direction_is_allowed(self, why)) {
        warn_of_changes(self);
        return built;
    }
    context_unreserve(self->context, graph_footprint(built->size));
    graph_release(built);
    return NULL;
}

/* A vertex or a text that was lost for lack of memory looks like a fault in the input, so lack of
 * memory overrules any other failure. */
static bool check_memory(const reader *self, failure *why) {
    if (self->label.failed || self->text.failed || self->numbers.failed ||
        self->vertex_ids.failed || self->meta_keys.failed || self->id.failed ||
        self->class.failed || self->smiles.failed)
        return failure_no_memory(why);
    failure refusal;
    if (builder_check(&self->builder, &refusal) || refusal.kind == FAILURE_INVALID) return true;
    *why = refusal;
    return false;
}

const graph *reader_finish(reader *self, bool read, failure *why) {
    const graph *built = check_memory(self, why) && read ? build(self, why) : NULL;
    if (built) {
        memcpy(self->counts_before, self->warnings.counts, sizeof self->counts_before);
    } else {
        memcpy(self->warnings.counts, self->counts_before, sizeof self->counts_before);
        builder_clear(&self->builder);
    }
    if (self->vertex_ids.count) names_clear(&self->vertex_ids);
    names_clear(&self->meta_keys);
    self->id.size = self->class.size = self->smiles.size = self->dropped = 0;
    self->wrapped = self->states_direction = self->directed = false;
    self->lists_both_arcs = self->ignored_arcs = false;
    return built;
}
