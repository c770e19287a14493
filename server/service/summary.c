#include "server/service/summary.h"

#include <inttypes.h>

#include "core/base/hash.h"
#include "core/base/names.h"
#include "server/json/write.h"

enum { MOST_LISTED = 1000 };

typedef struct {
    names texts;
    buffer counts; /* uint64_t */
} tally;

typedef struct {
    tally labels, classes;
    uint64_t digest;
    uint32_t smallest, largest;
} census;

static void tally_add(tally *self, const char *text, uint64_t count) {
    uint32_t number = names_add(&self->texts, text);
    if (number == BUFFER_COUNT(&self->counts, uint64_t)) BUFFER_PUSH(&self->counts, uint64_t, 0);
    if (number < BUFFER_COUNT(&self->counts, uint64_t))
        BUFFER_ITEMS(&self->counts, uint64_t)[number] += count;
}

static int commonest_first(const void *left, const void *right, void *counts) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = COMPARE(((const uint64_t *)counts)[b], ((const uint64_t *)counts)[a]);
    return order ? order : COMPARE(a, b);
}

static void tally_write(json_writer *out, const char *key, const char *count_key,
                        const tally *self) {
    uint32_t count = self->texts.count, *order = ALLOCATE(uint32_t, count);
    out->text.failed = out->text.failed || !order || self->texts.failed || self->counts.failed;
    if (!out->text.failed) {
        for (uint32_t i = 0; i < count; i++) order[i] = i;
        qsort_r(order, count, sizeof *order, commonest_first, self->counts.data);
        write_integer_member(out, count_key, count);
        write_begin_object_member(out, key);
        for (uint32_t i = 0; i < MIN(count, MOST_LISTED); i++)
            write_integer_member(out, names_text(&self->texts, order[i]),
                                 BUFFER_ITEMS(&self->counts, int64_t)[order[i]]);
        write_end_object(out);
    }
    free(order);
}

static void tally_free(tally *self) {
    names_free(&self->texts);
    buffer_free(&self->counts);
}

static bool count_graph(census *self, const graph *subject, failure *why) {
    graph_contents contents;
    if (!graph_unpack(subject, &contents, why)) return false;
    uint32_t *uses = ALLOCATE_ZEROED(uint32_t, contents.label_count);
    for (uint32_t v = 0; uses && v < contents.vertex_count; v++) uses[contents.label_of[v]]++;
    for (uint32_t i = 0; uses && i < contents.label_count; i++)
        tally_add(&self->labels, contents.labels[i], uses[i]);
    if (graph_class(subject)) tally_add(&self->classes, graph_class(subject), 1);
    self->digest = hash_mix(self->digest ^ subject->hash);
    self->smallest = MIN(self->smallest, subject->vertex_count);
    self->largest = MAX(self->largest, subject->vertex_count);
    graph_contents_free(&contents);
    bool counted = uses;
    free(uses);
    return counted || failure_no_memory(why);
}

static const blob *summarize(const snapshot *graphs, work_context *context, failure *why) {
    census found = {.smallest = graphs->graph_count ? UINT32_MAX : 0};
    bool counted = true;
    for (place at = {0}; counted && snapshot_holds(graphs, at); snapshot_advance(graphs, &at))
        counted =
            context_continue(context, why) && count_graph(&found, snapshot_graph(graphs, at), why);
    json_writer out = {0};
    write_key(&out, "digest");
    write_format(&out, "%016" PRIx64, found.digest);
    write_integer_member(&out, "graphs", (int64_t)graphs->graph_count);
    write_integer_member(&out, "vertices", (int64_t)graphs->vertex_count);
    write_integer_member(&out, "edges", (int64_t)graphs->edge_count);
    write_integer_member(&out, "smallest", found.smallest);
    write_integer_member(&out, "largest", found.largest);
    tally_write(&out, "labels", "label_count", &found.labels);
    tally_write(&out, "classes", "class_count", &found.classes);
    const blob *summary = counted && !out.text.failed ? blob_new(buffer_span(&out.text)) : NULL;
    if (counted && !summary) failure_no_memory(why);
    buffer_free(&out.text);
    tally_free(&found.labels);
    tally_free(&found.classes);
    return summary;
}

bool summary_write(json_writer *out, const corpus_view *view, work_context *context, failure *why) {
    corpus *subject = view->corpus;
    pthread_mutex_lock(&subject->lock);
    const blob *summary =
        subject->summary_revision == view->state.revision ? blob_retain(subject->summary) : NULL;
    pthread_mutex_unlock(&subject->lock);
    if (!summary && !(summary = summarize(view->state.graphs, context, why))) return false;
    write_serialized(out, (span){summary->data, summary->size});

    pthread_mutex_lock(&subject->lock);
    blob_release(subject->summary);
    subject->summary = summary;
    subject->summary_revision = view->state.revision;
    pthread_mutex_unlock(&subject->lock);
    return true;
}
