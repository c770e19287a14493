#include "core/engines/mapping/bounds/sums.h"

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

static bool choose_labels(const mapping_model *model, const feature_block *block, block_sums *self,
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

static bool add_graph(block_sums *self, marginal_writer *writer, uint32_t i, span features,
                      failure *why) {
    if (!marginals_append(writer, features, NULL, why)) return false;
    uint32_t tables = mapping_table_count(writer->model);
    label_histogram histogram = label_histogram_of(features);
    self->vertex_counts[i] = (float)histogram.vertex_count;
    strip_sums *strip = block_sums_strips(self) + (size_t)(i / STRIP_WIDTH) * (tables + 1);
    const double *sums = BUFFER_ITEMS(&writer->sums, double);
    for (uint32_t layer = 0; layer <= tables; layer++, sums += histogram.label_count + 1) {
        double rows[SUM_COUNT];
        summed_labels_fold(block_sums_labels(self, layer), layer && writer->model->cost->norm == 2,
                           &histogram, sums, rows);
        for (uint32_t row = 0; row < SUM_COUNT; row++)
            strip[layer].rows[row][i % STRIP_WIDTH] = shorten(rows[row]);
    }
    return true;
}

synopsis *block_sums_build(const mapping_model *model, const feature_block *block,
                           work_context *context, failure *why) {
    size_t strip_size =
        STRIP_WIDTH * sizeof(float) + (mapping_table_count(model) + 1) * sizeof(strip_sums);
    synopsis *built = synopsis_new(
        sizeof(block_sums) + howmany(block->count, STRIP_WIDTH) * strip_size, context, why);
    if (!built) return NULL;
    block_sums *self = (void *)built->bytes;
    self->count = block->count;
    marginal_writer writer = {model, {context}};
    bool filled = choose_labels(model, block, self, context, why);
    for (uint32_t i = 0; filled && i < block->count; i++)
        filled = add_graph(self, &writer, i, block_features(block, i), why);
    marginal_writer_free(&writer);
    if (filled) return built;
    synopsis_discard(built, context);
    return NULL;
}
