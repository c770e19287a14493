#include "server/import/remarks.h"

#include <inttypes.h>
#include <stdio.h>

/* Each reads: what happened (count nouns: subjects). advice */
static const struct {
    const char *what, *one, *many, *advice;
} WORDING[REMARK_KINDS] = {
    [REMARK_REPEATED_EDGES] = {"Repeated edges were merged", "edge", "edges",
                               "Two vertices are joined once, whichever way round."},
    [REMARK_ONE_WAY_EDGES] = {"Edges listed in one direction only were read as undirected", "edge",
                              "edges", "The kernels know no direction."},
    [REMARK_ENDS_BY_POSITION] = {"The ends of edges were read as positions, not ids", "graph",
                                 "graphs", "NetworkX 1 and D3 3 write them so."},
    [REMARK_DIRECTION] = {"Direction was ignored", "graph", "graphs",
                          "The kernels know no direction."},
    [REMARK_WEIGHTS] = {"Edge weights were not used", "edge", "edges",
                        "The kernels compare labels and structure only."},
    [REMARK_EDGE_ATTRIBUTES] = {"Edge attributes were not used", "value", "values",
                                "To label edges with one, add ?edge_label=ATTRIBUTE."},
    [REMARK_UNUSED_FILES] =
        {"Attributes were not used", "file", "files",
         "To label with them, add ?node_label=attributes or ?edge_label=attributes."},
    [REMARK_GRAPH_KEYS] = {"Other keys were not used", "value", "values",
                           "To keep one, put it in a graph's \"meta\"."},
    [REMARK_DROPPED_LABELS] = {"Labels were dropped", "graph", "graphs",
                               "That option, in this upload or an earlier one, says so. To keep "
                               "them, send the graphs again with it set to label."},
    [REMARK_UNLABELED_VERTICES] = {"Some nodes lack the attribute that labels the others", "node",
                                   "nodes", "They have the empty label."},
    [REMARK_UNLABELED_EDGES] = {"Some edges lack the attribute that edge_label names", "edge",
                                "edges", "They have no label."},
    [REMARK_DISTINCT_LABELS] = {"Vertex labels are nearly all different", "graph", "graphs",
                                "Kernels match equal labels only, so names and measurements make "
                                "graphs look unlike. Choose a category with ?node_label=ATTRIBUTE, "
                                "or use node_label=degree or node_label=none."},
};

void remark(remarks *self, remark_kind kind, uint64_t count, const char *subject) {
    self->counts[kind] += count;
    if (count && subject && self->subjects[kind].count < MAX_SUBJECTS)
        names_add(&self->subjects[kind], subject);
}

void remarks_merge(remarks *self, const remarks *other) {
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) {
        const names *subjects = &other->subjects[kind];
        self->counts[kind] += other->counts[kind];
        self->subjects[kind].failed |= subjects->failed;
        for (uint32_t i = 0; i < subjects->count && self->subjects[kind].count < MAX_SUBJECTS; i++)
            names_add(&self->subjects[kind], names_text(subjects, i));
    }
}

void remarks_free(remarks *self) {
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) names_free(&self->subjects[kind]);
    *self = (remarks){0};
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

/* Graphs too small to judge one by one are judged together, by the first few. Gives their number
 * if their labels hardly repeat. */
static bool count_unlike_graphs(const buffer *graphs, uint64_t *count, failure *why) {
    enum { FEWEST_VERTICES = 20, ENOUGH_VERTICES = 2000 };
    names labels = {0};
    size_t vertices = 0, seen = 0;
    bool ok = true;
    while (ok && seen < BUFFER_COUNT(graphs, const graph *) && vertices < ENOUGH_VERTICES) {
        graph_contents contents = {0};
        ok = graph_unpack(BUFFER_ITEMS(graphs, const graph *)[seen++], &contents, why);
        for (uint32_t i = 0; i < contents.label_count; i++) names_add(&labels, contents.labels[i]);
        vertices += contents.vertex_count;
        graph_contents_free(&contents);
    }
    if (vertices >= FEWEST_VERTICES && labels.count >= 0.9 * vertices) *count = MAX(*count, seen);
    ok = ok && (!labels.failed || failure_no_memory(why));
    names_free(&labels);
    return ok;
}

bool remarks_to_warnings(const remarks *self, import_result *result, failure *why) {
    for (remark_kind kind = 0; kind < REMARK_KINDS; kind++) {
        const names *subjects = &self->subjects[kind];
        uint64_t count = self->counts[kind];
        if (subjects->failed) return failure_no_memory(why);
        if (kind == REMARK_DISTINCT_LABELS && !count_unlike_graphs(&result->graphs, &count, why))
            return false;
        if (!count || !WORDING[kind].what) continue;
        write_format(&result->warnings, "%s (%" PRIu64 " %s%s%s). %s", WORDING[kind].what, count,
                     count == 1 ? WORDING[kind].one : WORDING[kind].many,
                     subjects->count ? ": " : "", list_names(subjects).text, WORDING[kind].advice);
    }
    return !result->warnings.text.failed || failure_no_memory(why);
}
