/* The core framework (Nikolentzos et al., 2018): a base kernel, summed over the graph's k-cores.
 * The k-core is the largest subgraph in which every vertex has at least k neighbours. */
#include "core/graph/derived.h"
#include "core/kernels/framework.h"

/* Gives each vertex the greatest k whose core holds it, in linear time (Batagelj and Zaversnik,
 * 2003). `order` lists the vertices by their degree in what is left of the graph, and `start` says
 * where each degree begins. Taking out the first vertex moves its neighbours down by a degree. */
static void find_core_numbers(const adjacency *source, uint32_t *degree, uint32_t *order,
                              uint32_t *position, uint32_t *start) {
    uint32_t count = source->vertex_count;
    for (uint32_t v = 0; v < count; v++) start[degree[v] = adjacency_degree(source, v)]++;
    for (uint32_t d = 0; d < count; d++) start[d + 1] += start[d];
    for (uint32_t v = 0; v < count; v++) order[position[v] = --start[degree[v]]] = v;
    for (uint32_t taken = 0; taken < count; taken++) {
        uint32_t v = order[taken];
        for (uint32_t i = source->first[v]; i < source->first[v + 1]; i++) {
            uint32_t u = source->neighbours[i];
            if (degree[u] <= degree[v]) continue;
            uint32_t front = start[degree[u]--]++, displaced = order[front];
            order[position[displaced] = position[u]] = displaced;
            order[position[u] = front] = u;
        }
    }
}

static bool visit_cores(const kernel_spec *spec, const adjacency *source, stage_visitor *visit,
                        void *closure, failure *why) {
    (void)spec;
    size_t count = source->vertex_count;
    uint32_t *core_number = ALLOCATE_ZEROED(uint32_t, 4 * count + 1);
    if (!core_number) return failure_no_memory(why);
    uint32_t *order = core_number + count; /* by ascending core number */
    find_core_numbers(source, core_number, order, order + count, order + 2 * count);

    /* The cores between one core number that occurs and the next are all the same graph. */
    uint32_t last = count ? core_number[order[0]] : 0;
    bool going = visit(closure, &(stage){source, .last = last}, why);
    for (size_t i = 0; going && i < count; i++) {
        if (core_number[order[i]] == last) continue;
        uint32_t first = last + 1;
        last = core_number[order[i]];
        derived_graph core;
        going = (derived_subgraph(source, core_number, last, &core) || failure_no_memory(why)) &&
                visit(closure, &(stage){&core.graph, core.source_vertex, first, last}, why);
        derived_free(&core);
    }
    free(core_number);
    return going;
}

extern const kernel KERNEL_SHORTEST_PATH;
static const kernel *core_over(const kernel_spec *base);

static const parameter BASE = {BASE_PARAMETER, .default_kernel = &KERNEL_SHORTEST_PATH,
                               .descriptor_over = core_over};

#define CORE_FRAMEWORK                                                                             \
    .name = "core", .summary = "Core framework: sums a base kernel over the graphs' k-cores",      \
    .parameters = {&PARAMETER_NORMALIZE, &BASE}, FRAMEWORK(visit_cores, "core")

const kernel KERNEL_CORE = {CORE_FRAMEWORK, JOINED("core-joined-1")};
static const kernel CORE_SUMMED = {CORE_FRAMEWORK, SUMMED("core-summed-1")};

static const kernel *core_over(const kernel_spec *base) {
    return framework_can_join(base) ? &KERNEL_CORE : &CORE_SUMMED;
}
