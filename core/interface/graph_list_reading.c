/* Reads a list's features, whether they are in memory or paged out. */
#include "core/interface/graph_list.h"

static const feature_block *read_slice(const graph_list *self, block_slice slice,
                                       work_context *context, failure *why) {
    graph_entry entries[BLOCK_CAPACITY];
    for (uint32_t i = 0; i < slice.count; i++)
        entries[i] = block_entry(slice.block, slice.first + i);
    return self->pager->read_block(self->pager, entries, slice.count, context, why);
}

bool graph_list_fetch(const graph_list *self, block_slice *slice, const feature_block **loaded,
                      work_context *context, failure *why) {
    *loaded = NULL;
    if (!block_is_paged_out(slice->block)) return true;
    if (!(*loaded = read_slice(self, *slice, context, why))) return false;
    *slice = block_whole(*loaded);
    return true;
}

typedef struct {
    graph_list *list;
    work_context *context;
} paging_in;

static bool page_in_part(void *closure, size_t number, failure *why) {
    const paging_in *job = closure;
    graph_list_part *part = &job->list->parts[number];
    if (!block_is_paged_out(part->block)) return true;
    const feature_block *loaded =
        read_slice(job->list, block_whole(part->block), job->context, why);
    if (!loaded) return false;
    block_release(part->block);
    part->block = loaded;
    return true;
}

bool graph_list_page_in(graph_list *self, work_context *context, failure *why) {
    return pool_run(context->pool, self->part_count, page_in_part, &(paging_in){self, context},
                    why);
}

const feature_block *graph_list_gather(const graph_list *self, const size_t *positions,
                                       uint32_t count, work_context *context, failure *why) {
    graph_entry entries[BLOCK_CAPACITY];
    bool complete = true;
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = graph_list_at(self, positions[i]);
        complete = complete && entries[i].features.data;
        __builtin_prefetch(entries[i].graph, 1); /* the block will count a reference to it */
    }
    return complete ? block_new(entries, count, (span){0}, context, why)
                    : self->pager->read_block(self->pager, entries, count, context, why);
}

bool graph_list_select(const graph_list *source, const size_t *positions, size_t count,
                       graph_list *self, work_context *context, failure *why) {
    if (!graph_list_start(self, howmany(count, BLOCK_CAPACITY), source->pager, why)) return false;
    while (self->count < count) {
        const feature_block *block =
            graph_list_gather(source, positions + self->count,
                              MIN(count - self->count, BLOCK_CAPACITY), context, why);
        if (!block) return graph_list_free(self), false;
        graph_list_append(self, block);
    }
    return true;
}

bool graph_cursor_read(graph_cursor *self, size_t position, graph_entry *entry, failure *why) {
    if (position < self->start || position - self->start >= self->ready.count) {
        graph_cursor_close(self);
        block_slice rest = graph_list_slice(self->list, position, BLOCK_CAPACITY);
        if (!graph_list_fetch(self->list, &rest, &self->loaded, self->context, why)) return false;
        self->start = position;
        self->ready = rest;
    }
    *entry = block_entry(self->ready.block, self->ready.first + (position - self->start));
    return true;
}

void graph_cursor_close(graph_cursor *self) {
    block_discard(self->loaded, self->context);
    *self = (graph_cursor){self->list, self->context};
}

bool graph_list_each(const graph_list *self, graph_visitor *visit, void *closure,
                     work_context *context, failure *why) {
    graph_cursor cursor = {self, context};
    bool visited = true;
    for (size_t i = 0; visited && i < self->count; i++) {
        graph_entry entry;
        visited = context_continue(context, why) && graph_cursor_read(&cursor, i, &entry, why) &&
                  visit(closure, i, entry, why);
    }
    graph_cursor_close(&cursor);
    return visited;
}

const graph *graph_list_whole_graph(const graph_list *self, size_t position, work_context *context,
                                    failure *why) {
    const graph *listed = graph_list_at(self, position).graph;
    return listed->is_stub ? self->pager->read_graph(self->pager, listed, context, why)
                           : graph_retain(listed);
}
