/* Explains a value by each level's cheapest matching. */
#include "core/engines/edit_distance/explain.h"
#include "core/engines/mapping/costs/star_alignment.h"
#include "core/engines/mapping/operations.h"

static uint32_t largest_degree(const adjacency *source) {
    uint32_t largest = 0;
    for (uint32_t v = 0; v < source->vertex_count; v++)
        largest = MAX(largest, adjacency_degree(source, v));
    return largest;
}

/* The path starts from the mapping of the stars. The lower bound is that of Zeng et al. (2009):
 * inserting or deleting an edge moves the stars' distance by 4 at most, and relabeling one by 2.
 * Relabeling a vertex moves it by the vertex's degree plus 1, and can be done between the edges'
 * deletions and their insertions. */
static bool explain_edits(const adjacency *a, const adjacency *b, const mapped_pair *stars,
                          double distance, explanation *out, work_context *context, failure *why) {
    if (!edit_explain(&UNIT_COST_MODEL, edit_solve_from_mapping, a, b, stars, out, context, why))
        return false;
    uint32_t degree = MAX(largest_degree(a), largest_degree(b));
    out->edits.lower = distance / MAX(4, degree + 1);
    return true;
}

bool mapping_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                     explanation *out, work_context *context, failure *why) {
    mapping_model model = mapping_model_of(spec);
    size_t count = MAX(a->vertex_count, b->vertex_count);
    size_t size = model.level_count * count * sizeof(mapped_pair);
    if (!context_reserve(context, size, why)) return false;
    mapped_pair *mapping = buffer_extend(&out->pairs, size);
    if (!mapping) return failure_no_memory(why);
    bool bounds_edits = mapping_definition_of(spec)->bounds_edits;
    for (uint32_t level = 0; level < model.level_count; level++, mapping += count) {
        if (!mapping_match_vertices(&model, a, b, level, mapping, context, why) ||
            (bounds_edits && !align_stars(a, b, mapping, context, why)))
            return false;
        double distance = 0;
        for (size_t i = 0; i < count; i++) distance += mapping[i].cost;
        BUFFER_PUSH(&out->levels, explained_level,
                    {level, LEVEL_OF_MAPPED_PAIRS, distance, level * count, (level + 1) * count});
        if (bounds_edits && !explain_edits(a, b, mapping, distance, out, context, why))
            return false;
    }
    return true;
}
