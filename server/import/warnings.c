#include "server/import/warnings.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/text.h"

/* Each reads: what happened (count nouns: subjects). advice */
static const struct {
    const char *what, *one, *many, *advice;
    warning_kind only_beside; /* 0 for a warning that is always said */
} WORDING[WARNING_KINDS] = {
    [WARNING_REPEATED_EDGES] = {"Repeated edges were merged", "edge", "edges",
                                "Edges with the same ends are one edge, and any weights add up."},
    [WARNING_LONE_ARCS] = {"Some edges have no equal edge in the other direction, so their graphs "
                           "were read as directed",
                           "graph", "graphs",
                           "If the graphs are undirected, add ?direction=ignore."},
    [WARNING_ENDS_BY_POSITION] = {"The ends of edges were read as positions, not ids", "graph",
                                  "graphs", "NetworkX 1 and D3 3 write them so."},
    [WARNING_DIRECTION] = {"Direction was ignored", "graph", "graphs",
                           "The option direction=ignore, in this request or an earlier upload, "
                           "says so. To keep it, add ?direction=keep."},
    [WARNING_EDGE_ATTRIBUTES] = {"Edge attributes were not used", "value", "values",
                                 "Name a category with ?edge_label=ATTRIBUTE, or a single number "
                                 "with ?edge_weight=ATTRIBUTE."},
    [WARNING_NODE_ATTRIBUTES] =
        {"Numeric node attributes were not used", "value", "values",
         "If they are measurements, name them with ?node_attributes=ATTRIBUTES."},
    [WARNING_GRAPH_KEYS] = {"Other keys were not used", "value", "values",
                            "To keep one, put it in a graph's \"meta\"."},
    [WARNING_DROPPED] =
        {"Labels, weights or measurements were dropped", "graph", "graphs",
         "That option, in this request or an earlier upload, says so. To keep them, send the "
         "graphs again with the option set to nothing, as in ?OPTION=."},
    [WARNING_UNLABELED_VERTICES] = {"Some nodes lack the attribute that labels the others", "node",
                                    "nodes", "They have the empty label."},
    [WARNING_UNLABELED_EDGES] = {"Some edges lack the attribute that edge_label names", "edge",
                                 "edges", "They have no label."},
    [WARNING_UNMEASURED_VERTICES] = {"Some nodes lack the attributes that node_attributes names",
                                     "node", "nodes", "Their graphs have no measurements."},
    [WARNING_UNWEIGHTED_EDGES] = {"Some edges lack the attribute that weighs the others", "edge",
                                  "edges", "They weigh 1."},
    [WARNING_WHOLE_NODE_FEATURES] =
        {"Node features were read as labels where all were whole numbers, and as measurements in "
         "the other graphs",
         "graph", "graphs",
         "To read all alike, name them with ?node_attributes=ATTRIBUTE or ?node_label=ATTRIBUTE.",
         SEEN_REAL_NODE_FEATURES},
    [WARNING_WHOLE_EDGE_FEATURES] =
        {"Edge features were read as labels where all were whole numbers, and as weights in the "
         "other graphs",
         "graph", "graphs",
         "To read all alike, name them with ?edge_weight=ATTRIBUTE or ?edge_label=ATTRIBUTE.",
         SEEN_REAL_EDGE_FEATURES},
    [WARNING_REAL_LABELS] = {"Vertex labels look like measurements", "graph", "graphs",
                             "Labels are equal or not, however near their numbers are. Send "
                             "measurements as \"node_attributes\", or name them with "
                             "?node_attributes=ATTRIBUTES and not with node_label."},
    [WARNING_DISTINCT_LABELS] =
        {"Vertex labels are nearly all different", "graph", "graphs",
         "Kernels match equal labels only, so names make graphs look unlike. Choose a category "
         "with ?node_label=ATTRIBUTE, or use node_label=degree or node_label=none."},
    [WARNING_UNUSUAL_VALENCE] = {"Some atoms have an unusual valence", "molecule", "molecules",
                                 "They were read as written. A charge may be missing."},
    [WARNING_NO_SMILES] = {"Molecules of more than 1,000 atoms get no canonical SMILES", "molecule",
                           "molecules", "Their graphs are whole."},
    [WARNING_REPEATED_IDS] = {"Some ids came again, and were given #2, #3 and so on", "graph",
                              "graphs", "To take ids from another field, add ?id_column=NAME."},
    [WARNING_MISSING_VALUES] = {"NA, N/A, NaN and NULL were read as no value", "cell", "cells",
                                "Their graphs lack those fields."},
    [WARNING_DOUBTFUL_NUMBERS] =
        {"Some numbers can be read in two ways", "cell", "cells",
         "A point was read as a decimal mark, and the others were kept as text. If that is wrong, "
         "save them as plain numbers."},
    [WARNING_ABOVE_HEADER] = {"Lines above the header were left out", "line", "lines",
                              "They were taken for titles."},
    [WARNING_NO_HEADER] = {"The first line was read as an edge", "line", "lines",
                           "If it is a header, call its columns source and target."},
    [WARNING_STRAY_QUOTES] = {"A quote that does not close on its row was read as text", "row",
                              "rows", "Check those cells."},
    [WARNING_LONG_ROWS] = {"Lines were joined into one row, since a quoted cell runs over them",
                           "row", "rows", "If they are several rows, remove the quote."},
    [WARNING_ONE_LINE] = {"The body has no line break, so it was read as one molecule", "line",
                          "lines", "With curl, use --data-binary @FILE, since -d drops them."},
    [WARNING_UNUSED_TEXT] = {"Some of the file was not used", "place", "places",
                             "A graph has no part to hold it."},
    [WARNING_EMPTY_GRAPHS] = {"Some graphs have a class but no vertices", "graph", "graphs",
                              "They were read as empty. Check that the files belong together."},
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

/* Whether a label is numbers between commas, of which one has a fraction. */
static bool is_real_valued(const char *label) {
    bool has_fraction = false;
    if (!strchr(label, '.')) return false;
    for (char *end;; label = end + 1) {
        double number = strtod(label, &end);
        if (end == label || (*end && *end != ',')) return false;
        has_fraction |= number != floor(number);
        if (!*end) return has_fraction;
    }
}

void warnings_add_labels(warning_set *self, const names *labels, size_t vertex_count) {
    enum { FEWEST_LABELS = 10, FEWEST_REAL_LABELS = 2 };
    size_t real = 0;
    for (uint32_t i = 0; i < labels->count && real < FEWEST_REAL_LABELS; i++)
        real += is_real_valued(names_text(labels, i));
    if (real == FEWEST_REAL_LABELS) {
        self->counts[WARNING_REAL_LABELS]++;
        return;
    }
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

bool warnings_failed(const warning_set *self) {
    for (warning_kind kind = 0; kind < WARNING_KINDS; kind++)
        if (self->subjects[kind].failed) return true;
    return self->sample_labels.failed;
}

bool warnings_write(warning_set *self, json_writer *out, failure *why) {
    for (warning_kind kind = 0; kind < WARNING_KINDS; kind++) {
        const names *subjects = &self->subjects[kind];
        uint64_t count = self->counts[kind];
        warning_kind beside = WORDING[kind].only_beside;
        if (kind == WARNING_DISTINCT_LABELS && sample_labels_differ(self))
            count = MAX(count, self->sample_graphs);
        if (!count || !WORDING[kind].what || (beside && !self->counts[beside])) continue;
        write_format(out, "%s (%" PRIu64 " %s%s%s). %s", WORDING[kind].what, count,
                     count == 1 ? WORDING[kind].one : WORDING[kind].many,
                     subjects->count ? ": " : "", list_names(subjects).text, WORDING[kind].advice);
    }
    return !out->text.failed || failure_no_memory(why);
}
