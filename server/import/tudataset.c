/* A TUDataset zip. Its files list the whole set at once, a line for each edge, vertex or graph,
 * and number vertices and graphs from 1:
 *
 *   NAME_A.txt                 the two vertices of each edge, once in each direction
 *   NAME_graph_indicator.txt   each vertex's graph
 *   NAME_{node,edge,graph}_{labels,attributes}.txt   optional */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "server/import/datasets.h"
#include "server/import/row_file.h"

enum {
    EDGES,
    GRAPH_OF,
    NODE_LABELS,
    EDGE_LABELS,
    MEASUREMENTS,
    WEIGHTS,
    CLASSES,
    TARGETS,
    FILE_COUNT
};

/* The rows of a file, by graph: those of graph g are rows[starts[g]] up to rows[starts[g + 1]]. */
typedef struct {
    uint32_t *starts, *rows;
} grouping;

typedef struct {
    collector *owner;
    reader reader;
    zip_file *zip;
    span prefix; /* of every file's path: "MUTAG/MUTAG" */
    row_file files[FILE_COUNT];
    unsigned dropped; /* as in the reader, but for every graph */
    size_t graph_count;
    growing_claim claim; /* for the three below */
    grouping vertices, edges;
    uint32_t *position_of;
} tu_archive;

/* The path of NAME_<part>.txt, or NULL. Case does not count, as on Windows and macOS. */
static const char *find_file(const tu_archive *self, const char *kind, const char *part) {
    char suffix[40];
    snprintf(suffix, sizeof suffix, "_%s_%s.txt", kind, part);
    for (uint32_t i = 0; i < self->zip->paths.count; i++) {
        const char *path = names_text(&self->zip->paths, i);
        if (!strncasecmp(path, self->prefix.data, self->prefix.size) &&
            !strcasecmp(path + self->prefix.size, suffix))
            return path;
    }
    return NULL;
}

/* Where "_A.txt" starts in a path, or NULL. Some sets have "_A_sparse.txt". */
static const char *edges_suffix(const char *path) {
    for (const char *const *suffix = WORDS("_A.txt", "_A_sparse.txt"); *suffix; suffix++) {
        const char *start = path + strlen(path) - MIN(strlen(path), strlen(*suffix));
        if (!strcasecmp(start, *suffix)) return start;
    }
    return NULL;
}

static bool find_edges_file(tu_archive *self, failure *why) {
    const char **found = &self->files[EDGES].path;
    for (uint32_t i = 0; i < self->zip->paths.count; i++) {
        const char *path = names_text(&self->zip->paths, i), *suffix = edges_suffix(path);
        /* A zip made on macOS also holds a hidden "._NAME" for each file. */
        if (!suffix || *basename(path) == '.') continue;
        if (*found)
            return failure_set(why, FAILURE_INVALID, "invalid_dataset",
                               "The zip holds several datasets, \"%.*s\" and \"%.*s\". Send "
                               "one at a time.",
                               SHORTENED(*found, 200), SHORTENED(path, 200));
        *found = path;
        self->prefix = (span){path, suffix - path};
    }
    return (*found && (self->files[GRAPH_OF].path = find_file(self, "graph", "indicator"))) ||
           failure_set(why, FAILURE_INVALID, "invalid_dataset",
                       "A zip must hold a TUDataset, with NAME_A.txt and NAME_graph_indicator.txt, "
                       "or an OGB dataset, with num-node-list.csv. This one has %s. Send other "
                       "files as they are, or as gzip.",
                       self->zip->paths.count ? list_names(&self->zip->paths).text : "no files");
}

/* Nodes, and likewise edges, have at most two attributes here: "label" and "attributes". */
typedef struct {
    const char *labels, *attributes; /* the paths of their files, or NULL */
} attribute_files;

/* Sets `path` to the file that `choice` asks for, or to `by_default`. */
static bool choose_file(tu_archive *self, const attribute_choice *choice, attribute_files files,
                        const char *by_default, const char **path, failure *why) {
    if (reader_drops(&self->reader, choice, by_default)) return true;
    if (choice->source == CHOICE_DEFAULT) {
        *path = by_default;
        return true;
    }
    const char *name = names_text(&choice->attributes, 0);
    if (choice->attributes.count > 1)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "In a TUDataset, %s names one file: label or attributes.",
                           choice_option(choice->part));
    *path = !strcmp(name, "label")        ? files.labels
            : !strcmp(name, "attributes") ? files.attributes
                                          : NULL;
    if (*path) return true;
    names candidates = {0};
    if (files.labels) names_add(&candidates, "label");
    if (files.attributes) names_add(&candidates, "attributes");
    failure_no_attribute(why, choice, name, &candidates);
    names_free(&candidates);
    return false;
}

/* A file that an option names for one part is not also the default for the other. */
static bool choose_files(tu_archive *self, bool nodes, failure *why) {
    const char *kind = nodes ? "node" : "edge";
    const attribute_choice *label = nodes ? &self->reader.node_label : &self->reader.edge_label;
    const attribute_choice *number =
        nodes ? &self->reader.node_attributes : &self->reader.edge_weight;
    attribute_files files = {find_file(self, kind, "labels"), find_file(self, kind, "attributes")};
    return choose_file(self, label, files, choice_names(number, "label") ? NULL : files.labels,
                       &self->files[nodes ? NODE_LABELS : EDGE_LABELS].path, why) &&
           choose_file(self, number, files,
                       choice_names(label, "attributes") ? NULL : files.attributes,
                       &self->files[nodes ? MEASUREMENTS : WEIGHTS].path, why);
}

/* Several numbers an edge are no weight. That is an error only if the user asked for them. */
static bool check_weights(tu_archive *self, failure *why) {
    row_file *weights = &self->files[WEIGHTS];
    if (weights->width <= 1) return true;
    if (self->reader.edge_weight.source == CHOICE_NAMED)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Expected a weight that is one number, but found %zu.",
                           weights->width) ||
               failure_in_row(weights, 0, why);
    warnings_add(self->owner->warnings, WARNING_EDGE_ATTRIBUTES, weights->rows, "attributes");
    weights->path = NULL;
    return true;
}

static bool read_files(tu_archive *self, failure *why) {
    row_file *files = self->files;
    if (!find_edges_file(self, why) || !choose_files(self, true, why) ||
        !choose_files(self, false, why))
        return false;
    self->dropped = self->reader.dropped;
    files[EDGES].kind = ROWS_OF_EDGES;
    files[GRAPH_OF].kind = ROWS_OF_INTEGERS;
    files[MEASUREMENTS].kind = files[WEIGHTS].kind = ROWS_OF_REALS;
    files[CLASSES].path = find_file(self, "graph", "labels");
    files[TARGETS].path = find_file(self, "graph", "attributes");
    for (size_t i = 0; i < FILE_COUNT; i++)
        if (!row_file_read(&files[i], self->zip, why)) return false;
    return row_file_check_rows(&files[NODE_LABELS], files[GRAPH_OF].rows, "vertex", why) &&
           row_file_check_rows(&files[EDGE_LABELS], files[EDGES].rows, "edge", why) &&
           row_file_check_rows(&files[MEASUREMENTS], files[GRAPH_OF].rows, "vertex", why) &&
           check_weights(self, why) &&
           row_file_check_rows(&files[WEIGHTS], files[EDGES].rows, "edge", why);
}

static bool count_graphs(tu_archive *self, failure *why) {
    const row_file *graph_of = &self->files[GRAPH_OF];
    /* A number that no vertex has is an empty graph. Numbers are bounded by the files' lengths, so
     * that one line cannot call for billions of graphs. */
    size_t most = MAX(graph_of->rows, self->files[CLASSES].rows);
    for (size_t v = 0; v < graph_of->rows; v++) {
        uint32_t number = row_file_cell(graph_of, v);
        if (!number || number > most)
            return failure_set(why, FAILURE_INVALID, "invalid_dataset",
                               "There is no graph %" PRIu32 ". Number them 1, 2, 3 and so on.",
                               number) ||
                   failure_in_row(graph_of, v, why);
        self->graph_count = MAX(self->graph_count, number);
    }
    /* Empty graphs at the end show only in the list of classes. */
    size_t with_vertices = self->graph_count;
    self->graph_count = MAX(with_vertices, self->files[CLASSES].rows);
    warnings_add(self->owner->warnings, WARNING_EMPTY_GRAPHS, self->graph_count - with_vertices,
                 NULL);
    return row_file_check_rows(&self->files[CLASSES], self->graph_count, "graph", why) &&
           row_file_check_rows(&self->files[TARGETS], self->graph_count, "graph", why);
}

/* 0 when there is no such vertex. */
static uint32_t graph_of_vertex(const tu_archive *self, uint32_t number) {
    const row_file *graph_of = &self->files[GRAPH_OF];
    return number && number <= graph_of->rows ? row_file_cell(graph_of, number - 1) : 0;
}

static uint32_t graph_of_vertex_row(const tu_archive *self, size_t row) {
    return row_file_cell(&self->files[GRAPH_OF], row);
}

static uint32_t graph_of_edge_row(const tu_archive *self, size_t row) {
    uint32_t first = graph_of_vertex(self, row_file_cell(&self->files[EDGES], 2 * row));
    return first ? first : graph_of_vertex(self, row_file_cell(&self->files[EDGES], 2 * row + 1));
}

static bool group_rows(tu_archive *self, grouping *groups, size_t rows,
                       uint32_t (*graph_of)(const tu_archive *, size_t), failure *why) {
    /* A counting sort. Graph g is counted in starts[g + 2], so the prefix sums leave its start in
     * starts[g + 1]. Filling advances that to its end, which is the start of graph g + 1. */
    size_t size = self->graph_count + 3, bytes = (size + rows) * sizeof(uint32_t);
    if (!claim_grow(&self->claim, bytes, why)) return false;
    *groups = (grouping){ALLOCATE_ZEROED(uint32_t, size), ALLOCATE(uint32_t, rows)};
    if (!groups->starts || !groups->rows) return failure_no_memory(why);
    for (size_t row = 0; row < rows; row++) groups->starts[graph_of(self, row) + 2]++;
    for (size_t g = 1; g < size; g++) groups->starts[g] += groups->starts[g - 1];
    for (size_t row = 0; row < rows; row++)
        groups->rows[groups->starts[graph_of(self, row) + 1]++] = row;
    return true;
}

static bool add_edges(tu_archive *self, uint32_t number, failure *why) {
    const row_file *edges = &self->files[EDGES], *weights = &self->files[WEIGHTS];
    for (size_t i = self->edges.starts[number]; i < self->edges.starts[number + 1]; i++) {
        size_t row = self->edges.rows[i];
        uint32_t from = row_file_cell(edges, 2 * row), to = row_file_cell(edges, 2 * row + 1);
        if (!number || graph_of_vertex(self, from) != graph_of_vertex(self, to))
            return failure_set(why, FAILURE_INVALID, "missing_vertex",
                               "No graph has both vertex %" PRIu32 " and vertex %" PRIu32
                               ". Vertices count from 1, through all the graphs.",
                               from, to) ||
                   failure_in_row(edges, row, why);
        uint32_t ends[] = {self->position_of[from - 1], self->position_of[to - 1]};
        if (!reader_add_edge(&self->reader, ends, row_file_label(&self->files[EDGE_LABELS], row),
                             true, weights->path ? row_file_reals(weights, row) : NULL, why))
            return false;
    }
    return true;
}

/* A regression target, under the name that PyTorch Geometric gives it. */
static void add_target(tu_archive *self, const char *text) {
    char *end;
    metadata_field entry = {"y", METADATA_NUMBER, text, strtod(text, &end)};
    if (*end || !(fabs(entry.number) < 0x1p53)) entry.type = METADATA_TEXT;
    builder_add_metadata(&self->reader.builder, &entry);
}

static bool add_graph(tu_archive *self, uint32_t number, failure *why) {
    reader *into = &self->reader;
    const row_file *classes = &self->files[CLASSES], *targets = &self->files[TARGETS];
    const row_file *measurements = &self->files[MEASUREMENTS];
    into->dropped = self->dropped;
    uint32_t first = self->vertices.starts[number];
    uint32_t count = self->vertices.starts[number + 1] - first;
    if (!reader_expect_vertices(into, count, why)) return false;
    for (uint32_t v = 0; v < count; v++) {
        uint32_t row = self->vertices.rows[first + v];
        self->position_of[row] = v;
        builder_add_vertex(&into->builder, row_file_label(&self->files[NODE_LABELS], row), NULL);
        if (measurements->path)
            builder_measure_vertex(&into->builder, row_file_reals(measurements, row),
                                   measurements->width);
    }
    into->lists_both_arcs = true;
    buffer_format(&into->id, "%" PRIu32 "%c", number, '\0');
    if (classes->path)
        buffer_format(&into->class, "%s%c", row_file_label(classes, number - 1), '\0');
    if (targets->path) add_target(self, row_file_label(targets, number - 1));
    return add_edges(self, number, why);
}

static bool add_graphs(tu_archive *self, failure *why) {
    collector *owner = self->owner;
    size_t vertex_count = self->files[GRAPH_OF].rows;
    if (!group_rows(self, &self->vertices, vertex_count, graph_of_vertex_row, why) ||
        !group_rows(self, &self->edges, self->files[EDGES].rows, graph_of_edge_row, why) ||
        !claim_grow(&self->claim, vertex_count * sizeof(uint32_t), why))
        return false;
    if (!(self->position_of = ALLOCATE(uint32_t, vertex_count))) return failure_no_memory(why);
    /* Group 0 holds the edges with no valid end. They belong to no graph that could be skipped, so
     * the first of them fails the upload. */
    bool ok = add_edges(self, 0, why);
    for (size_t number = 1; ok && number <= self->graph_count; number++) {
        const graph *built = reader_finish(&self->reader, add_graph(self, number, why), why);
        if (!built && !why->line && why->kind == FAILURE_LIMIT)
            failure_record(why, why->kind, why->code, "Graph %zu: %s", number, why->detail);
        ok = built ? collector_keep(owner, built, why) : collector_skip(owner, why);
        ok = ok && context_continue(owner->context, why);
    }
    return ok;
}

bool read_tudataset(collector *owner, zip_file *zip, failure *why) {
    tu_archive self = {.owner = owner, .zip = zip, .claim = {owner->context}};
    bool ok = reader_init(&self.reader, owner->options, owner->context, why) &&
              read_files(&self, why) && count_graphs(&self, why) && add_graphs(&self, why);
    warnings_merge(owner->warnings, &self.reader.warnings);
    for (size_t i = 0; i < FILE_COUNT; i++) row_file_free(&self.files[i]);
    free(self.vertices.starts);
    free(self.vertices.rows);
    free(self.edges.starts);
    free(self.edges.rows);
    free(self.position_of);
    reader_free(&self.reader);
    claim_release(&self.claim);
    return ok;
}
