#include "core/kernels/overlap.h"
#include "core/query/explain.h"

static int by_feature(const occurrence *a, const occurrence *b) {
    return a->level != b->level ? COMPARE(a->level, b->level) : COMPARE(a->key, b->key);
}

static int by_feature_and_vertex(const void *left, const void *right) {
    const occurrence *a = left, *b = right;
    return by_feature(a, b) ? by_feature(a, b) : COMPARE(a->vertex, b->vertex);
}

static int by_importance(const void *left, const void *right) {
    const shared_feature *a = left, *b = right;
    const occurrence *x = a->in[0].begin, *y = b->in[0].begin;
    if (x->level != y->level) return COMPARE(x->level, y->level);
    if (a->overlap != b->overlap) return COMPARE(b->overlap, a->overlap);
    return x->vertex != y->vertex ? COMPARE(x->vertex, y->vertex) : by_feature(x, y);
}

static bool list_occurrences(const kernel_spec *spec, const adjacency *source, buffer *found,
                             uint32_t *level_count, work_context *context, failure *why) {
    buffer stored = {0};
    bool listed = histogram_extract(spec->kernel->histogram->count, source, &spec->options, &stored,
                                    found, context, why) &&
                  (!stored.failed || failure_no_memory(why)) &&
                  context_reserve(context, 2 * found->size, why);
    if (listed) *level_count = BUFFER_ITEMS(&stored, histogram)->level_count;
    if (listed && found->size)
        qsort(found->data, BUFFER_COUNT(found, occurrence), sizeof(occurrence),
              by_feature_and_vertex);
    buffer_free(&stored);
    return listed;
}

static void list_shared(shared_features *self, overlap_measure measure) {
    size_t at[2] = {0}, end[2];
    const occurrence *all[2];
    for (int side = 0; side < 2; side++) {
        all[side] = BUFFER_ITEMS(&self->occurrences[side], occurrence);
        end[side] = BUFFER_COUNT(&self->occurrences[side], occurrence);
    }
    while (at[0] < end[0] && at[1] < end[1]) {
        int order = by_feature(all[0] + at[0], all[1] + at[1]);
        if (order) {
            at[order > 0]++;
            continue;
        }
        shared_feature found = {0};
        for (int side = 0; side < 2; side++) {
            const occurrence *first = found.in[side].begin = all[side] + at[side];
            for (; at[side] < end[side] && !by_feature(first, all[side] + at[side]); at[side]++)
                found.in[side].count += all[side][at[side]].count;
            found.in[side].end = all[side] + at[side];
        }
        found.overlap = (double)overlap_of_counts(measure, found.in[0].count, found.in[1].count);
        self->level_values[found.in[0].begin->level] += found.overlap;
        BUFFER_PUSH(&self->features, shared_feature, found);
    }
}

bool shared_features_of(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                        shared_features *self, work_context *context, failure *why) {
    *self = (shared_features){0};
    if (!list_occurrences(spec, a, &self->occurrences[0], &self->level_count, context, why) ||
        !list_occurrences(spec, b, &self->occurrences[1], &self->level_count, context, why))
        return false;
    overlap_measure measure = spec->kernel->histogram->measure;
    list_shared(self, measure);
    if (self->features.failed) return failure_no_memory(why);
    if (self->features.size)
        qsort(self->features.data, BUFFER_COUNT(&self->features, shared_feature),
              sizeof(shared_feature), by_importance);
    for (uint32_t level = 0; measure == OVERLAP_TANIMOTO && level < self->level_count; level++) {
        double *value = &self->level_values[level];
        bool empty = !a->vertex_count && !b->vertex_count;
        *value = empty ? 1 : overlap_tanimoto(*value, a->vertex_count, b->vertex_count);
        *value /= self->level_count;
    }
    return true;
}

void shared_features_free(shared_features *self) {
    buffer_free(&self->features);
    buffer_free(&self->occurrences[0]);
    buffer_free(&self->occurrences[1]);
}
