#include "core/kernels/framework.h"

#include "core/base/claim.h"
#include "core/interface/fit.h"
#include "core/interface/inner_product.h"

static bool visit_stages(const kernel_spec *spec, const adjacency *source, stage_visitor *visit,
                         void *closure, work_context *context, failure *why) {
    /* A generous figure for one derived graph, and for the scratch that makes it. */
    size_t vertices = source->vertex_count, measurements = source->measurement_count;
    size_t size = (96 + measurements * sizeof(double)) * vertices + 16UL * source->first[vertices];
    const framework_definition *definition = spec->kernel->definition;
    growing_claim claim = {context};
    bool visited = claim_grow(&claim, size, why) &&
                   definition->visit_stages(spec, source, visit, closure, why);
    claim_release(&claim);
    return visited;
}

/* ---- Joined ---- */

bool framework_can_join(const kernel_spec *base) {
    if (operations_of(base)->extract != HISTOGRAM_OPERATIONS.extract) return false;
    /* Rarity is fitted to the base's own keys, which joining changes. */
    return !similarity_of(base).unit && !similarity_has_rarity(base);
}

typedef struct {
    histogram_writer *writer;
    kernel_spec base;
    buffer stored, occurrences; /* of the latest stage */
    growing_claim claim;
} joining;

static uint32_t in_source(const stage *visited, uint32_t vertex) {
    return visited->source_vertex && vertex != WHOLE_GRAPH ? visited->source_vertex[vertex]
                                                           : vertex;
}

/* Keys are mixed with the stage's number, so that they match only within one stage. */
static void add_stage(joining *self, const stage *visited, uint32_t number) {
    const framework_definition *definition = self->writer->spec->kernel->definition;
    uint64_t salt = hash_mix(~(uint64_t)number);
    for (size_t i = 0; i < BUFFER_COUNT(&self->occurrences, occurrence); i++) {
        occurrence found = BUFFER_ITEMS(&self->occurrences, occurrence)[i];
        found.key = hash_mix(found.key + salt);
        found.vertex = in_source(visited, found.vertex);
        if (found.length) found.start = in_source(visited, found.start);
        found.detail = (feature_detail){definition->stage_name, number};
        histogram_add(self->writer, found);
    }
    if (self->writer->occurrences) return;
    const histogram *counts = histogram_of(buffer_span(&self->stored));
    /* The salt also takes the keys out of their order, which a counter needs. */
    for (uint32_t i = 0; i < counts->entry_count; i++)
        counter_add(&self->writer->level, hash_mix(histogram_key(counts, i) + salt),
                    histogram_count(counts, i));
}

static bool join_stage(void *closure, const stage *visited, failure *why) {
    joining *self = closure;
    self->stored.size = self->occurrences.size = 0;
    bool going = histogram_extract(&self->base, visited->graph, &self->stored,
                                   self->writer->occurrences ? &self->occurrences : NULL,
                                   self->writer->context, why) &&
                 (!self->stored.failed || failure_no_memory(why)) &&
                 claim_cover(&self->claim, self->stored.capacity + self->occurrences.capacity, why);
    for (uint32_t number = visited->first; going && number <= visited->last; number++) {
        add_stage(self, visited, number);
        going = histogram_continue(self->writer, why);
    }
    return going;
}

bool framework_join(histogram_writer *writer, failure *why) {
    joining self = {writer, .claim = {writer->context}};
    spec_base(writer->spec, &self.base);
    counter_start(&writer->level, MIN(8UL * writer->source->vertex_count, 1024));
    bool joined =
        visit_stages(writer->spec, writer->source, join_stage, &self, writer->context, why) &&
        histogram_end_level(writer, why);
    buffer_free(&self.stored);
    buffer_free(&self.occurrences);
    claim_release(&self.claim);
    return joined;
}

/* ---- Summed ----
 *
 * The features are the base's for each distinct stage, each on a multiple of 8 bytes, then a
 * byte_range for every stage, and last the number of stages, as a size_t. */

static size_t stage_count(span features) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): callers have paged the features in
    return ((const size_t *)(const void *)(features.data + features.size))[-1];
}

static span stage_features(span features, size_t number) {
    size_t count = stage_count(features);
    const byte_range *end = (const void *)(features.data + features.size - sizeof count);
    byte_range range = (end - count)[number];
    return (span){features.data + range.start, range.size};
}

typedef struct {
    kernel_spec base;
    buffer *out, latest, ranges;
    growing_claim claim;
} listing;

static bool list_stage(void *closure, const stage *visited, failure *why) {
    listing *self = closure;
    work_context *context = self->claim.context;
    self->latest.size = 0;
    if (!context_continue(context, why) ||
        !operations_of(&self->base)
             ->extract(&self->base, visited->graph, &self->latest, context, why) ||
        !claim_cover(&self->claim, 2 * (self->out->size + 2 * self->latest.size), why))
        return false;
    for (uint32_t number = visited->first; number <= visited->last; number++)
        BUFFER_PUSH(&self->ranges, byte_range, {self->out->size, self->latest.size});
    buffer_append(self->out, self->latest.data, self->latest.size);
    buffer_append(self->out, &(uint64_t){0}, -self->out->size % sizeof(uint64_t));
    return (!self->latest.failed && !self->ranges.failed) || failure_no_memory(why);
}

static bool extract(const kernel_spec *spec, const adjacency *source, buffer *out,
                    work_context *context, failure *why) {
    listing self = {.out = out, .claim = {context}};
    spec_base(spec, &self.base);
    bool listed = visit_stages(spec, source, list_stage, &self, context, why);
    buffer_append(out, self.ranges.data, self.ranges.size);
    BUFFER_PUSH(out, size_t, BUFFER_COUNT(&self.ranges, byte_range));
    buffer_free(&self.latest);
    buffer_free(&self.ranges);
    claim_release(&self.claim);
    return listed;
}

/* The rows or the columns of a tile. */
typedef struct {
    block_slice graphs;
    double *own; /* by graph: its sum with itself */

    /* Those that have the stage in hand: where they are in `graphs`, and that stage's features. */
    uint32_t *positions;
    graph_entry *entries;
    const feature_block *block;
} tile_side;

typedef struct {
    kernel_spec base;
    tile_side rows, columns;
    bool upper_only;
    double *sums, *values; /* by pair: over the stages so far, and at the stage in hand */
} summing;

static bool side_open(tile_side *self, block_slice graphs) {
    *self = (tile_side){graphs, ALLOCATE_ZEROED(double, graphs.count),
                        ALLOCATE(uint32_t, graphs.count), ALLOCATE(graph_entry, graphs.count)};
    return self->own && self->positions && self->entries;
}

static void side_close(tile_side *self) {
    free(self->own);
    free(self->positions);
    free(self->entries);
}

static size_t most_stages(block_slice graphs) {
    size_t most = 0;
    for (uint32_t i = 0; i < graphs.count; i++)
        most = MAX(most, stage_count(slice_features(graphs, i)));
    return most;
}

/* Makes the side's block for a stage, and adds that stage to each graph's sum with itself. */
static bool side_advance(tile_side *self, const kernel_spec *base, size_t number,
                         work_context *context, failure *why) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->graphs.count; i++) {
        span features = slice_features(self->graphs, i);
        if (number >= stage_count(features)) continue;
        self->positions[count] = i;
        self->entries[count] = block_entry(self->graphs.block, self->graphs.first + i);
        self->entries[count++].features = stage_features(features, number);
    }
    if (!(self->block = block_new(self->entries, count, (span){0}, context, why))) return false;
    for (uint32_t i = 0; i < count; i++) {
        double value = 0;
        block_slice one = {self->block, i, 1};
        if (!operations_of(base)->score(base, &(tile){one, one}, &(tile_scores){&value}, context,
                                        why))
            return false;
        self->own[self->positions[i]] += value;
    }
    return true;
}

static bool sum_stage(summing *self, size_t number, work_context *whole, failure *why) {
    tile_side *rows = &self->rows, *columns = &self->columns;
    work_context context = context_part(whole); /* so that the blocks' claims go back */
    rows->block = columns->block = NULL;
    bool going = context_continue(whole, why) &&
                 side_advance(rows, &self->base, number, &context, why) &&
                 side_advance(columns, &self->base, number, &context, why);
    tile pairs = {.upper_only = self->upper_only};
    if (going) {
        pairs.rows = block_whole(rows->block);
        pairs.columns = block_whole(columns->block);
    }
    size_t stride = columns->graphs.count;
    tile_scores out = {self->values, .stride = stride};
    going = going && (!pairs.rows.count || !pairs.columns.count ||
                      operations_of(&self->base)->score(&self->base, &pairs, &out, &context, why));
    for (size_t r = 0; going && r < pairs.rows.count; r++)
        for (size_t c = self->upper_only ? r : 0; c < pairs.columns.count; c++)
            self->sums[rows->positions[r] * stride + columns->positions[c]] +=
                self->values[r * stride + c];
    block_release(rows->block);
    block_release(columns->block);
    context_end(&context);
    return going;
}

static bool score(const kernel_spec *spec, const tile *pairs, const tile_scores *out,
                  work_context *context, failure *why) {
    size_t rows = pairs->rows.count, columns = pairs->columns.count;
    summing self = {.upper_only = pairs->upper_only,
                    .sums = ALLOCATE_ZEROED(double, (rows * columns)),
                    .values = ALLOCATE(double, (rows * columns))};
    spec_base(spec, &self.base);
    bool going = (self.sums && self.values && side_open(&self.rows, pairs->rows) &&
                  side_open(&self.columns, pairs->columns)) ||
                 failure_no_memory(why);
    size_t stages = MAX(most_stages(pairs->rows), most_stages(pairs->columns));
    for (size_t number = 0; going && number < stages; number++)
        going = sum_stage(&self, number, context, why);
    bool normalize = spec_integer(spec, &PARAMETER_NORMALIZE);
    for (size_t r = 0; going && r < rows; r++)
        for (size_t c = pairs->upper_only ? r : 0; c < columns; c++)
            tile_scores_set(out, r, c,
                            inner_product_score(self.sums[r * columns + c], self.rows.own[r],
                                                self.columns.own[c], normalize));
    side_close(&self.rows);
    side_close(&self.columns);
    free(self.sums);
    free(self.values);
    return going;
}

/* Gives the base the fit that it would have alone. */
static bool fit(kernel_spec *spec, const graph_list *graphs, work_context *context, failure *why) {
    graph_list all;
    graph_entry *entries = NULL;
    bool done = graph_list_copy(graphs, &all, why) && graph_list_page_in(&all, context, why) &&
                ((entries = ALLOCATE(graph_entry, all.count)) || failure_no_memory(why));
    for (size_t i = 0; done && i < all.count; i++) {
        entries[i] = graph_list_at(&all, i);
        entries[i].features = stage_features(entries[i].features, 0);
    }
    kernel_spec base, fitted = {0};
    spec_base(spec, &base);
    graph_list first_stages = {0};
    done = done && graph_list_extract(&base, entries, NULL, all.count, &first_stages, context, why);
    /* Every block is in memory, so the pager is asked only for whole graphs. */
    if (done) first_stages.pager = pager_retain(all.pager);
    done = done && fit_of(&base, &first_stages, &fitted, context, why) &&
           (spec_set_base(spec, &fitted) || failure_no_memory(why));
    spec_release(&fitted);
    graph_list_free(&first_stages);
    graph_list_free(&all);
    free(entries);
    return done;
}

/* That of one stage. It understates the cost, and so gets larger tiles, over which to spread the
 * work of scoring each graph against itself. */
static double pair_cost(const kernel_spec *spec, double row_vertices, double column_vertices) {
    kernel_spec base = spec_innermost(spec);
    return kernel_pair_cost(&base, row_vertices, column_vertices);
}

const kernel_operations SUMMED_OPERATIONS = {extract, score, .pair_cost = pair_cost, .fit = fit};
