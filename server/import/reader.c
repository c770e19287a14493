#include "server/import/reader.h"

#include <inttypes.h>

bool is_one_of(const char *word, const char *const *words) {
    while (*words && (**words != *word || strcmp(*words, word) != 0)) words++;
    return *words;
}

bool reader_init(reader *self, const import_options *options, work_context *context, failure *why) {
    *self = (reader){.options = options, .context = context, .builder.claim = {context}};
    return label_choose(&self->node_label, "node_label", options->node_label, &self->text, why) &&
           label_choose(&self->edge_label, "edge_label", options->edge_label, &self->text, why);
}

void reader_free(reader *self) {
    names_free(&self->node_label.attributes);
    names_free(&self->edge_label.attributes);
    warnings_free(&self->warnings);
    builder_free(&self->builder);
    names_free(&self->vertex_ids);
    names_free(&self->meta_keys);
    buffer_free(&self->id);
    buffer_free(&self->class);
    buffer_free(&self->label);
    buffer_free(&self->text);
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

/* Dropped labels get a warning, since the option may be one that the corpus remembers from an
 * earlier upload. */
bool reader_drops(reader *self, const label_choice *choice, bool has_label) {
    if (choice->source != LABEL_NONE && choice->source != LABEL_DEGREE) return false;
    if (has_label && !self->dropped_by)
        self->dropped_by = choice == &self->node_label ? "node_label" : "edge_label";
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

static size_t count_loops(const graph_builder *builder) {
    const graph_edge *edges = BUFFER_ITEMS(&builder->edges, graph_edge);
    size_t loops = 0;
    for (size_t e = 0; e < BUFFER_COUNT(&builder->edges, graph_edge); e++)
        loops += edges[e].from == edges[e].to;
    return loops;
}

static const graph *build(reader *self, failure *why) {
    graph_builder *builder = &self->builder;
    if (self->node_label.source == LABEL_DEGREE && !label_by_degree(builder, why)) return NULL;
    warnings_add_labels(&self->warnings, &builder->labels, builder_vertex_count(builder));
    size_t loops = self->mirrored ? count_loops(builder) : 0;
    const graph *built = builder_finish(builder, self->id.size ? self->id.data : "",
                                        self->class.size ? self->class.data : NULL, why);
    if (!built) return NULL;

    size_t repeats = builder->repeated_edges;
    size_t mirrors = self->mirrored ? built->edge_count - MIN(loops, built->edge_count) : 0;
    warnings_add(&self->warnings,
                 repeats > mirrors ? WARNING_REPEATED_EDGES : WARNING_ONE_WAY_EDGES,
                 MAX(repeats, mirrors) - MIN(repeats, mirrors), NULL);
    warnings_add(&self->warnings, WARNING_DIRECTION, self->directed, NULL);
    warnings_add(&self->warnings, WARNING_DROPPED_LABELS, self->dropped_by != NULL,
                 self->dropped_by);
    return built;
}

const graph *reader_finish(reader *self, bool read, failure *why) {
    const import_options *options = self->options;
    /* A vertex or a text that was lost for lack of memory looks like a fault in the input, so lack
     * of memory overrules any other failure. */
    if (!builder_check(&self->builder, why)) read = false;
    if (self->label.failed || self->text.failed || self->vertex_ids.failed ||
        self->meta_keys.failed || self->id.failed || self->class.failed)
        read = failure_no_memory(why);
    const graph *built = read ? build(self, why) : NULL;
    if (built && options->accept && !options->accept(options->closure, built, why)) {
        context_unreserve(self->context, graph_footprint(built->size));
        graph_release(built);
        built = NULL;
    }
    if (built) {
        memcpy(self->counts_before, self->warnings.counts, sizeof self->counts_before);
    } else {
        memcpy(self->warnings.counts, self->counts_before, sizeof self->counts_before);
        builder_clear(&self->builder);
    }
    if (self->vertex_ids.count) names_clear(&self->vertex_ids);
    names_clear(&self->meta_keys);
    self->id.size = self->class.size = 0;
    self->directed = self->mirrored = false;
    self->dropped_by = NULL;
    return built;
}
