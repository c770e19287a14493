/* A zip from the Open Graph Benchmark. Its folder raw/ lists the graphs one after another, in CSV
 * files with no header that are each gzipped:
 *
 *   num-node-list.csv, num-edge-list.csv   a line for each graph
 *   edge.csv                               each edge once, by positions in its graph from 0
 *   node-feat.csv, edge-feat.csv, graph-label.csv   optional */
#include <math.h>
#include <stdio.h>

#include "server/import/datasets.h"
#include "server/import/metadata.h"
#include "server/import/row_file.h"

enum {
    NODE_COUNTS,
    EDGE_COUNTS,
    EDGES,
    NODE_LABELS,
    MEASUREMENTS,
    EDGE_LABELS,
    WEIGHTS,
    TARGETS,
    FILE_COUNT
};

typedef struct {
    reader reader;
    zip_file *zip;
    const char *counts_path; /* the other files are beside this one */
    row_file files[FILE_COUNT];
    size_t first_node, first_edge; /* the rows at which the next graph starts */
} ogb_dataset;

static bool is_csv_named(const char *file, const char *stem) {
    return !strncmp(file, stem, strlen(stem)) &&
           is_one_of(file + strlen(stem), WORDS(".csv", ".csv.gz"));
}

static const char *find_counts(const zip_file *zip) {
    for (uint32_t i = 0; i < zip->paths.count; i++)
        if (is_csv_named(basename(names_text(&zip->paths, i)), "num-node-list"))
            return names_text(&zip->paths, i);
    return NULL;
}

bool is_ogb(const zip_file *zip) { return find_counts(zip); }

static const char *find_file(const ogb_dataset *self, const char *stem) {
    size_t folder = basename(self->counts_path) - self->counts_path;
    for (uint32_t i = 0; i < self->zip->paths.count; i++) {
        const char *path = names_text(&self->zip->paths, i);
        if (!strncmp(path, self->counts_path, folder) && is_csv_named(path + folder, stem))
            return path;
    }
    return NULL;
}

static bool read_file(ogb_dataset *self, size_t index, const char *path, int kind, failure *why) {
    self->files[index] = (row_file){path, kind};
    return row_file_read(&self->files[index], self->zip, why);
}

static bool check_named(const attribute_choice *choice, const char *attribute, bool is_there,
                        failure *why) {
    if (choice->source != CHOICE_NAMED ||
        (is_there && choice->attributes.count == 1 && choice_names(choice, attribute)))
        return true;
    names candidates = {0};
    if (is_there) names_add(&candidates, attribute);
    failure_no_attribute(why, choice, names_text(&choice->attributes, 0), &candidates);
    names_free(&candidates);
    return false;
}

/* As in PyTorch Geometric's JSON, features with a fraction are numbers and others are labels,
 * unless an option says which. Several numbers an edge are no weight. */
static bool read_features(ogb_dataset *self, bool of_nodes, failure *why) {
    reader *into = &self->reader;
    const attribute_choice *label = of_nodes ? &into->node_label : &into->edge_label;
    const attribute_choice *number = of_nodes ? &into->node_attributes : &into->edge_weight;
    const char *attribute = of_nodes ? "node_feat" : "edge_feat";
    const char *path = find_file(self, of_nodes ? "node-feat" : "edge-feat");
    size_t labels = of_nodes ? NODE_LABELS : EDGE_LABELS, numbers = labels + 1;
    if (!check_named(label, attribute, path, why) || !check_named(number, attribute, path, why))
        return false;
    bool as_labels = label->source == CHOICE_NAMED, as_numbers = number->source == CHOICE_NAMED;
    if (!path ||
        ((as_labels || !as_numbers) && !read_file(self, labels, path, ROWS_OF_LABELS, why)))
        return !path;
    if (!as_labels && !as_numbers) {
        span texts = buffer_span(&self->files[labels].labels.texts);
        bool is_real =
            texts.size &&
            (memchr(texts.data, '.', texts.size) || memmem(texts.data, texts.size, "e-", 2)) &&
            (of_nodes || !memchr(texts.data, ',', texts.size));
        bool dropped = reader_drops(into, is_real ? number : label, true);
        as_numbers = is_real && !dropped;
        if (is_real || dropped) {
            row_file_free(&self->files[labels]);
            self->files[labels] = (row_file){0};
        }
    }
    return !as_numbers || read_file(self, numbers, path, ROWS_OF_REALS, why);
}

static size_t sum_of(const row_file *counts) {
    size_t sum = 0;
    for (size_t row = 0; row < counts->rows; row++) sum += row_file_cell(counts, row);
    return sum;
}

static bool read_files(ogb_dataset *self, failure *why) {
    const row_file *files = self->files;
    const char *edge_counts = find_file(self, "num-edge-list"), *edges = find_file(self, "edge");
    if (!edge_counts || !edges)
        return failure_set(why, FAILURE_INVALID, "invalid_dataset",
                           "An OGB dataset needs num-edge-list.csv and edge.csv beside %.*s.",
                           SHORTENED(self->counts_path, 200));
    if (!read_file(self, NODE_COUNTS, self->counts_path, ROWS_OF_INTEGERS, why) ||
        !read_file(self, EDGE_COUNTS, edge_counts, ROWS_OF_INTEGERS, why) ||
        !read_file(self, EDGES, edges, ROWS_OF_EDGES, why) || !read_features(self, true, why) ||
        !read_features(self, false, why) ||
        !read_file(self, TARGETS, find_file(self, "graph-label"), ROWS_OF_LABELS, why))
        return false;
    if (files[WEIGHTS].width > 1)
        return failure_set(why, FAILURE_INVALID, "invalid_value",
                           "Expected a weight that is one number, but found %zu.",
                           files[WEIGHTS].width) ||
               failure_in_row(&files[WEIGHTS], 0, why);
    size_t graphs = files[NODE_COUNTS].rows, nodes = sum_of(&files[NODE_COUNTS]);
    return row_file_check_rows(&files[EDGE_COUNTS], graphs, "graph", why) &&
           row_file_check_rows(&files[TARGETS], graphs, "graph", why) &&
           row_file_check_rows(&files[EDGES], sum_of(&files[EDGE_COUNTS]), "edge", why) &&
           row_file_check_rows(&files[NODE_LABELS], nodes, "vertex", why) &&
           row_file_check_rows(&files[MEASUREMENTS], nodes, "vertex", why) &&
           row_file_check_rows(&files[EDGE_LABELS], files[EDGES].rows, "edge", why) &&
           row_file_check_rows(&files[WEIGHTS], files[EDGES].rows, "edge", why);
}

/* One target is the class. Several are the list meta.y, with null where a task has no label. */
static bool add_targets(reader *into, const char *text, failure *why) {
    if (!strchr(text, ',')) {
        if (!is_one_of(text, WORDS("", "nan", "\"\"")))
            buffer_format(&into->class, "%s%c", text, '\0');
        return true;
    }
    if (!builder_claim(&into->builder, 64 * strlen(text)))
        return builder_check(&into->builder, why);
    json_t *list = json_array();
    bool ok = list;
    for (bool more = true; ok && more; more = *text++) {
        char *end;
        size_t size = strcspn(text, ",");
        double number = strtod(text, &end);
        ok = !json_array_append_new(list, end != text + size ? json_stringn_nocheck(text, size)
                                          : !size || !(fabs(number) < 0x1p53) ? json_null()
                                          : number == floor(number)
                                              ? json_integer((json_int_t)number)
                                              : json_real(number));
        text += size;
    }
    if (ok) reader_add_meta(into, "y", list);
    json_decref(list);
    return ok || failure_no_memory(why);
}

static bool add_graph(ogb_dataset *self, size_t index, failure *why) {
    reader *into = &self->reader;
    const row_file *files = self->files;
    size_t first_node = self->first_node, first_edge = self->first_edge;
    size_t nodes = row_file_cell(&files[NODE_COUNTS], index);
    self->first_node += nodes;
    self->first_edge += row_file_cell(&files[EDGE_COUNTS], index);
    if (!reader_expect_vertices(into, nodes, why))
        return failure_in_row(&files[NODE_COUNTS], index, why);
    for (size_t row = first_node; row < self->first_node; row++) {
        builder_add_vertex(&into->builder, row_file_label(&files[NODE_LABELS], row), NULL);
        if (files[MEASUREMENTS].path)
            builder_measure_vertex(&into->builder, row_file_reals(&files[MEASUREMENTS], row),
                                   files[MEASUREMENTS].width);
    }
    for (size_t row = first_edge; row < self->first_edge; row++) {
        uint32_t ends[] = {row_file_cell(&files[EDGES], 2 * row),
                           row_file_cell(&files[EDGES], 2 * row + 1)};
        if (MAX(ends[0], ends[1]) >= nodes)
            return failure_set(
                       why, FAILURE_INVALID, "missing_vertex",
                       "An edge ends past the %zu vertices of graph %zu. Both count from 0.", nodes,
                       index) ||
                   failure_in_row(&files[EDGES], row, why);
        if (!reader_add_edge(into, ends, row_file_label(&files[EDGE_LABELS], row), false,
                             files[WEIGHTS].path ? row_file_reals(&files[WEIGHTS], row) : NULL,
                             why))
            return false;
    }
    buffer_format(&into->id, "%zu%c", index, '\0');
    return add_targets(into, row_file_label(&files[TARGETS], index), why);
}

bool read_ogb(collector *owner, zip_file *zip, failure *why) {
    ogb_dataset self = {.zip = zip, .counts_path = find_counts(zip)};
    bool ok =
        reader_init(&self.reader, owner->options, owner->context, why) && read_files(&self, why);
    unsigned dropped = self.reader.dropped;
    for (size_t index = 0; ok && index < self.files[NODE_COUNTS].rows; index++) {
        self.reader.dropped = dropped;
        const graph *built = reader_finish(&self.reader, add_graph(&self, index, why), why);
        ok = (built ? collector_keep(owner, built, why) : collector_skip(owner, why)) &&
             context_continue(owner->context, why);
    }
    warnings_merge(owner->warnings, &self.reader.warnings);
    for (size_t i = 0; i < FILE_COUNT; i++) row_file_free(&self.files[i]);
    reader_free(&self.reader);
    return ok;
}
