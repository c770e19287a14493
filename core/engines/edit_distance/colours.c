#include "core/engines/edit_distance/colours.h"

#include "core/base/hash.h"

/* The first half of the result, which is to free(). Labels that are free to change play no part. */
static uint64_t *refined_colours(const edit_costs *costs, const edit_graph *subject, int rounds) {
    uint32_t count = subject->vertex_count;
    uint64_t *next = ALLOCATE_ZEROED(uint64_t, 2 * (size_t)count);
    if (!next) return NULL;
    uint64_t *colours = next + count;
    for (uint32_t v = 0; costs->vertex_label && v < count; v++)
        next[v] = subject->labels[subject->vertices[v].label].code;
    const half_edge *end = subject->loops + subject->loop_count;
    for (int round = 0; round < rounds; round++) {
        for (uint32_t v = 0; v < count; v++) next[v] = colours[v] = hash_mix(~next[v]);
        for (const half_edge *edge = subject->half_edges; edge < end; edge++) {
            uint64_t type = costs->edge_label ? subject->types[edge->type].code : 0;
            next[edge->from] += hash_mix(colours[edge->to] + type);
        }
    }
    return next;
}

bool edit_graph_hash(const edit_costs *costs, const edit_graph *subject, uint64_t *hash,
                     failure *why) {
    enum { ROUNDS = 8 }; /* each vertex then sees most of a molecule */
    uint64_t *colours = refined_colours(costs, subject, ROUNDS);
    if (!colours) return failure_no_memory(why);
    *hash = 0;
    for (uint32_t v = 0; v < subject->vertex_count; v++) *hash += hash_mix(colours[v]);
    free(colours);
    return true;
}

/* The columns are numbered after the rows. */
typedef struct {
    uint64_t colour;
    uint32_t vertex;
} coloured_vertex;

static uint32_t pair_rare_colours(const coloured_vertex *sorted, size_t count, uint32_t row_count,
                                  int32_t *seeds) {
    uint32_t paired = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].colour == sorted[first].colour) end++;
        uint32_t a = sorted[first].vertex, b = sorted[end - 1].vertex;
        if (end - first != 2 || (a < row_count) == (b < row_count)) continue;
        seeds[MIN(a, b)] = (int32_t)(MAX(a, b) - row_count);
        paired++;
    }
    return paired;
}

bool edit_pair_seeds(const edit_pair *pair, int32_t *seeds, uint32_t *count, failure *why) {
    enum { ROUNDS = 3 }; /* more would let each edit spoil too many colours */
    uint32_t row_count = pair->rows.vertex_count, total = row_count + pair->columns.vertex_count;
    uint64_t *rows = refined_colours(&pair->costs, &pair->rows, ROUNDS);
    uint64_t *columns = refined_colours(&pair->costs, &pair->columns, ROUNDS);
    coloured_vertex *all = ALLOCATE(coloured_vertex, total);
    bool allocated = rows && columns && all;
    if (allocated) {
        for (uint32_t v = 0; v < total; v++)
            all[v] = (coloured_vertex){v < row_count ? rows[v] : columns[v - row_count], v};
        qsort(all, total, sizeof *all, compare_uint64);
        for (uint32_t r = 0; r < pair->size; r++) seeds[r] = NO_SEED;
        *count = pair_rare_colours(all, total, row_count, seeds);
    }
    free(rows);
    free(columns);
    free(all);
    return allocated || failure_no_memory(why);
}
