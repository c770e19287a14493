#include "core/engines/mapping/bounds/index.h"

/* A copy of the exact size leaves no gaps in the heap between a thousand of these. */
static bound_index *copy_out(span bytes, work_context *context, failure *why) {
    if (!context_reserve(context, bytes.size, why)) return NULL;
    bound_index *self = malloc(bytes.size);
    if (!self) {
        context_unreserve(context, bytes.size);
        return failure_no_memory(why), NULL;
    }
    memcpy(self, bytes.data, bytes.size);
    self->size = bytes.size;
    return self;
}

bound_index *bound_index_new(const mapping_model *model, const feature_block *block,
                             work_context *context, failure *why) {
    marginal_writer writer = {model, {context}};
    buffer out = {0};
    bool built = buffer_extend(&out, sizeof(bound_index) + block->count * sizeof(size_t)) ||
                 failure_no_memory(why);
    for (uint32_t i = 0; built && i < block->count; i++) {
        BUFFER_ITEMS(&out, bound_index)->starts[i] = out.size;
        built = marginals_append(&writer, block_features(block, i), &out, why);
    }
    bound_index *self = built ? copy_out(buffer_span(&out), context, why) : NULL;
    buffer_free(&out);
    marginal_writer_free(&writer);
    return self;
}
