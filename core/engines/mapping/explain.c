/* Explains a value by each level's cheapest matching. */
#include "core/engines/mapping/costs/star_edits.h"
#include "core/engines/mapping/operations.h"

bool mapping_explain(const kernel_spec *spec, const adjacency *a, const adjacency *b,
                     explanation *out, work_context *context, failure *why) {
    mapping_model model = mapping_model_of(spec);
    size_t count = MAX(a->vertex_count, b->vertex_count);
    size_t size = model.level_count * count * sizeof(mapped_pair);
    if (!context_reserve(context, size, why)) return false;
    mapped_pair *mapping = buffer_extend(&out->pairs, size);
    if (!mapping) return failure_no_memory(why);
    out->bounds_edits = mapping_definition_of(spec)->bounds_edits;
    for (uint32_t level = 0; level < model.level_count; level++, mapping += count) {
        if (!mapping_match_vertices(&model, a, b, level, mapping, context, why) ||
            (out->bounds_edits && !align_stars(a, b, mapping, context, why)))
            return false;
        double distance = 0;
        for (size_t i = 0; i < count; i++) distance += mapping[i].cost;
        BUFFER_PUSH(&out->levels, explained_level,
                    {level, LEVEL_OF_MAPPED_PAIRS, distance, level * count, (level + 1) * count});
        if (!out->bounds_edits) continue;
        out->least_edits = edit_lower_bound(a, b, distance);
        if (!edit_path(a, b, mapping, &out->edits, context, why)) return false;
    }
    return true;
}
