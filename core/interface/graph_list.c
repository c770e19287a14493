#include "core/interface/graph_list.h"

#include "core/base/hash.h"

bool graph_list_start(graph_list *self, size_t most_parts, pager *source, failure *why) {
    *self = (graph_list){.parts = ALLOCATE_ZEROED(graph_list_part, most_parts)};
    if (!self->parts) return failure_no_memory(why);
    self->pager = pager_retain(source);
    return true;
}

void graph_list_append(graph_list *self, const feature_block *block) {
    self->parts[self->part_count++] = (graph_list_part){block, self->count};
    self->count += block->count;
}

/* Where the block that starts at `first` ends. */
static size_t end_of_block(const graph_entry *entries, size_t first, size_t count) {
    size_t end = first;
    for (size_t packed = 0; end < count && !block_is_full(end - first, packed); end++)
        packed += entries[end].graph->size;
    return end;
}

typedef struct {
    const kernel_spec *spec;
    const graph_entry *entries;
    const bool *wanted;
    graph_list *list;
    work_context *context;
} list_extraction;

static bool extract_part(void *closure, size_t number, failure *why) {
    const list_extraction *self = closure;
    graph_list_part *part = &self->list->parts[number];
    size_t end = number + 1 < self->list->part_count ? part[1].start : self->list->count;
    return (part->block = kernel_extract_block(self->spec, self->entries + part->start,
                                               self->wanted ? self->wanted + part->start : NULL,
                                               end - part->start, self->context, why));
}

bool graph_list_extract(const kernel_spec *spec, const graph_entry *entries, const bool *wanted,
                        size_t count, graph_list *self, work_context *context, failure *why) {
    size_t part_count = 0;
    for (size_t at = 0; at < count; at = end_of_block(entries, at, count)) part_count++;
    if (!graph_list_start(self, part_count, NULL, why)) return false;
    for (; self->count < count; self->count = end_of_block(entries, self->count, count))
        self->parts[self->part_count++].start = self->count;
    list_extraction job = {spec, entries, wanted, self, context};
    if (pool_run(context->pool, part_count, extract_part, &job, why)) return true;
    graph_list_free(self);
    return false;
}

bool graph_list_of_graphs(const graph *const *graphs, size_t count, pager *source, graph_list *self,
                          failure *why) {
    size_t part_count = 0;
    for (size_t at = 0; at < count; at += block_room_for(graphs + at, count - at)) part_count++;
    if (!graph_list_start(self, part_count, source, why)) return false;
    while (self->count < count) {
        const graph *const *rest = graphs + self->count;
        feature_block *block = block_of_graphs(rest, block_room_for(rest, count - self->count));
        if (!block) return graph_list_free(self), failure_no_memory(why);
        graph_list_append(self, block);
    }
    return true;
}

/* The copy is paged out if any of the entries is. */
static bool append_copy(graph_list *self, const graph_entry *entries, uint32_t count,
                        work_context *context, failure *why) {
    if (!count) return true;
    const graph *graphs[BLOCK_CAPACITY];
    bool complete = true;
    for (uint32_t i = 0; i < count; i++) {
        graphs[i] = entries[i].graph;
        complete = complete && entries[i].features.data;
    }
    const feature_block *copy = NULL;
    if (complete)
        copy = block_new(entries, count, (span){0}, context, why);
    else if (context_reserve(context, count * sizeof(graph *), why) &&
             !(copy = block_of_graphs(graphs, count)))
        failure_no_memory(why);
    if (copy) graph_list_append(self, copy);
    return copy;
}

/* A block that is chosen whole is shared, with its index. The other graphs are copied into full
 * blocks, since scoring by an index costs nearly as much for a short one. */
static bool append_chosen(graph_list *self, const graph_list *source, const bool *chosen,
                          work_context *context, failure *why) {
    graph_entry waiting[BLOCK_CAPACITY];
    uint32_t count = 0;
    size_t packed_size = 0;
    for (size_t p = 0; p < source->part_count; p++) {
        const feature_block *block = source->parts[p].block;
        const bool *own = chosen ? chosen + source->parts[p].start : NULL;
        bool whole = !own || !memchr(own, false, block->count);
        if (whole) {
            if (!append_copy(self, waiting, count, context, why)) return false;
            graph_list_append(self, block_retain(block));
            count = packed_size = 0;
        }
        for (uint32_t i = 0; !whole && i < block->count; i++) {
            if (!own[i]) continue;
            waiting[count++] = block_entry(block, i);
            packed_size += block->graphs[i]->size;
            if (count < BLOCK_CAPACITY) continue;
            if (!append_copy(self, waiting, count, context, why)) return false;
            count = packed_size = 0;
        }
        if (!block_is_full(count, packed_size)) continue;
        if (!append_copy(self, waiting, count, context, why)) return false;
        count = packed_size = 0;
    }
    return append_copy(self, waiting, count, context, why);
}

/* Each of the source's blocks adds at most two, and one copy may be left over. */
bool graph_list_subset(const graph_list *source, const bool *chosen, graph_list *self,
                       work_context *context, failure *why) {
    size_t most_parts = 2 * source->part_count + 1;
    if (graph_list_start(self, most_parts, source->pager, why) &&
        append_chosen(self, source, chosen, context, why))
        return true;
    graph_list_free(self);
    return false;
}

/* Selection sampling: Knuth's algorithm S. */
bool graph_list_sample(const graph_list *source, size_t count, uint64_t seed, graph_list *self,
                       work_context *context, failure *why) {
    *self = (graph_list){0};
    bool *chosen = ALLOCATE(bool, source->count);
    if (!chosen) return failure_no_memory(why);
    for (size_t i = 0; i < source->count; i++) {
        chosen[i] = random_below(&seed, source->count - i) < count;
        count -= chosen[i];
    }
    bool made = graph_list_subset(source, chosen, self, context, why);
    free(chosen);
    return made;
}

bool graph_list_copy(const graph_list *source, graph_list *self, failure *why) {
    if (!graph_list_start(self, source->part_count, source->pager, why)) return false;
    for (size_t i = 0; i < source->part_count; i++)
        graph_list_append(self, block_retain(source->parts[i].block));
    return true;
}

void graph_list_free(graph_list *self) {
    for (size_t i = 0; i < self->part_count; i++) {
        block_release(self->parts[i].block);
        synopsis_release(self->parts[i].synopsis);
    }
    pager_release(self->pager);
    free(self->parts);
    *self = (graph_list){0};
}

block_slice graph_list_slice(const graph_list *self, size_t position, size_t most) {
    size_t low = 0, high = self->part_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(self->parts[middle].start <= position ? &low : &high) = middle;
    }
    const graph_list_part *part = &self->parts[low];
    size_t first = position - part->start;
    return (block_slice){part->block, first, MIN(most, part->block->count - first)};
}

bool graph_list_equal(const graph_list *a, const graph_list *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (graph_list_at(a, i).graph != graph_list_at(b, i).graph) return false;
    return true;
}

double graph_list_typical_size(const graph_list *self, const kernel_spec *spec) {
    size_t stride = self->count / 32 + 1, total = 0;
    for (size_t i = 0; i < self->count; i += stride)
        total += kernel_vertex_count(spec, graph_list_at(self, i).graph);
    return 1 + (double)total / MAX(howmany(self->count, stride), 1);
}
