#include "core/corpus/graph_list.h"

/* Takes over the caller's reference. */
static void append(graph_list *self, const block *part) {
    self->parts[self->part_count++] = (graph_list_part){part, self->count};
    self->count += part->count;
}

static bool make_room(graph_list *self, size_t part_count, failure *why) {
    *self = (graph_list){.parts = ALLOCATE(graph_list_part, part_count)};
    return self->parts || failure_no_memory(why);
}

typedef struct {
    const kernel_spec *spec;
    const graph_list *filling;
    work_context *context;
} extraction;

static bool extract_part(void *closure, size_t number, failure *why) {
    const extraction *job = closure;
    return block_extract((block *)job->filling->parts[number].block, job->spec, &(size_t){0},
                         job->context, why);
}

/* Retains the items, in blocks of their own. */
static bool append_items(graph_list *self, const graph_entry *items, size_t count, failure *why) {
    for (size_t done = 0; done < count; done += BLOCK_CAPACITY) {
        uint32_t size = MIN(count - done, BLOCK_CAPACITY);
        block *part = block_new(size);
        if (!part) return failure_no_memory(why);
        for (uint32_t i = 0; i < size; i++) {
            part->graphs[i] = graph_retain(items[done + i].graph);
            part->features[i] = blob_retain(items[done + i].features);
        }
        append(self, part);
    }
    return true;
}

bool graph_list_of_items(const kernel_spec *spec, const graph_entry *items, size_t count,
                         graph_list *self, work_context *context, failure *why) {
    if (make_room(self, howmany(count, BLOCK_CAPACITY), why) &&
        append_items(self, items, count, why) &&
        pool_run(context->pool, self->part_count, extract_part, &(extraction){spec, self, context},
                 why))
        return true;
    graph_list_free(self);
    return false;
}

bool graph_list_of_blocks(const block *const *blocks, size_t count, graph_list *self,
                          failure *why) {
    if (!make_room(self, count, why)) return false;
    for (size_t i = 0; i < count; i++) append(self, block_retain(blocks[i]));
    return true;
}

/* A block that is chosen whole is shared, with its index. The others' graphs are packed into full
 * blocks, since histogram kernels pay by the block. */
static bool append_chosen(graph_list *self, const graph_list *source, const bool *chosen,
                          failure *why) {
    buffer waiting = {0};
    bool appended = true;
    for (size_t p = 0; appended && p < source->part_count; p++) {
        const block *whole = source->parts[p].block;
        size_t earlier = BUFFER_COUNT(&waiting, graph_entry);
        for (uint32_t i = 0; i < whole->count; i++)
            if (chosen ? *chosen++ : whole->features[i] != whole->placeholder)
                BUFFER_PUSH(&waiting, graph_entry, {whole->graphs[i], whole->features[i]});
        size_t count = BUFFER_COUNT(&waiting, graph_entry);
        bool shared = count - earlier == whole->count;
        if (!shared && p + 1 < source->part_count) continue;
        appended = waiting.failed ? failure_no_memory(why)
                                  : append_items(self, BUFFER_ITEMS(&waiting, graph_entry),
                                                 shared ? earlier : count, why);
        if (shared) append(self, block_retain(whole));
        waiting.size = 0;
    }
    buffer_free(&waiting);
    return appended;
}

bool graph_list_subset(const graph_list *source, const bool *chosen, graph_list *self,
                       failure *why) {
    if (make_room(self, source->part_count, why) && append_chosen(self, source, chosen, why))
        return true;
    graph_list_free(self);
    return false;
}

bool graph_list_copy(const graph_list *source, graph_list *self, failure *why) {
    if (!make_room(self, source->part_count, why)) return false;
    for (size_t i = 0; i < source->part_count; i++)
        append(self, block_retain(source->parts[i].block));
    return true;
}

void graph_list_free(graph_list *self) {
    for (size_t i = 0; i < self->part_count; i++) block_release(self->parts[i].block);
    free(self->parts);
    *self = (graph_list){0};
}

graph_entry graph_list_at(const graph_list *self, size_t position) {
    size_t low = 0, high = self->part_count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(self->parts[middle].start <= position ? &low : &high) = middle;
    }
    const graph_list_part *part = &self->parts[low];
    size_t offset = position - part->start;
    return (graph_entry){part->block->graphs[offset], part->block->features[offset]};
}

const graph **graph_list_graphs(const graph_list *self) {
    const graph **all = ALLOCATE(const graph *, self->count);
    for (const graph_list_part *part = self->parts; all && part < self->parts + self->part_count;
         part++)
        memcpy(all + part->start, part->block->graphs, part->block->count * sizeof *all);
    return all;
}

const blob **graph_list_features(const graph_list *self) {
    const blob **all = ALLOCATE(const blob *, self->count);
    for (const graph_list_part *part = self->parts; all && part < self->parts + self->part_count;
         part++)
        memcpy(all + part->start, part->block->features, part->block->count * sizeof *all);
    return all;
}

bool graph_list_equal(const graph_list *a, const graph_list *b) {
    if (a->count != b->count) return false;
    for (size_t i = 0; i < a->count; i++)
        if (graph_list_at(a, i).graph != graph_list_at(b, i).graph) return false;
    return true;
}
