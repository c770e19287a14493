#include "core/bounds/sketch.h"

#include <math.h>

#include "core/base/counter.h"

static short_float shorten(double value) {
    union {
        float value;
        uint32_t bits;
    } wide = {(float)value};
    return (wide.bits + (1U << 14)) >> 15;
}

void sketch_fold(const sketch *self, bool euclidean, const label_census *census, const double *sums,
                 double rows[SKETCH_ROWS]) {
    double rest = 0;
    memset(rows, 0, SKETCH_ROWS * sizeof *rows);
    for (uint32_t label = 0, row = 0; label < census->label_count; label++) {
        while (row < self->code_count && self->codes[row] < census->codes[label]) row++;
        if (row < self->code_count && self->codes[row] == census->codes[label])
            rows[row] = sums[label];
        else
            rest += euclidean ? sums[label] * sums[label] : sums[label];
    }
    rows[SKETCH_REST] = euclidean ? sqrt(rest) : rest;
    rows[SKETCH_LENGTH] = sums[census->label_count];
}

static int commonest_first(const void *a, const void *b) {
    const counter_entry *left = a, *right = b;
    return left->count != right->count ? COMPARE(right->count, left->count)
                                       : COMPARE(left->key, right->key);
}

static int by_key(const void *a, const void *b) {
    return COMPARE(((const counter_entry *)a)->key, ((const counter_entry *)b)->key);
}

static bool choose_labels(const blob *const *features, sketch *self) {
    counter labels = {0};
    size_t most = 0;
    for (uint32_t i = 0; i < self->count; i++) most += census_of(features[i]).label_count;
    counter_start(&labels, most);
    for (uint32_t i = 0; i < self->count; i++) {
        label_census census = census_of(features[i]);
        for (uint32_t label = 0; label < census.label_count; label++)
            counter_add(&labels, census.codes[label], census.counts[label]);
    }
    bool counted = !labels.failed;
    if (counted) {
        counter_sort(&labels);
        self->code_count = MIN(labels.used, SKETCH_LABELS);
        qsort(labels.entries, labels.used, sizeof *labels.entries, commonest_first);
        qsort(labels.entries, self->code_count, sizeof *labels.entries, by_key);
        for (uint32_t i = 0; i < self->code_count; i++) self->codes[i] = labels.entries[i].key;
    }
    counter_free(&labels);
    return counted;
}

/* Where each array starts in the one allocation. */
typedef struct {
    size_t starts, vertex_counts, sums, profiles;
} layout;

static layout lay_out(uint32_t count, uint32_t tiers) {
    size_t strips = howmany(count, SKETCH_STRIP);
    layout at = {.starts = sizeof(sketch)};
    at.vertex_counts = at.starts + (count + 1) * sizeof(size_t);
    at.sums = at.vertex_counts + strips * SKETCH_STRIP * sizeof(float);
    at.profiles = at.sums + strips * (tiers + 1) * sizeof(sketch_tier);
    return at;
}

static bool add_graph(const sketch *self, const layout *at, profiler *maker, uint32_t i,
                      const blob *features, buffer *out) {
    if (!profile_append(maker, features, out)) return false;
    label_census census = census_of(features);
    ((size_t *)(void *)(out->data + at->starts))[i + 1] = out->size - at->profiles;
    ((float *)(void *)(out->data + at->vertex_counts))[i] = (float)census.vertex_count;
    sketch_tier *strip = (void *)(out->data + at->sums);
    strip += (size_t)(i / SKETCH_STRIP) * (maker->tiers + 1);
    const double *sums = BUFFER_ITEMS(&maker->sums, double);
    for (uint32_t tier = 0; tier <= maker->tiers; tier++, sums += census.label_count + 1) {
        double rows[SKETCH_ROWS];
        sketch_fold(self, tier && maker->kind == PROFILE_VECTORS, &census, sums, rows);
        for (uint32_t row = 0; row < SKETCH_ROWS; row++)
            strip[tier].rows[row][i % SKETCH_STRIP] = shorten(rows[row]);
    }
    return true;
}

static sketch *build(profile_kind kind, const blob *const *features, uint32_t count,
                     const feature_options *options) {
    profiler maker = {kind, profile_tiers(kind, options)};
    sketch head = {.count = count}, *self = NULL;
    layout at = lay_out(count, maker.tiers);
    buffer out = {0};
    bool built = choose_labels(features, &head) && buffer_extend(&out, at.profiles);
    if (built) memset(out.data, 0, at.profiles);
    for (uint32_t i = 0; built && i < count; i++)
        built = add_graph(&head, &at, &maker, i, features[i], &out);
    profiler_free(&maker);

    /* A copy of the exact size leaves no gaps in the heap between a thousand of these. */
    if (built && (self = malloc(out.size))) {
        char *base = memcpy(self, out.data, out.size);
        *self = head;
        self->profile_starts = (void *)(base + at.starts);
        self->vertex_counts = (void *)(base + at.vertex_counts);
        self->sums = (void *)(base + at.sums);
        self->profiles = base + at.profiles;
    }
    buffer_free(&out);
    return self;
}

void *sketch_stars(const blob *const *features, uint32_t count, const feature_options *options) {
    return build(PROFILE_STARS, features, count, options);
}

void *sketch_vectors(const blob *const *features, uint32_t count, const feature_options *options) {
    return build(PROFILE_VECTORS, features, count, options);
}
