#include "core/engines/mapping/bounds/index.h"

#include <math.h>

#include "core/base/counter.h"

static short_float shorten(double value) {
    union {
        float value;
        uint32_t bits;
    } wide = {(float)value};
    return (wide.bits + (1U << 14)) >> 15;
}

void summed_labels_fold(const summed_labels *self, bool euclidean, const label_histogram *histogram,
                        const double *sums, double rows[SUM_COUNT]) {
    double rest = 0;
    memset(rows, 0, SUM_COUNT * sizeof *rows);
    for (uint32_t label = 0, row = 0; label < histogram->label_count; label++) {
        while (row < self->count && self->codes[row] < histogram->codes[label]) row++;
        if (row < self->count && self->codes[row] == histogram->codes[label])
            rows[row] = sums[label];
        else
            rest += euclidean ? sums[label] * sums[label] : sums[label];
    }
    rows[SUM_OF_REST] = euclidean ? sqrt(rest) : rest;
    rows[SUM_OF_LENGTHS] = sums[histogram->label_count];
}

static int commonest_first(const void *a, const void *b) {
    const counter_entry *left = a, *right = b;
    return left->count != right->count ? COMPARE(right->count, left->count)
                                       : COMPARE(left->key, right->key);
}

static int by_key(const void *a, const void *b) {
    return COMPARE(((const counter_entry *)a)->key, ((const counter_entry *)b)->key);
}

static bool keep_commonest(counter *labels, summed_labels *kept) {
    if (labels->failed) return false;
    counter_sort(labels);
    kept->count = MIN(labels->used, SUM_LABELS);
    qsort(labels->entries, labels->used, sizeof *labels->entries, commonest_first);
    qsort(labels->entries, kept->count, sizeof *labels->entries, by_key);
    for (uint32_t i = 0; i < kept->count; i++) kept->codes[i] = labels->entries[i].key;
    return true;
}

static uint64_t axis_total(const point_table *table, uint32_t axis) {
    uint64_t total = 0;
    for (uint32_t point = 0; point < table->count; point++)
        total += point_copies(table, point) * (uint64_t)point_coordinate(table, axis, point);
    return total;
}

/* Where every axis is a vertex label, the histogram tells which are common in the tables too.
 * Otherwise the first table does. */
static void count_labels(const mapping_model *model, span features, bool in_tables,
                         counter *labels) {
    label_histogram histogram = label_histogram_of(features);
    bool by_table = false;
    for (uint32_t label = 0; in_tables && label < histogram.label_count; label++)
        by_table |= !histogram.counts[label];
    point_table table = by_table ? point_table_of(features, 0) : (point_table){0};
    for (uint32_t label = 0; label < histogram.label_count; label++) {
        uint64_t count = by_table ? axis_total(&table, model->cost->first_label_axis + label)
                                  : histogram.counts[label];
        if (count) counter_add(labels, histogram.codes[label], count);
    }
}

static bool choose_labels(const mapping_model *model, const feature_block *block, bound_index *self,
                          work_context *context, failure *why) {
    counter labels = {0};
    size_t most = 0;
    for (uint32_t i = 0; i < self->count; i++)
        most += label_histogram_of(block_features(block, i)).label_count;
    growing_claim claim = {context};
    if (!claim_cover(&claim, 2 * most * sizeof(counter_entry), why)) return false;
    bool counted = true;
    for (uint32_t layer = 0; counted && layer <= MIN(mapping_table_count(model), 1); layer++) {
        counter_start(&labels, most);
        for (uint32_t i = 0; i < self->count; i++)
            count_labels(model, block_features(block, i), layer, &labels);
        counted = keep_commonest(&labels, layer ? &self->of_tables : &self->of_histograms);
    }
    counter_free(&labels);
    claim_release(&claim);
    return counted || failure_no_memory(why);
}

/* Where each array starts in the one allocation. */
typedef struct {
    size_t starts, vertex_counts, sums, marginals;
} layout;

static layout lay_out(uint32_t count, uint32_t tables) {
    size_t strips = howmany(count, STRIP_WIDTH);
    layout at = {.starts = sizeof(bound_index)};
    at.vertex_counts = at.starts + (count + 1) * sizeof(size_t);
    at.sums = at.vertex_counts + strips * STRIP_WIDTH * sizeof(float);
    at.marginals = at.sums + strips * (tables + 1) * sizeof(strip_sums);
    return at;
}

static bool add_graph(const bound_index *self, const layout *at, marginal_writer *writer,
                      uint32_t i, span features, buffer *out, failure *why) {
    if (!marginals_append(writer, features, out, why)) return false;
    uint32_t tables = mapping_table_count(writer->model);
    label_histogram histogram = label_histogram_of(features);
    ((size_t *)(void *)(out->data + at->starts))[i + 1] = out->size - at->marginals;
    ((float *)(void *)(out->data + at->vertex_counts))[i] = (float)histogram.vertex_count;
    strip_sums *strip = (void *)(out->data + at->sums);
    strip += (size_t)(i / STRIP_WIDTH) * (tables + 1);
    const double *sums = BUFFER_ITEMS(&writer->sums, double);
    for (uint32_t layer = 0; layer <= tables; layer++, sums += histogram.label_count + 1) {
        double rows[SUM_COUNT];
        summed_labels_fold(bound_index_labels(self, layer), layer && writer->model->cost->norm == 2,
                           &histogram, sums, rows);
        for (uint32_t row = 0; row < SUM_COUNT; row++)
            strip[layer].rows[row][i % STRIP_WIDTH] = shorten(rows[row]);
    }
    return true;
}

/* A copy of the exact size leaves no gaps in the heap between a thousand of these. */
static bound_index *copy_out(const bound_index *head, layout at, span bytes, work_context *context,
                             failure *why) {
    if (!context_reserve(context, bytes.size, why)) return NULL;
    bound_index *self = malloc(bytes.size);
    if (!self) {
        context_unreserve(context, bytes.size);
        failure_no_memory(why);
        return NULL;
    }
    char *base = memcpy(self, bytes.data, bytes.size);
    *self = *head;
    self->size = bytes.size;
    self->marginal_starts = (void *)(base + at.starts);
    self->vertex_counts = (void *)(base + at.vertex_counts);
    self->sums = (void *)(base + at.sums);
    self->marginals = base + at.marginals;
    return self;
}

bound_index *bound_index_new(const mapping_model *model, const feature_block *block,
                             work_context *context, failure *why) {
    enum { POLL_BYTES = 1 << 16 }; /* of features, between checks for cancellation */
    marginal_writer writer = {model, {context}};
    uint32_t count = block->count;
    bound_index head = {.count = count};
    layout at = lay_out(count, mapping_table_count(model));
    buffer out = {0};
    bool built = choose_labels(model, block, &head, context, why) &&
                 claim_cover(&writer.claim, at.marginals, why) &&
                 (buffer_extend(&out, at.marginals) || failure_no_memory(why));
    if (built) memset(out.data, 0, at.marginals);
    for (size_t i = 0, unpolled = POLL_BYTES; built && i < count;
         unpolled += block->ranges[i++].size) {
        built = (unpolled < POLL_BYTES || context_continue(context, why)) &&
                add_graph(&head, &at, &writer, i, block_features(block, i), &out, why);
        unpolled %= POLL_BYTES;
    }
    bound_index *self = built ? copy_out(&head, at, buffer_span(&out), context, why) : NULL;
    buffer_free(&out);
    marginal_writer_free(&writer);
    return self;
}
