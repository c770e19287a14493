#include "core/features/standardizer.h"

#include <math.h>

#include "core/features/vectors.h"

static double squared_offset(const label_moments *moments, uint32_t level) {
    double offset = moments->mean[level] / moments->deviation[level];
    return offset * offset;
}

const standardizer *standardizer_new(const label_moments *labels, size_t count, uint32_t h) {
    size_t size = sizeof(standardizer) + count * sizeof *labels;
    for (size_t i = 0; i < count; i++) size += strlen(labels[i].label.text) + 1;
    standardizer *self = calloc(1, size);
    if (!self) return NULL;
    atomic_init(&self->references, 1);
    self->h = h;
    self->label_count = count;
    char *texts = (char *)(self->labels + count);
    for (size_t i = 0; i < count; i++) {
        label_moments *copy = &self->labels[i];
        *copy = labels[i];
        copy->label.text = texts;
        texts = stpcpy(texts, labels[i].label.text) + 1;
        for (uint32_t level = 0; level < MAX_LEVELS; level++) {
            if (level == 0 || level > h) copy->mean[level] = copy->deviation[level] = 0;
            if (copy->deviation[level] == 0) copy->deviation[level] = 1;
        }
    }
    qsort(self->labels, count, sizeof *labels, compare_uint64);
    for (size_t i = 0; i < count; i++)
        for (uint32_t level = 1; level <= h; level++)
            self->squared_offset[level] += squared_offset(&self->labels[i], level);
    return self;
}

const standardizer *standardizer_retain(const standardizer *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void standardizer_release(const standardizer *self) {
    if (self && refcount_release(&self->references)) free((void *)self);
}

const label_moments *standardizer_find(const standardizer *self, uint64_t code) {
    static const label_moments UNSEEN = {.deviation = {[0 ... MAX_H] = 1}};
    const label_moments *found =
        self ? bsearch(&code, self->labels, self->label_count, sizeof *found, compare_uint64)
             : NULL;
    return found ? found : &UNSEEN;
}

double standardizer_absent(const standardizer *self, const label_census *census, uint32_t level) {
    if (!self) return 0;
    double all = self->squared_offset[level], present = 0;
    for (uint32_t label = 0; label < census->label_count; label++)
        present += squared_offset(standardizer_find(self, census->codes[label]), level);
    if (all - present >= 1e-4 * all) return all - present;

    /* The subtraction has cancelled too many digits. */
    double absent = 0;
    for (const label_moments *each = self->labels; each < self->labels + self->label_count; each++)
        if (!bsearch(&each->label.code, census->codes, census->label_count, sizeof(uint64_t),
                     compare_uint64))
            absent += squared_offset(each, level);
    return absent;
}

/* ---- Fitting ---- */

typedef struct {
    coded_label label;
    double vertices; /* of the graphs that have this label; at all others its count is 0 */
    struct tally {
        double sum, squares, least, greatest;
    } levels[MAX_LEVELS];
} label_tally;

typedef struct {
    const blob *const *vectors;
    size_t graph_count;
    uint32_t h;
    double vertices;
    label_tally *tallies; /* by ascending code */
    size_t label_count;
    double *coordinates;
} fit;

/* Sorts the labels and drops the repeats. Returns how many are left. */
static size_t keep_distinct(buffer *labels) {
    coded_label *all = BUFFER_ITEMS(labels, coded_label);
    size_t count = BUFFER_COUNT(labels, coded_label), kept = 0;
    if (count) qsort(all, count, sizeof *all, compare_uint64);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || all[i].code != all[kept - 1].code) all[kept++] = all[i];
    labels->size = kept * sizeof *all;
    return kept;
}

/* Blobs hold codes and not texts, so a graph is opened when it brings a new code. */
static bool collect_labels(const graph *const *graphs, const fit *self, bool subdivide,
                           buffer *labels, work_context *context, failure *why) {
    size_t known = 0;
    for (size_t g = 0; g < self->graph_count; g++) {
        label_census census = census_of(self->vectors[g]);
        bool all_known = true;
        for (uint32_t label = 0; all_known && label < census.label_count; label++)
            all_known = known && bsearch(&census.codes[label], labels->data, known,
                                         sizeof(coded_label), compare_uint64);
        if (all_known) continue;
        adjacency source;
        if (!context_continue(context, why) || !adjacency_of(graphs[g], subdivide, &source, why))
            return false;
        buffer_append(labels, source.labels, source.label_count * sizeof *source.labels);
        adjacency_free(&source);
        if (BUFFER_COUNT(labels, coded_label) >= 2 * known) known = keep_distinct(labels);
    }
    keep_distinct(labels);
    return !labels->failed || failure_no_memory(why);
}

static double mean_of(const fit *self, const label_tally *label, uint32_t level) {
    const struct tally *tally = &label->levels[level];
    /* A count that never varies must get a deviation of exactly 0, however the sum rounded. */
    bool constant = label->vertices == self->vertices && tally->least == tally->greatest;
    return constant ? tally->least : tally->sum / self->vertices;
}

/* Each graph adds one subtotal to a tally, so that two graphs give the same in either order. */
static void tally_axis(const fit *self, const point_table *table, label_tally *label,
                       uint32_t level, bool squares) {
    struct tally *tally = &label->levels[level];
    double mean = squares ? mean_of(self, label, level) : 0, subtotal = 0;
    for (uint32_t point = 0; point < table->count; point++) {
        double value = self->coordinates[point], offset = value - mean;
        subtotal += point_copies(table, point) * (squares ? offset * offset : value);
        tally->least = MIN(tally->least, value);
        tally->greatest = MAX(tally->greatest, value);
    }
    *(squares ? &tally->squares : &tally->sum) += subtotal;
}

/* The first pass sums the counts, and the second their squared distances from the mean. */
static bool tally_graphs(const fit *self, bool squares, work_context *context, failure *why) {
    for (size_t g = 0; g < self->graph_count; g++) {
        label_census census = census_of(self->vectors[g]);
        for (uint32_t level = 1; level <= self->h; level++) {
            if (!context_continue(context, why)) return false;
            point_table table = vectors_of(self->vectors[g], level);
            for (uint32_t axis = 0; axis < census.label_count; axis++) {
                label_tally *label = bsearch(&census.codes[axis], self->tallies, self->label_count,
                                             sizeof *label, compare_uint64);
                if (level == 1 && !squares) label->vertices += census.vertex_count;
                point_table_read(&table, axis, self->coordinates);
                tally_axis(self, &table, label, level, squares);
            }
        }
    }
    return true;
}

static label_moments moments_of(const fit *self, const label_tally *label) {
    label_moments moments = {.label = label->label};
    for (uint32_t level = 1; level <= self->h; level++) {
        double mean = moments.mean[level] = mean_of(self, label, level);
        double elsewhere = (self->vertices - label->vertices) * mean * mean;
        moments.deviation[level] =
            sqrt((label->levels[level].squares + elsewhere) / self->vertices);
    }
    return moments;
}

static const standardizer *fit_labels(fit *self, const coded_label *labels, work_context *context,
                                      failure *why) {
    uint32_t largest = 0;
    for (size_t g = 0; g < self->graph_count; g++) {
        uint32_t vertices = census_of(self->vectors[g]).vertex_count;
        self->vertices += vertices;
        largest = MAX(largest, vertices);
    }
    const standardizer *fitted = NULL;
    label_moments *moments = ALLOCATE(label_moments, self->label_count);
    self->tallies = ALLOCATE_ZEROED(label_tally, self->label_count);
    self->coordinates = ALLOCATE(double, largest);
    bool ok = (moments && self->tallies && self->coordinates) || failure_no_memory(why);
    for (size_t i = 0; ok && i < self->label_count; i++) {
        self->tallies[i].label = labels[i];
        for (uint32_t level = 1; level <= self->h; level++)
            self->tallies[i].levels[level].least = INFINITY;
    }
    if (ok && tally_graphs(self, false, context, why) && tally_graphs(self, true, context, why)) {
        for (size_t i = 0; i < self->label_count; i++)
            moments[i] = moments_of(self, &self->tallies[i]);
        fitted = standardizer_new(moments, self->label_count, self->h);
        if (!fitted) failure_no_memory(why);
    }
    free(moments);
    free(self->tallies);
    free(self->coordinates);
    return fitted;
}

const standardizer *standardizer_fit(const graph *const *graphs, const blob *const *vectors,
                                     size_t count, const feature_options *options,
                                     work_context *context, failure *why) {
    fit self = {.vectors = vectors, .graph_count = count, .h = options->h};
    buffer labels = {0};
    const standardizer *fitted = NULL;
    if (collect_labels(graphs, &self, options->edge_labels, &labels, context, why)) {
        self.label_count = BUFFER_COUNT(&labels, coded_label);
        size_t claim = self.label_count * (sizeof(label_tally) + 2 * sizeof(label_moments));
        if (context_reserve(context, claim, why)) {
            fitted = fit_labels(&self, BUFFER_ITEMS(&labels, coded_label), context, why);
            context_unreserve(context, claim);
        }
    }
    buffer_free(&labels);
    return fitted;
}
