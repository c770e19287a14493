#include "core/engines/mapping/costs/aggregation.h"

static bool open_level(const vector_graph *source, point_list *vectors, work_context *context,
                       failure *why) {
    const label_histogram *histogram = &source->histogram;
    bool opened =
        point_list_init(vectors, histogram->vertex_count, histogram->label_count, context, why);
    vectors->real = source->weights || source->measurement_count ||
                    (source->scaler && source->scaler->weight_unit != 1);
    return opened;
}

/* Counts need no ranks at level 0, unless the caller wants them: their sums are exact. */
static bool list_level_0(const vector_graph *source, bool ranked, point_list *vectors,
                         work_context *context, failure *why) {
    if (!open_level(source, vectors, context, why)) return false;
    for (uint32_t v = 0; v < source->histogram.vertex_count; v++) {
        point_list_add(vectors, source->label_axes[v], 1);
        for (uint32_t i = 0; v < source->measured_count && i < source->measurement_count; i++)
            point_list_add(vectors, source->measurement_axes[i],
                           vector_graph_measurement(source, v, i));
        if (!point_list_end_point(vectors, why)) return false;
    }
    return !(ranked || vectors->real) || point_list_rank(vectors, why);
}

/* Whether the next level's sums are exact, in any order. None has more than two terms a vertex. */
static bool sums_are_exact(const point_list *vectors) {
    if (vectors->real) return false;
    if (!vectors->distinct_count) return true;
    double bound = 1;
    sparse_point longest = point_list_at(vectors, vectors->ranked[0]);
    for (const coordinate *each = longest.begin; each < longest.end; each++) bound += each->value;
    return bound * (2.0 * vectors->count + 1) < 0x1p53;
}

/* Words of scratch for half_edges_by_rank. */
static size_t sorting_words(const vector_graph *source) {
    uint32_t count = source->histogram.vertex_count;
    return 3 * (size_t)source->first[count] + count + 1;
}

/* Each vertex's half-edges, in the order of their neighbours' vectors and then of their weights.
 * Sums that round then come out the same under any numbering. Two stable counting sorts: by the
 * neighbour's rank, and by the vertex. */
static uint32_t *half_edges_by_rank(const vector_graph *source, const point_list *vectors) {
    size_t count = vectors->count, total = source->first[count];
    uint32_t *sorted = ALLOCATE_ZEROED(uint32_t, sorting_words(source));
    if (!sorted) return NULL;
    uint32_t *by_rank = sorted + total, *owners = by_rank + total, *next = owners + total;
    for (size_t e = 0; e < total; e++) next[vectors->rank_of[source->neighbours[e]] + 1]++;
    for (size_t rank = 0; rank < vectors->distinct_count; rank++) next[rank + 1] += next[rank];
    for (uint32_t v = 0; v < count; v++) {
        for (uint32_t e = source->first[v]; e < source->first[v + 1]; e++) {
            uint32_t at = next[vectors->rank_of[source->neighbours[e]]]++;
            by_rank[at] = e;
            owners[at] = v;
        }
    }
    memcpy(next, source->first, count * sizeof *next);
    for (size_t at = 0; at < total; at++) sorted[next[owners[at]]++] = by_rank[at];
    return sorted;
}

/* `order` is from half_edges_by_rank, or NULL for any. */
static void add_neighbours(const vector_graph *source, const point_list *before,
                           const uint32_t *order, uint32_t vertex, point_list *sum) {
    uint32_t begin = source->first[vertex], end = source->first[vertex + 1];
    for (uint32_t i = begin; i < end; i++) {
        uint32_t e = order ? order[i] : i;
        point_list_add_point(sum, point_list_at(before, source->neighbours[e]),
                             vector_graph_weight(source, e));
    }
    for (uint32_t e = begin; source->type_axes && e < end; e++)
        if (source->type_axes[e] != NO_AXIS)
            point_list_add(sum, source->type_axes[e], vector_graph_weight(source, e));
}

/* Replaces `vectors` with those of the next level. */
static bool advance(const vector_graph *source, point_list *vectors, failure *why) {
    growing_claim claim = {vectors->claim.context};
    bool exact = sums_are_exact(vectors);
    if (!exact && !claim_cover(&claim, sorting_words(source) * sizeof(uint32_t), why)) return false;
    point_list before = *vectors;
    uint32_t *order = exact ? NULL : half_edges_by_rank(source, &before);
    bool ok = open_level(source, vectors, claim.context, why) &&
              (exact || order || failure_no_memory(why));
    for (uint32_t v = 0; ok && v < before.count; v++) {
        point_list_add_point(vectors, point_list_at(&before, v), 1);
        add_neighbours(source, &before, order, v, vectors);
        ok = point_list_end_point(vectors, why);
    }
    free(order);
    claim_release(&claim);
    point_list_free(&before);
    return ok && point_list_rank(vectors, why);
}

bool aggregate_to_level(const vector_graph *source, uint32_t level, point_list *vectors,
                        work_context *context, failure *why) {
    bool ok = list_level_0(source, level == 0, vectors, context, why);
    while (ok && level-- > 0) ok = advance(source, vectors, why);
    return ok;
}

bool aggregate_into_tables(const vector_graph *source, uint32_t first_level, uint32_t level_count,
                           buffer *out, work_context *context, failure *why) {
    label_histogram_append(&source->histogram, out);
    growing_claim claim = {context};
    point_list vectors;
    bool ok = list_level_0(source, first_level == 0, &vectors, context, why);
    for (uint32_t level = 0; ok && level < level_count; level++) {
        ok = level == 0 ||
             (claim_cover(&claim, out->capacity, why) && advance(source, &vectors, why));
        if (ok && level >= first_level) point_table_append(&vectors, out);
    }
    point_list_free(&vectors);
    claim_release(&claim);
    return ok;
}
