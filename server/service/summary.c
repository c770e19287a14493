#include "server/service/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/hash.h"
#include "core/base/names.h"
#include "server/json/write.h"
#include "server/service/paging.h"

/* Bounds on the labels that are listed, and likewise on the classes. */
enum { MOST_LISTED = 1000, MOST_LISTED_BYTES = 64 << 10, LONGEST_LISTED = 1024 };

/* A longer text is counted under this byte, which UTF-8 never has, followed by its hash. */
static const char UNLISTED = '\xff';

/* How often each text occurs. */
typedef struct {
    names texts;
    buffer counts; /* uint64_t */
} text_counts;

typedef struct {
    text_counts labels, classes;
    uint64_t digest;
    uint32_t smallest, largest;
} corpus_totals;

static void text_counts_add(text_counts *self, const char *text, uint64_t count) {
    char stand_in[18];
    if (strnlen(text, LONGEST_LISTED + 1) > LONGEST_LISTED) {
        snprintf(stand_in, sizeof stand_in, "%c%016" PRIx64, UNLISTED, hash_text(text, 0));
        text = stand_in;
    }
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

static void text_counts_write(json_writer *out, const char *key, const char *count_key,
                              const text_counts *self) {
    uint32_t count = self->texts.count, *order = ALLOCATE(uint32_t, count);
    out->text.failed = out->text.failed || !order || self->texts.failed || self->counts.failed;
    if (!out->text.failed) {
        for (uint32_t i = 0; i < count; i++) order[i] = i;
        qsort_r(order, count, sizeof *order, commonest_first, self->counts.data);
        write_integer_member(out, count_key, count);
        write_begin_object_member(out, key);
        size_t end = out->text.size + MOST_LISTED_BYTES;
        for (uint32_t i = 0; i < MIN(count, MOST_LISTED) && out->text.size < end; i++) {
            const char *text = names_text(&self->texts, order[i]);
            if (*text != UNLISTED)
                write_integer_member(out, text, BUFFER_ITEMS(&self->counts, int64_t)[order[i]]);
        }
        write_end_object(out);
    }
    free(order);
}

static void text_counts_free(text_counts *self) {
    names_free(&self->texts);
    buffer_free(&self->counts);
}

/* Each text also has an offset, a count, up to four slots and a place in the order. */
static size_t text_counts_bytes(const text_counts *self) {
    return self->texts.texts.size + (size_t)self->texts.count * 40;
}

/* Claims for the counts so far, and for unpacking and counting one more graph. */
static bool claim_for(const corpus_totals *self, const graph *next, size_t *claimed,
                      work_context *context, failure *why) {
    size_t needed = text_counts_bytes(&self->labels) + text_counts_bytes(&self->classes) +
                    (size_t)next->vertex_count * 16 + next->edge_count * sizeof(graph_edge);
    if (needed <= *claimed) return true;
    if (!context_reserve(context, needed - *claimed, why)) return false;
    *claimed = needed;
    return true;
}

static bool count_graph(corpus_totals *self, const graph *subject, failure *why) {
    graph_contents contents;
    if (!graph_unpack(subject, &contents, why)) return false;
    uint32_t *uses = ALLOCATE_ZEROED(uint32_t, contents.label_count);
    for (uint32_t v = 0; uses && v < contents.vertex_count; v++) uses[contents.label_of[v]]++;
    for (uint32_t i = 0; uses && i < contents.label_count; i++)
        text_counts_add(&self->labels, contents.labels[i], uses[i]);
    if (graph_class(subject)) text_counts_add(&self->classes, graph_class(subject), 1);
    self->digest = hash_mix(self->digest ^ graph_hash(subject));
    self->smallest = MIN(self->smallest, subject->vertex_count);
    self->largest = MAX(self->largest, subject->vertex_count);
    graph_contents_free(&contents);
    bool counted = uses;
    free(uses);
    return counted || failure_no_memory(why);
}

static const blob *summarize(service *owner, const corpus_view *view, work_context *context,
                             failure *why) {
    const snapshot *graphs = view->state.graphs;
    graph_reader reader = {owner, view, context};
    corpus_totals found = {.smallest = graphs->graph_count ? UINT32_MAX : 0};
    bool counted = true;
    size_t claimed = 0;
    for (place at = {0}; counted && snapshot_holds(graphs, at); snapshot_advance(graphs, &at)) {
        const graph *next = graph_reader_read(&reader, at, why);
        counted = next && context_continue(context, why) &&
                  claim_for(&found, next, &claimed, context, why) && count_graph(&found, next, why);
    }
    graph_reader_close(&reader);
    json_writer out = {0};
    write_key(&out, "digest");
    write_format(&out, "%016" PRIx64, found.digest);
    write_integer_member(&out, "graphs", (int64_t)graphs->graph_count);
    write_integer_member(&out, "vertices", (int64_t)graphs->totals.vertices);
    write_integer_member(&out, "edges", (int64_t)graphs->totals.edges);
    write_integer_member(&out, "smallest", found.smallest);
    write_integer_member(&out, "largest", found.largest);
    text_counts_write(&out, "labels", "label_count", &found.labels);
    text_counts_write(&out, "classes", "class_count", &found.classes);
    const blob *summary = counted && !out.text.failed ? blob_new(buffer_span(&out.text)) : NULL;
    if (counted && !summary) failure_no_memory(why);
    buffer_free(&out.text);
    text_counts_free(&found.labels);
    text_counts_free(&found.classes);
    context_unreserve(context, claimed);
    return summary;
}

bool summary_write(json_writer *out, service *owner, const corpus_view *view, work_context *context,
                   failure *why) {
    corpus *subject = view->corpus;
    pthread_mutex_lock(&subject->lock);
    const blob *summary = subject->summary_revision == view->state.graphs_revision
                              ? blob_retain(subject->summary)
                              : NULL;
    pthread_mutex_unlock(&subject->lock);
    if (!summary && !(summary = summarize(owner, view, context, why))) return false;
    write_serialized(out, (span){summary->data, summary->size});

    pthread_mutex_lock(&subject->lock);
    blob_release(subject->summary);
    subject->summary = summary;
    subject->summary_revision = view->state.graphs_revision;
    pthread_mutex_unlock(&subject->lock);
    return true;
}
