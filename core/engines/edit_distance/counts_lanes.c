/* The bound from counts, with a lane for each graph. */
#include "core/engines/edit_distance/counts.h"
#include "core/simd/lanes.h"

typedef struct {
    const uint16_t *counts;
    uint32_t count, weight;
} indexed_trait;

/* Lists the query's traits that the index counts, and adds up what the others may save. */
static uint32_t find_traits(const count_query *query, const count_index *index,
                            indexed_trait *found, uint32_t *unindexed_savings) {
    uint32_t count = 0, at = 0;
    for (const weighted_trait *each = query->traits; each < query->traits + query->trait_count;
         each++) {
        while (at < index->trait_count && index->traits[at] < each->trait) at++;
        if (at < index->trait_count && index->traits[at] == each->trait)
            found[count++] =
                (indexed_trait){count_index_trait(index, at), each->count, each->weight};
        else if (!index->has_all_traits)
            *unindexed_savings += each->count * each->weight;
    }
    return count;
}

/* Compilers turn this into one load. */
#define LANES_ENTRY(lane, array) (array)[lane]
LANES_INLINE lanes widened(const uint16_t *counts) {
    return (lanes){LANES_EACH(LANES_ENTRY, counts)};
}

void LANES_NAME(count_bounds)(const count_query *query, const count_index *index, int32_t step,
                              int16_t most, int16_t *bounds) {
    typedef int16_t narrow_lanes __attribute__((vector_size(2 * LANES)));
    indexed_trait traits[MOST_INDEXED_TRAITS];
    uint32_t unindexed_savings = 0, count = find_traits(query, index, traits, &unindexed_savings);
    edit_costs costs = query->costs;
    uint32_t vertex_weight = 2 * MAX(2 * costs.vertex - costs.vertex_label, 0);
    /* A larger graph is bounded as if it had this many, which keeps the sums within 32 bits. */
    lanes most_vertices = lanes_of(MOST_EDIT_UNITS / costs.vertex);
    lanes most_edges = lanes_of(MOST_EDIT_UNITS / costs.edge);
    float per_step = (1 - 1e-6F) / (float)(2 * step); /* low, so that no rounding raises a bound */

    for (size_t first = 0; first < index->stride; first += LANES) {
        lanes vertices, edges;
        memcpy(&vertices, index->vertex_counts + first, sizeof vertices);
        memcpy(&edges, count_index_edges(index) + first, sizeof edges);
        lanes doubled =
            2 * ((uint32_t)query->cost + costs.vertex * lanes_min(vertices, most_vertices) +
                 costs.edge * lanes_min(edges, most_edges));
        doubled -=
            unindexed_savings + vertex_weight * lanes_min(vertices, lanes_of(query->vertex_count));
        for (const indexed_trait *each = traits; each < traits + count; each++)
            doubled -=
                each->weight * lanes_min(widened(each->counts + first), lanes_of(each->count));
        lanes steps = lanes_from_float(lanes_to_float(doubled) * per_step) + 1;
        steps = lanes_min(steps, lanes_of(most)) & (lanes)((signed_lanes)doubled > 0);
        narrow_lanes narrowed = __builtin_convertvector(steps, narrow_lanes);
        memcpy(bounds + first, &narrowed, sizeof narrowed);
    }
}
