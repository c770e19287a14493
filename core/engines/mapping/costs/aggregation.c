#include "core/engines/mapping/costs/aggregation.h"

static bool list_labels(const vector_graph *source, point_list *vectors, work_context *context,
                        failure *why) {
    if (!point_list_init(vectors, source->histogram.vertex_count, source->histogram.label_count,
                         context, why))
        return false;
    for (uint32_t v = 0; v < source->histogram.vertex_count; v++) {
        point_list_add(vectors, source->label_axes[v], 1);
        if (!point_list_end_point(vectors, why)) return false;
    }
    return true;
}

static void add_vector(point_list *sum, sparse_point vector) {
    for (const coordinate *each = vector.begin; each < vector.end; each++)
        point_list_add(sum, each->axis, each->value);
}

static void add_edge_types(const vector_graph *source, uint32_t vertex, point_list *sum) {
    for (uint32_t e = source->first[vertex]; e < source->first[vertex + 1]; e++)
        if (source->type_axes[e] != NO_AXIS) point_list_add(sum, source->type_axes[e], 1);
}

/* The neighbour lists again, each in the order of its vertices' vectors. Sums that round then come
 * out the same under any numbering. */
static uint32_t *neighbours_by_rank(const vector_graph *source, const point_list *vectors) {
    uint32_t count = source->histogram.vertex_count, total = source->first[count];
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
static bool advance(const vector_graph *source, point_list *vectors, failure *why) {
    growing_claim claim = {vectors->claim.context};
    size_t entries =
        (size_t)source->first[source->histogram.vertex_count] + source->histogram.vertex_count;
    if (!claim_cover(&claim, entries * sizeof(uint32_t), why)) return false;
    point_list before = *vectors;
    /* Level 0 is not ranked, and need not be: its sums are exact. */
    uint32_t *sorted = before.distinct_count ? neighbours_by_rank(source, &before) : NULL;
    const uint32_t *neighbours = sorted ? sorted : source->neighbours;
    bool ok =
        point_list_init(vectors, before.count, before.axis_count, before.claim.context, why) &&
        (sorted || !before.distinct_count || failure_no_memory(why));
    for (uint32_t v = 0; ok && v < before.count; v++) {
        add_vector(vectors, point_list_at(&before, v));
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++)
            add_vector(vectors, point_list_at(&before, neighbours[e]));
        if (source->type_axes) add_edge_types(source, v, vectors);
        ok = point_list_end_point(vectors, why);
    }
    free(sorted);
    claim_release(&claim);
    point_list_free(&before);
    return ok && point_list_rank(vectors, why);
}

bool aggregate_to_level(const vector_graph *source, uint32_t level, point_list *vectors,
                        work_context *context, failure *why) {
    bool ok = list_labels(source, vectors, context, why);
    if (level == 0) return ok && point_list_rank(vectors, why);
    while (ok && level-- > 0) ok = advance(source, vectors, why);
    return ok;
}

bool aggregate_into_tables(const vector_graph *source, uint32_t first_level, uint32_t level_count,
                           buffer *out, work_context *context, failure *why) {
    label_histogram_append(&source->histogram, out);
    growing_claim claim = {context};
    point_list vectors;
    bool ok = list_labels(source, &vectors, context, why) &&
              (first_level > 0 || point_list_rank(&vectors, why));
    for (uint32_t level = 0; ok && level < level_count; level++) {
        ok = level == 0 ||
             (claim_cover(&claim, out->capacity, why) && advance(source, &vectors, why));
        if (ok && level >= first_level) point_table_append(&vectors, out);
    }
    point_list_free(&vectors);
    claim_release(&claim);
    return ok;
}
