#include "core/engines/mapping/costs/vectors.h"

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
    growing_claim claim = {vectors->claim.context};
    size_t entries = (size_t)source->first[source->vertex_count] + source->vertex_count;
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
        ok = point_list_end_point(vectors, why);
    }
    free(sorted);
    claim_release(&claim);
    point_list_free(&before);
    return ok && point_list_rank(vectors, why);
}

static bool list_points(const adjacency *source, uint32_t level, point_list *vectors,
                        work_context *context, failure *why) {
    bool ok = list_labels(source, vectors, context, why);
    if (level == 0) return ok && point_list_rank(vectors, why);
    while (ok && level-- > 0) ok = advance(source, vectors, why);
    return ok;
}

static bool extract(const adjacency *source, uint32_t level_count, buffer *out,
                    work_context *context, failure *why) {
    label_histogram_append(source, out);
    growing_claim claim = {context};
    point_list vectors;
    bool ok = list_labels(source, &vectors, context, why);
    for (uint32_t level = 1; ok && level < level_count; level++) {
        ok = claim_cover(&claim, out->capacity, why) && advance(source, &vectors, why);
        if (ok) point_table_append(&vectors, out);
    }
    point_list_free(&vectors);
    claim_release(&claim);
    return ok;
}

/* Adds a label's part to each point's key, squared length and squared distance from a dummy. */
static void add_label(point_set *set, const point_space *space, uint32_t label) {
    uint64_t code = set->histogram.codes[label];
    double mean = 0, weight = 1;
    if (space->standardizer) {
        const label_moments *moments = standardizer_find(space->standardizer, code);
        mean = moments->mean[space->level];
        weight = 1 / moments->deviation[space->level];
    }
    set->axes[label] = (point_axis){.mean = mean, .weight = weight};
    const double *counts = point_set_read_axis(set, label);
    distinct_point *restrict points = set->points;
    double *restrict lengths = set->lengths, *restrict dummy_costs = set->dummy_costs;
    for (size_t i = 0, count = set->table.count; i < count; i++) {
        points[i].key += point_key_term(code, counts[i]);
        double plain = counts[i] * weight, centred = (counts[i] - mean) * weight;
        lengths[i] += plain * plain;
        dummy_costs[i] += centred * centred;
    }
}

static void measure(point_set *set, const point_space *space) {
    double absent = standardizer_absent(space->standardizer, &set->histogram, space->level),
           longest = 0;
    size_t count = set->table.count;
    for (size_t i = 0; i < count; i++) {
        set->lengths[i] = 0;
        set->dummy_costs[i] = absent;
    }
    for (uint32_t label = 0; label < set->histogram.label_count; label++)
        add_label(set, space, label);
    for (size_t i = 0; i < count; i++) {
        set->dummy_costs[i] = sqrt(set->dummy_costs[i]);
        longest = MAX(longest, set->lengths[i]);
    }
    set->radius = sqrt(longest);
}

static void finish_costs(const set_pair *pair, uint32_t point, double *sums, double *spare) {
    (void)point, (void)spare;
    for (uint32_t i = 0; i < pair->columns->table.count; i++) sums[i] = sqrt(sums[i]);
}

const mapping_cost COST_VECTORS = {
    .extract = extract,
    .list_points = list_points,
    .first_table_level = 1,
    .histogram_distance = one_hot_distance,
    .norm = 2,
    .measure = measure,
    .finish_costs = finish_costs,
    .match_dense = {SIMD_VERSIONS(vectors_match_dense)},
    .bound_by_sums = {SIMD_VERSIONS(vectors_bound_by_sums)},
    .bound_by_marginals = {SIMD_VERSIONS(vectors_bound_by_marginals)},
};
