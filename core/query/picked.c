/* Without a growing index, the members are a list like any other, and a search finds the nearest.
 */
#include "core/query/picked.h"

#include <math.h>

#include "core/query/search.h"

bool picked_set_open(picked_set *self, const kernel_spec *spec, size_t most, work_context *context,
                     failure *why) {
    const growing_index_operations *growing = operations_of(spec)->growing_index;
    *self = (picked_set){spec, context};
    return graph_list_start(&self->graphs, most, NULL, why) &&
           (!growing || (self->index = growing->open(spec, context, why)));
}

void picked_set_close(picked_set *self) {
    if (self->index) operations_of(self->spec)->growing_index->close(self->index);
    graph_list_free(&self->graphs);
}

/* A search pays for each block, and a block that grows must be copied and indexed again. So the
 * last block joins the one before when it is about the square root of that one's length. */
static bool should_merge(const graph_list *graphs) {
    if (graphs->part_count < 2) return false;
    const feature_block *last = graphs->parts[graphs->part_count - 1].block;
    const feature_block *before = graphs->parts[graphs->part_count - 2].block;
    return last->count * last->count >= before->count &&
           !block_is_full(before->count + last->count, before->size + last->size);
}

static bool merge_last_blocks(picked_set *self, failure *why) {
    graph_list *graphs = &self->graphs;
    size_t positions[BLOCK_CAPACITY], start = graphs->parts[graphs->part_count - 2].start;
    for (size_t i = start; i < graphs->count; i++) positions[i - start] = i;
    const feature_block *merged =
        graph_list_gather(graphs, positions, graphs->count - start, self->context, why);
    if (!merged) return false;
    for (int dropped = 0; dropped < 2; dropped++) {
        graph_list_part *part = &graphs->parts[--graphs->part_count];
        if (part->synopsis) context_unreserve(self->context, part->synopsis->size);
        synopsis_release(part->synopsis);
        block_discard(part->block, self->context);
    }
    graphs->count = start;
    graph_list_append(graphs, merged);
    return true;
}

bool picked_set_add(picked_set *self, const graph_list *source, size_t position, failure *why) {
    const feature_block *alone = graph_list_gather(source, &position, 1, self->context, why);
    if (!alone) return false;
    graph_list_append(&self->graphs, alone);
    if (self->index)
        return operations_of(self->spec)
            ->growing_index->add(self->index, block_features(alone, 0), why);
    while (should_merge(&self->graphs))
        if (!merge_last_blocks(self, why)) return false;
    return graph_list_index(&self->graphs, self->spec, NULL, self->context, why);
}

bool picked_set_raise_nearest(const picked_set *self, block_slice subject, size_t first,
                              pair_score *nearest, failure *why) {
    if (self->index) {
        context_count_pairs(self->context, self->graphs.count - first, 0);
        return operations_of(self->spec)
            ->growing_index->raise_nearest(self->index, slice_features(subject, 0), first, nearest,
                                           why);
    }
    search_terms terms = {self->spec, &self->graphs, .k = 1, .cutoff = {nearest->value, INFINITY}};
    search_result found;
    if (!search_one(&terms, &(search_query){subject, 0, first}, &found, NULL, self->context, why))
        return false;
    for (size_t h = 0; h < found.hit_count; h++) {
        pair_score score = {found.hits[h].value, found.hits[h].distance};
        if (score_is_nearer(score, *nearest)) *nearest = score;
    }
    search_results_free(&found, 1, self->context);
    return true;
}
