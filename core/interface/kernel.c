#include "core/interface/kernel.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/base/claim.h"
#include "core/base/hash.h"
#include "core/base/text.h"

/* A framework sees what its base kernel does. */
graph_parts kernel_parts(const kernel_spec *spec) {
    kernel_spec base;
    if (spec_base(spec, &base)) return kernel_parts(&base);
    int64_t edge_labels = spec_integer(spec, &PARAMETER_EDGE_LABELS);
    if (edge_labels && spec->kernel->never_subdivides) edge_labels = EDGE_LABELS_NATIVE;
    return (graph_parts){edge_labels, spec_integer(spec, &PARAMETER_DIRECTION),
                         spec_integer(spec, &PARAMETER_EDGE_WEIGHTS),
                         spec_integer(spec, &PARAMETER_NODE_ATTRIBUTES)};
}

feature_key kernel_synopsis_key(const kernel_spec *spec) {
    feature_key key = {""};
    const synopsis_operations *synopses = synopses_of(spec);
    if (synopses)
        snprintf(key.text, sizeof key.text, "synopses %016" PRIx64,
                 hash_text(spec_feature_key(spec).text,
                           synopses->variant ? synopses->variant(spec) : 0));
    return key;
}

uint64_t kernel_vertex_count(const kernel_spec *spec, const graph *subject) {
    bool subdivides = kernel_parts(spec).edge_labels == EDGE_LABELS_AS_VERTICES;
    return (uint64_t)subject->vertex_count + (subdivides ? subject->edge_count : 0);
}

bool kernel_accepts(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                    failure *why) {
    kernel_spec base; /* a framework takes what its base does, since it derives no larger graph */
    if (spec_base(spec, &base)) return kernel_accepts(&base, subject, limits, why);
    const kernel_operations *operations = operations_of(spec);
    return !operations->accepts || operations->accepts(spec, subject, limits, why);
}

bool kernel_accepts_all(const kernel_spec *spec) {
    return !spec_innermost(spec).kernel->operations->accepts;
}

bool kernel_can_match(const kernel_spec *spec, const graph *subject, const kernel_limits *limits,
                      failure *why) {
    uint64_t vertices = kernel_vertex_count(spec, subject);
    return vertices <= limits->matched_vertices ||
           failure_set(why, FAILURE_LIMIT, "assignment_limit",
                       "The graph \"%.*s\" has %" PRIu64 " vertices%s, and %s takes at most "
                       "%" PRIu32 ". Use a histogram kernel such as wl, filter the graph out, "
                       "or raise --max-assignment-vertices.",
                       SHORTENED(graph_id(subject), 100), vertices,
                       vertices > subject->vertex_count ? " with its edges" : "",
                       spec->kernel->name, limits->matched_vertices);
}

double kernel_pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    const kernel_operations *operations = operations_of(spec);
    return operations->pair_cost ? operations->pair_cost(spec, row_vertices, column_vertices)
                                 : row_vertices * column_vertices;
}

/* `extract` sees no id. A lack of memory is no fault of the graph that happened to meet it. */
static void name_refused_graph(const graph *subject, failure *why) {
    if (!*graph_id(subject) || why->kind != FAILURE_LIMIT || !strcmp(why->code, "memory_limit"))
        return;
    failure cause = *why;
    failure_record(why, cause.kind, cause.code, "%s Its id is \"%.*s\".", cause.detail,
                   SHORTENED(graph_id(subject), 100));
}

bool kernel_extract(const kernel_spec *spec, const graph *subject, buffer *out,
                    work_context *context, failure *why) {
    growing_claim scratch = {context};
    graph_parts parts = kernel_parts(spec);
    if (subject && !claim_grow(&scratch, adjacency_size(subject, parts), why)) return false;
    adjacency source = {.first = (uint32_t[]){0}};
    bool extracted = !subject || adjacency_of(subject, parts, &source, why);
    if (extracted) {
        /* Reserving gives even features of no bytes an address. */
        extracted = operations_of(spec)->extract(spec, &source, out, context, why) &&
                    ((buffer_reserve(out, 0) && !out->failed) || failure_no_memory(why));
        if (subject) adjacency_free(&source);
        if (subject && !extracted) name_refused_graph(subject, why);
    }
    claim_release(&scratch);
    return extracted;
}

enum { GRAPHS_A_TASK = 16 };

typedef struct {
    const kernel_spec *spec;
    const bool *wanted;
    uint32_t count;
    work_context *context;
    graph_entry *entries;
    buffer *outputs; /* one an entry, until the block has copied them */
    atomic_size_t claimed;
} extraction;

static bool extract_some(void *closure, size_t task, failure *why) {
    extraction *self = closure;
    size_t end = MIN((task + 1) * GRAPHS_A_TASK, self->count), unclaimed = 0;
    for (size_t i = task * GRAPHS_A_TASK; i < end; i++) {
        graph_entry *entry = &self->entries[i];
        if (!entry->features.data && (!self->wanted || self->wanted[i])) {
            if (!context_continue(self->context, why) ||
                !kernel_extract(self->spec, entry->graph, &self->outputs[i], self->context, why))
                return false;
            entry->features = buffer_span(&self->outputs[i]);
            unclaimed += entry->features.size;
        }
        if (unclaimed < MEBIBYTE && i + 1 < end) continue;
        if (!context_reserve(self->context, unclaimed, why)) return false;
        self->claimed += unclaimed;
        unclaimed = 0;
    }
    return true;
}

feature_block *kernel_extract_block(const kernel_spec *spec, const graph_entry *entries,
                                    const bool *wanted, uint32_t count, work_context *context,
                                    failure *why) {
    size_t unknown = 0, missing = 0;
    for (uint32_t i = 0; i < count; i++) {
        unknown += !entries[i].features.data;
        missing += !entries[i].features.data && wanted && !wanted[i];
    }
    if (!unknown) return block_new(entries, count, (span){0}, context, why);

    extraction self = {
        spec, wanted, count, context, ALLOCATE(graph_entry, count), ALLOCATE_ZEROED(buffer, count)};
    buffer stand_in = {0};
    feature_block *block = NULL;
    if (self.entries) memcpy(self.entries, entries, count * sizeof *entries);
    if (((self.entries && self.outputs) || failure_no_memory(why)) &&
        (!missing || kernel_extract(spec, NULL, &stand_in, context, why)) &&
        pool_run(unknown - missing > 1 ? context->pool : NULL, howmany(count, GRAPHS_A_TASK),
                 extract_some, &self, why))
        block = block_new(self.entries, count, buffer_span(&stand_in), context, why);
    for (uint32_t i = 0; self.outputs && i < count; i++) buffer_free(&self.outputs[i]);
    buffer_free(&stand_in);
    free(self.outputs);
    free(self.entries);
    context_unreserve(context, self.claimed);
    return block;
}

bool kernel_index_block(const kernel_spec *spec, const feature_block *block, work_context *context,
                        failure *why) {
    if (block->index || !operations_of(spec)->index) return true;
    size_t size;
    void *built = operations_of(spec)->index(spec, block, &size, context, why), *none = NULL;
    if (!built) return false;
    /* Two threads may race to build it, which wastes less than a lock would. */
    feature_block *shared = (feature_block *)block;
    if (atomic_compare_exchange_strong(&shared->index, &none, built)) {
        shared->size += size;
    } else {
        free(built);
        context_unreserve(context, size);
    }
    return true;
}
