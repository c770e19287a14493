#include "core/corpus/block.h"

block *block_new(uint32_t count) {
    block *self = calloc(1, sizeof *self + 2 * sizeof(void *) * count);
    if (!self) return NULL;
    atomic_init(&self->references, 1);
    self->count = count;
    self->graphs = (const graph **)(self + 1);
    self->features = (const blob **)(self->graphs + count);
    return self;
}

const block *block_retain(const block *self) {
    if (self) refcount_retain(&self->references);
    return self;
}

void block_release(const block *self) {
    if (!self || !refcount_release(&self->references)) return;
    for (uint32_t i = 0; i < self->count; i++) {
        graph_release(self->graphs[i]);
        blob_release(self->features[i]);
    }
    free(self->index);
    free((void *)self);
}

enum { EXTRACTION_BATCH = 16 };

typedef struct {
    block *filling;
    const kernel_spec *spec;
    work_context *context;
} extraction;

static bool extract_batch(void *closure, size_t batch, failure *why) {
    const extraction *job = closure;
    const blob **features = job->filling->features;
    size_t first = batch * EXTRACTION_BATCH, bytes = 0;
    for (size_t i = first; i < MIN(first + EXTRACTION_BATCH, job->filling->count); i++) {
        if (features[i]) continue;
        if (!context_continue(job->context, why) ||
            !(features[i] = kernel_extract(job->spec, job->filling->graphs[i], job->context, why)))
            return false;
        bytes += features[i]->size;
    }
    return context_reserve(job->context, bytes, why);
}

bool block_extract(block *self, const kernel_spec *spec, size_t *extracted, work_context *context,
                   failure *why) {
    *extracted = 0;
    for (uint32_t i = 0; i < self->count; i++) *extracted += !self->features[i];
    size_t batches = *extracted ? howmany(self->count, EXTRACTION_BATCH) : 0;
    return pool_run(context->pool, batches, extract_batch, &(extraction){self, spec, context}, why);
}

const void *block_index(const block *self, const kernel_spec *spec, failure *why) {
    void *index = self->index;
    if (index) return index;
    void *built = spec->kernel->index(self->features, self->count, &spec->options);
    if (!built) {
        failure_no_memory(why);
        return NULL;
    }
    /* Two threads may race to build it, which wastes less than a lock would. */
    if (atomic_compare_exchange_strong(&((block *)self)->index, &index, built)) return built;
    free(built);
    return index;
}
