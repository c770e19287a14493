#include "server/import/warnings.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/text.h"

/* Each reads: what happened (count nouns: subjects). advice */
static const struct {
    const char *what, *one, *many, *advice;
} WORDING[WARNING_KINDS] = {
    [WARNING_REPEATED_EDGES] = {"Repeated edges were merged", "edge", "edges",
                                "Two vertices are joined once, whichever way round."},
    [WARNING_ONE_WAY_EDGES] = {"Edges listed in one direction only were read as undirected", "edge",
                               "edges", "The kernels know no direction."},
    [WARNING_ENDS_BY_POSITION] = {"The ends of edges were read as positions, not ids", "graph",
                                  "graphs", "NetworkX 1 and D3 3 write them so."},
    [WARNING_DIRECTION] = {"Direction was ignored", "graph", "graphs",
                           "The kernels know no direction."},
    [WARNING_WEIGHTS] = {"Edge weights were not used", "edge", "edges",
                         "The kernels compare labels and structure only."},
    [WARNING_EDGE_ATTRIBUTES] = {"Edge attributes were not used", "value", "values",
                                 "To label edges with one, add ?edge_label=ATTRIBUTE."},
    [WARNING_UNUSED_FILES] =
        {"Attributes were not used", "file", "files",
         "To label with them, add ?node_label=attributes or ?edge_label=attributes."},
    [WARNING_GRAPH_KEYS] = {"Other keys were not used", "value", "values",
                            "To keep one, put it in a graph's \"meta\"."},
    [WARNING_DROPPED_LABELS] = {"Labels were dropped", "graph", "graphs",
                                "That option, in this upload or an earlier one, says so. To keep "
                                "them, send the graphs again with it set to label."},
    [WARNING_UNLABELED_VERTICES] = {"Some nodes lack the attribute that labels the others", "node",
                                    "nodes", "They have the empty label."},
    [WARNING_UNLABELED_EDGES] = {"Some edges lack the attribute that edge_label names", "edge",
                                 "edges", "They have no label."},
    [WARNING_DISTINCT_LABELS] =
        {"Vertex labels are nearly all different", "graph", "graphs",
         "Kernels match equal labels only, so names and measurements make "
         "graphs look unlike. Choose a category with ?node_label=ATTRIBUTE, "
         "or use node_label=degree or node_label=none."},
};

void subjects_add(names *subjects, const char *name) {
    if (subjects->count == MAX_SUBJECTS) return;
    char start[MAX_SUBJECT_BYTES + 1];
    *(char *)mempcpy(start, name, text_prefix_size(name, MAX_SUBJECT_BYTES)) = '\0';
    names_add(subjects, start);
}

void warnings_add(warning_set *self, warning_kind kind, uint64_t count, const char *subject) {
    self->counts[kind] += count;
    if (count && subject) subjects_add(&self->subjects[kind], subject);
}

static bool nearly_all_differ(size_t labels, size_t vertices) { return labels >= 0.9 * vertices; }

void warnings_add_labels(warning_set *self, const names *labels, size_t vertex_count) {
    enum { FEWEST_LABELS = 10 };
    self->counts[WARNING_DISTINCT_LABELS] +=
        labels->count >= FEWEST_LABELS && nearly_all_differ(labels->count, vertex_count);
    if (MAX(self->sample_vertices, vertex_count) >= SAMPLE_VERTICES) return;
    for (uint32_t i = 0; i < labels->count; i++)
        BUFFER_PUSH(&self->sample_labels, uint64_t, hash_text(names_text(labels, i), 0));
    self->sample_vertices += vertex_count;
    self->sample_graphs++;
}

size_t warnings_size(const warning_set *self) {
    size_t size = self->sample_labels.capacity;
    for (const names *each = self->subjects; each < self->subjects + WARNING_KINDS; each++)
        size += each->texts.capacity + (size_t)each->count * NAMES_ENTRY_BYTES;
    return size;
}

void warnings_merge(warning_set *self, const warning_set *other) {
    for (warning_kind kind = 0; kind < WARNING_KINDS; kind++) {
        const names *subjects = &other->subjects[kind];
        self->counts[kind] += other->counts[kind];
        self->subjects[kind].failed |= subjects->failed;
        for (uint32_t i = 0; i < subjects->count; i++)
            subjects_add(&self->subjects[kind], names_text(subjects, i));
    }
    if (self->sample_vertices >= SAMPLE_VERTICES) return;
    buffer_append(&self->sample_labels, other->sample_labels.data, other->sample_labels.size);
    self->sample_labels.failed |= other->sample_labels.failed;
    self->sample_vertices += other->sample_vertices;
    self->sample_graphs += other->sample_graphs;
}

void warnings_free(warning_set *self) {
    for (warning_kind kind = 0; kind < WARNING_KINDS; kind++) names_free(&self->subjects[kind]);
    buffer_free(&self->sample_labels);
    *self = (warning_set){0};
}

name_list list_names(const names *subjects) {
    name_list list = {""};
    for (size_t i = 0, length = 0; i < subjects->count; i++) {
        const char *name = names_text(subjects, i), *comma = i ? ", " : "";
        size_t room = sizeof list.text - length;
        if (strlen(name) + sizeof ", \"\", ..." > room) {
            snprintf(list.text + length, room, "%s...", comma);
            break;
        }
        length += snprintf(list.text + length, room, "%s\"%s\"", comma, name);
    }
    return list;
}

static bool sample_labels_differ(warning_set *self) {
    enum { FEWEST_VERTICES = 20 };
    if (self->sample_vertices < FEWEST_VERTICES) return false;
    uint64_t *hashes = BUFFER_ITEMS(&self->sample_labels, uint64_t);
    size_t count = BUFFER_COUNT(&self->sample_labels, uint64_t), distinct = 1;
    qsort(hashes, count, sizeof *hashes, compare_uint64);
    for (size_t i = 1; i < count; i++) distinct += hashes[i] != hashes[i - 1];
    return nearly_all_differ(distinct, self->sample_vertices);
}

bool warnings_write(warning_set *self, json_writer *out, failure *why) {
    if (self->sample_labels.failed) return failure_no_memory(why);
    for (warning_kind kind = 0; kind < WARNING_KINDS; kind++) {
        const names *subjects = &self->subjects[kind];
        uint64_t count = self->counts[kind];
        if (subjects->failed) return failure_no_memory(why);
        if (kind == WARNING_DISTINCT_LABELS && sample_labels_differ(self))
            count = MAX(count, self->sample_graphs);
        if (!count || !WORDING[kind].what) continue;
        write_format(out, "%s (%" PRIu64 " %s%s%s). %s", WORDING[kind].what, count,
                     count == 1 ? WORDING[kind].one : WORDING[kind].many,
                     subjects->count ? ": " : "", list_names(subjects).text, WORDING[kind].advice);
    }
    return !out->text.failed || failure_no_memory(why);
}
