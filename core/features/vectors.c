#include "core/features/vectors.h"

static bool list_labels(const adjacency *source, point_list *vectors, work_context *context,
                        failure *why) {
    if (!point_list_init(vectors, source->vertex_count, source->label_count, context, why))
        return false;
    for (uint32_t v = 0; v < source->vertex_count; v++) {
        point_list_add(vectors, source->label_of[v], 1);
        if (!point_list_end_point(vectors, why)) return false;
    }
    return true;
}

static void add_vector(point_list *sum, sparse_point vector) {
    for (const coordinate *each = vector.begin; each < vector.end; each++)
        point_list_add(sum, each->axis, each->value);
}

/* The neighbour lists again, each in the order of its vertices' vectors. Sums that round then come
 * out the same under any numbering. */
static uint32_t *neighbours_by_rank(const adjacency *source, const point_list *vectors) {
    uint32_t count = source->vertex_count, total = source->first[count];
    uint32_t *sorted = ALLOCATE(uint32_t, (size_t)total + count);
    if (!sorted) return NULL;
    uint32_t *next = memcpy(sorted + total, source->first, count * sizeof *next);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t v = vectors->ranked[i];
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            sorted[next[source->neighbours[e]]++] = v;
    }
    return sorted;
}

/* Replaces `vectors` with those of the next level. */
static bool advance(const adjacency *source, point_list *vectors, failure *why) {
    point_list before = *vectors;
    /* Level 0 is not ranked, and need not be: its sums are exact. */
    uint32_t *sorted = before.distinct_count ? neighbours_by_rank(source, &before) : NULL;
    const uint32_t *neighbours = sorted ? sorted : source->neighbours;
    bool ok = point_list_init(vectors, before.count, before.axis_count, before.context, why) &&
              (sorted || !before.distinct_count || failure_no_memory(why));
    for (uint32_t v = 0; ok && v < before.count; v++) {
        add_vector(vectors, point_list_at(&before, v));
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            add_vector(vectors, point_list_at(&before, neighbours[e]));
        ok = point_list_end_point(vectors, why);
    }
    free(sorted);
    point_list_free(&before);
    return ok && point_list_rank(vectors, why);
}

bool vectors_list(const adjacency *source, uint32_t level, point_list *vectors,
                  work_context *context, failure *why) {
    bool ok = list_labels(source, vectors, context, why);
    if (level == 0) return ok && point_list_rank(vectors, why);
    while (ok && level-- > 0) ok = advance(source, vectors, why);
    return ok;
}

static bool extract(const adjacency *source, const feature_options *options, buffer *out,
                    work_context *context, failure *why) {
    census_append(source, out);
    point_list vectors;
    bool ok = list_labels(source, &vectors, context, why);
    for (uint32_t level = 1; ok && level <= options->h; level++) {
        ok = advance(source, &vectors, why);
        if (ok) point_table_append(&vectors, out);
    }
    point_list_free(&vectors);
    return ok;
}

const feature_type FEATURES_VECTORS = {.name = "vectors-1", .extract = extract};
