#include "core/engines/mapping/standardizer.h"

#include <math.h>

#include "core/base/counter.h"
#include "core/base/hash.h"

static double squared_offset(const label_moments *moments, uint32_t level) {
    double offset = moments->mean[level] / moments->deviation[level];
    return offset * offset;
}

static uint64_t digest_of(const standardizer *self, uint32_t h) {
    uint64_t digest = h;
    for (const label_moments *each = self->labels; each < self->labels + self->label_count;
         each++) {
        digest = hash_bytes(each->mean + 1, h * sizeof(double), digest ^ each->name.label.code);
        digest = hash_bytes(each->deviation + 1, h * sizeof(double), digest);
    }
    return digest;
}

size_t axis_name_size(const axis_name *name) {
    const char *texts[] = {name->label.text, name->arcs[0].label, name->arcs[1].label};
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) size += texts[i] ? strlen(texts[i]) + 1 : 0;
    return size;
}

/* Points the name at copies of its texts in `room`, and returns where they end. */
static char *move_texts(axis_name *name, char *room) {
    const char **texts[] = {&name->label.text, &name->arcs[0].label, &name->arcs[1].label};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!*texts[i]) continue;
        char *end = stpcpy(room, *texts[i]) + 1;
        *texts[i] = room;
        room = end;
    }
    return room;
}

const standardizer *standardizer_new(const label_moments *labels, size_t count, uint32_t h) {
    size_t size = sizeof(standardizer) + count * sizeof *labels;
    for (size_t i = 0; i < count; i++) size += axis_name_size(&labels[i].name);
    standardizer *self = calloc(1, size);
    if (!self) return NULL;
    self->label_count = count;
    char *texts = (char *)(self->labels + count);
    for (size_t i = 0; i < count; i++) {
        label_moments *copy = &self->labels[i];
        *copy = labels[i];
        texts = move_texts(&copy->name, texts);
        for (uint32_t level = 0; level < MAX_LEVELS; level++) {
            if (level == 0 || level > h) copy->mean[level] = copy->deviation[level] = 0;
            if (copy->deviation[level] == 0) copy->deviation[level] = 1;
        }
    }
    qsort(self->labels, count, sizeof *labels, compare_uint64);
    for (size_t i = 0; i < count; i++)
        for (uint32_t level = 1; level <= h; level++)
            self->squared_offset[level] += squared_offset(&self->labels[i], level);
    self->header = (calibration){1, &STANDARDIZER_TYPE, digest_of(self, h), h};
    return self;
}

static const calibration *truncate_levels(const calibration *header, uint32_t depth) {
    const standardizer *self = (const standardizer *)header;
    return (const calibration *)standardizer_new(self->labels, self->label_count, depth);
}

const calibration_type STANDARDIZER_TYPE = {truncate_levels};

const label_moments *standardizer_find(const standardizer *self, uint64_t code) {
    static const label_moments UNSEEN = {.deviation = {[0 ... MAX_DEPTH] = 1}};
    const label_moments *found =
        self ? bsearch(&code, self->labels, self->label_count, sizeof *found, compare_uint64)
             : NULL;
    return found ? found : &UNSEEN;
}

double standardizer_absent(const standardizer *self, const label_histogram *histogram,
                           uint32_t level) {
    if (!self) return 0;
    double all = self->squared_offset[level], present = 0;
    for (uint32_t label = 0; label < histogram->label_count; label++)
        present += squared_offset(standardizer_find(self, histogram->codes[label]), level);
    if (all - present >= 1e-4 * all) return all - present;

    /* The subtraction has cancelled too many digits. */
    double absent = 0;
    for (const label_moments *each = self->labels; each < self->labels + self->label_count; each++)
        if (!bsearch(&each->name.label.code, histogram->codes, histogram->label_count,
                     sizeof(uint64_t), compare_uint64))
            absent += squared_offset(each, level);
    return absent;
}

/* ---- Fitting ---- */

typedef struct {
    axis_name name;
    double vertices; /* of the graphs that have this label; at all others its count is 0 */
    struct level_sums {
        double sum, squares, least, greatest;
    } levels[MAX_LEVELS];
} label_statistics;

typedef struct {
    const graph_list *graphs;
    uint32_t h;
    double vertices;
    label_statistics *statistics; /* by ascending code */
    size_t label_count;
    uint32_t most_vertices;
    double *coordinates; /* room for that many */
} moment_sums;

/* The names of the axes that the graphs have between them. */
typedef struct {
    counter seen;
    buffer names; /* axis_name */
    buffer texts; /* char *: for each name, the allocation that holds its texts */
    size_t size;
} axis_names;

/* A code is seen in some graph's features first, and then named from that graph. */
enum { CODE_SEEN = 1, CODE_NAMED };

/* Whether the code had not yet come this far. */
static bool mark(axis_names *self, uint64_t code, uint64_t stage) {
    counter_entry *entry = counter_entry_of(&self->seen, code);
    if (!entry || entry->count >= stage) return false;
    entry->count = stage;
    return true;
}

/* The texts are copied, since those of a set of labels last only as long as their adjacency. */
static bool add_name(axis_names *self, axis_name name) {
    size_t size = axis_name_size(&name);
    char *texts = buffer_reserve(&self->texts, sizeof texts) ? ALLOCATE(char, size) : NULL;
    if (!texts) return false;
    move_texts(&name, texts);
    BUFFER_PUSH(&self->texts, char *, texts);
    buffer_append(&self->names, &name, sizeof name);
    self->size += size + 4 * sizeof name;
    return !self->names.failed;
}

static bool add_names(axis_names *self, const adjacency *source) {
    bool added = true;
    for (uint32_t v = 0; added && v < source->vertex_count; v++) {
        if (mark(self, adjacency_code(source, v), CODE_NAMED))
            added = add_name(self, (axis_name){source->labels[source->label_of[v]]});
        for (uint32_t e = source->first[v]; added && e < source->first[v + 1]; e++) {
            uint64_t type = adjacency_type(source, e);
            if (type != PLAIN_EDGE && mark(self, type, CODE_NAMED))
                added = add_name(self, (axis_name){{type},
                                                   {adjacency_arc(source, e, false),
                                                    adjacency_arc(source, e, true)}});
        }
    }
    return added && !self->seen.failed;
}

typedef struct {
    const kernel_spec *spec;
    moment_sums *sums;
    axis_names *names;
    growing_claim *claim;
} survey;

/* Counts a graph's vertices, and names its axes. Features hold codes and not texts, so a graph is
 * opened when it brings a new code. */
static bool survey_graph(void *closure, size_t position, graph_entry entry, failure *why) {
    const survey *self = closure;
    label_histogram histogram = label_histogram_of(entry.features);
    self->sums->vertices += histogram.vertex_count;
    self->sums->most_vertices = MAX(self->sums->most_vertices, histogram.vertex_count);
    bool all_known = true;
    for (uint32_t label = 0; all_known && label < histogram.label_count; label++)
        all_known = !mark(self->names, histogram.codes[label], CODE_SEEN);
    if (all_known) return !self->names->seen.failed || failure_no_memory(why);

    graph_parts parts = kernel_parts(self->spec);
    const graph *whole =
        graph_list_whole_graph(self->sums->graphs, position, self->claim->context, why);
    adjacency source;
    bool opened = whole &&
                  claim_cover(self->claim, self->names->size + adjacency_size(whole, parts), why) &&
                  adjacency_of(whole, parts, &source, why);
    bool added = opened && (add_names(self->names, &source) || failure_no_memory(why));
    if (opened) adjacency_free(&source);
    graph_release(whole);
    return added;
}

static void name_list_free(axis_names *self) {
    for (size_t i = 0; i < BUFFER_COUNT(&self->texts, char *); i++)
        free(BUFFER_ITEMS(&self->texts, char *)[i]);
    buffer_free(&self->texts);
    buffer_free(&self->names);
    counter_free(&self->seen);
}

static double mean_of(const moment_sums *self, const label_statistics *label, uint32_t level) {
    const struct level_sums *sums = &label->levels[level];
    /* A count that never varies must get a deviation of exactly 0, however the sum rounded. */
    bool constant = label->vertices == self->vertices && sums->least == sums->greatest;
    return constant ? sums->least : sums->sum / self->vertices;
}

/* Each graph adds one subtotal to a sum, so that two graphs give the same in either order. */
static void add_axis(const moment_sums *self, const point_table *table, label_statistics *label,
                     uint32_t level, bool squares) {
    struct level_sums *sums = &label->levels[level];
    double mean = squares ? mean_of(self, label, level) : 0, subtotal = 0;
    for (uint32_t point = 0; point < table->count; point++) {
        double value = self->coordinates[point], offset = value - mean;
        subtotal += point_copies(table, point) * (squares ? offset * offset : value);
        sums->least = MIN(sums->least, value);
        sums->greatest = MAX(sums->greatest, value);
    }
    *(squares ? &sums->squares : &sums->sum) += subtotal;
}

typedef struct {
    const moment_sums *sums;
    bool squares;
} summing;

static bool add_graph(void *closure, size_t position, graph_entry entry, failure *why) {
    (void)position, (void)why;
    const summing *pass = closure;
    const moment_sums *self = pass->sums;
    label_histogram histogram = label_histogram_of(entry.features);
    for (uint32_t level = 1; level <= self->h; level++) {
        point_table table = point_table_of(entry.features, level - 1);
        for (uint32_t axis = 0; axis < histogram.label_count; axis++) {
            label_statistics *label = bsearch(&histogram.codes[axis], self->statistics,
                                              self->label_count, sizeof *label, compare_uint64);
            if (level == 1 && !pass->squares) label->vertices += histogram.vertex_count;
            point_table_read(&table, axis, self->coordinates);
            add_axis(self, &table, label, level, pass->squares);
        }
    }
    return true;
}

/* The first pass sums the counts, and the second their squared distances from the mean. */
static bool add_graphs(const moment_sums *self, bool squares, work_context *context, failure *why) {
    return graph_list_each(self->graphs, add_graph, &(summing){self, squares}, context, why);
}

static label_moments moments_of(const moment_sums *self, const label_statistics *label) {
    label_moments moments = {.name = label->name};
    for (uint32_t level = 1; level <= self->h; level++) {
        double mean = moments.mean[level] = mean_of(self, label, level);
        double elsewhere = (self->vertices - label->vertices) * mean * mean;
        moments.deviation[level] =
            sqrt((label->levels[level].squares + elsewhere) / self->vertices);
    }
    return moments;
}

static const standardizer *fit_labels(moment_sums *self, const axis_name *named,
                                      work_context *context, failure *why) {
    const standardizer *fitted = NULL;
    label_moments *moments = ALLOCATE(label_moments, self->label_count);
    self->statistics = ALLOCATE_ZEROED(label_statistics, self->label_count);
    self->coordinates = ALLOCATE(double, self->most_vertices);
    bool ok = (moments && self->statistics && self->coordinates) || failure_no_memory(why);
    for (size_t i = 0; ok && i < self->label_count; i++) {
        self->statistics[i].name = named[i];
        for (uint32_t level = 1; level <= self->h; level++)
            self->statistics[i].levels[level].least = INFINITY;
    }
    if (ok && add_graphs(self, false, context, why) && add_graphs(self, true, context, why)) {
        for (size_t i = 0; i < self->label_count; i++)
            moments[i] = moments_of(self, &self->statistics[i]);
        fitted = standardizer_new(moments, self->label_count, self->h);
        if (!fitted) failure_no_memory(why);
    }
    free(moments);
    free(self->statistics);
    free(self->coordinates);
    return fitted;
}

const standardizer *standardizer_fit(const kernel_spec *spec, const graph_list *graphs,
                                     work_context *context, failure *why) {
    moment_sums self = {.graphs = graphs, .h = spec_depth(spec)};
    growing_claim claim = {context};
    axis_names list = {0};
    const standardizer *fitted = NULL;
    counter_start(&list.seen, 0);
    if (graph_list_each(graphs, survey_graph, &(survey){spec, &self, &list, &claim}, context,
                        why)) {
        BUFFER_SORT(&list.names, axis_name, compare_uint64);
        self.label_count = BUFFER_COUNT(&list.names, axis_name);
        size_t size = list.size + self.most_vertices * sizeof(double) +
                      self.label_count * (sizeof(label_statistics) + 2 * sizeof(label_moments));
        if (claim_cover(&claim, size, why))
            fitted = fit_labels(&self, BUFFER_ITEMS(&list.names, axis_name), context, why);
    }
    claim_release(&claim);
    name_list_free(&list);
    return fitted;
}
