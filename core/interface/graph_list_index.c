/* Prepares a list for searches. */
#include "core/interface/graph_list.h"

typedef struct {
    const graph_list *list;
    const kernel_spec *spec;
    const bool *wanted;
    work_context *context;
} indexing;

static bool lacks_synopsis(const indexing *self, const graph_list_part *part) {
    return synopses_of(self->spec) && !part->synopsis && part_is_wanted(part, self->wanted);
}

static bool lacks_index(const indexing *self, const graph_list_part *part) {
    return operations_of(self->spec)->index && !part->block->index &&
           !block_is_paged_out(part->block) && part_is_wanted(part, self->wanted);
}

void part_set_synopsis(graph_list_part *self, const synopsis *digest) {
    if (!atomic_compare_exchange_strong(&self->synopsis, &(const synopsis *){NULL}, digest))
        synopsis_release(digest);
}

static bool add_synopsis(const indexing *self, graph_list_part *part, failure *why) {
    block_slice all = block_whole(part->block);
    const feature_block *loaded;
    if (!graph_list_fetch(self->list, &all, &loaded, self->context, why)) return false;
    const synopsis *built =
        synopses_of(self->spec)->build(self->spec, all.block, self->context, why);
    block_discard(loaded, self->context);
    if (built) part_set_synopsis(part, built);
    return built;
}

static bool index_part(void *closure, size_t number, failure *why) {
    const indexing *self = closure;
    graph_list_part *part = &self->list->parts[number];
    return (!lacks_synopsis(self, part) || add_synopsis(self, part, why)) &&
           (!lacks_index(self, part) ||
            (context_continue(self->context, why) &&
             kernel_index_block(self->spec, part->block, self->context, why)));
}

static size_t count_lacking(const indexing *self) {
    size_t lacking = 0;
    for (size_t i = 0; i < self->list->part_count; i++) {
        const graph_list_part *part = &self->list->parts[i];
        lacking += lacks_synopsis(self, part) || lacks_index(self, part);
    }
    return lacking;
}

bool graph_list_index(const graph_list *self, const kernel_spec *spec, const bool *wanted,
                      work_context *context, failure *why) {
    indexing job = {self, spec, wanted, context};
    if (synopses_of(spec) && self->pager && count_lacking(&job) &&
        !self->pager->add_synopses(self->pager, spec, self, wanted, context, why))
        return false;
    size_t lacking = count_lacking(&job);
    return !lacking ||
           pool_run(lacking > 1 ? context->pool : NULL, self->part_count, index_part, &job, why);
}
