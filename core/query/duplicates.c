#include "core/query/duplicates.h"

typedef struct {
    const kernel_spec *spec;
    const graph_list *graphs;
    const bool *wanted;
    work_context *context;
    uint64_t *hashes; /* by position */
} hashing;

static bool hash_part(void *closure, size_t number, failure *why) {
    const hashing *self = closure;
    const graph_list_part *part = &self->graphs->parts[number];
    graph_cursor cursor = {self->graphs, self->context};
    bool hashed = context_continue(self->context, why);
    for (size_t i = part->start; hashed && i < part->start + part->block->count; i++) {
        graph_entry entry;
        if (self->wanted && !self->wanted[i]) continue;
        hashed =
            graph_cursor_read(&cursor, i, &entry, why) &&
            operations_of(self->spec)->invariant(self->spec, entry.features, &self->hashes[i], why);
    }
    graph_cursor_close(&cursor);
    return hashed;
}

static int by_hash(const void *first, const void *second, void *closure) {
    const uint64_t *hashes = closure;
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return hashes[a] != hashes[b] ? COMPARE(hashes[a], hashes[b]) : COMPARE(a, b);
}

static void form_groups(duplicate_groups *self, uint64_t *hashes, size_t count) {
    size_t *members = self->members;
    for (size_t i = 0; i < count; i++) members[i] = i;
    qsort_r(members, count, sizeof *members, by_hash, hashes);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && hashes[members[end]] == hashes[members[first]]) end++;
        for (size_t i = first; i < end; i++)
            self->ranges[members[i]] = (struct group_range){first, end - first};
    }
}

bool duplicate_groups_find(duplicate_groups *self, const kernel_spec *spec,
                           const graph_list *graphs, const bool *wanted, work_context *context,
                           failure *why) {
    size_t count = graphs->count;
    size_t each = sizeof(uint64_t) + sizeof *self->members + sizeof *self->ranges;
    if (!context_reserve(context, count * each, why)) return false;
    hashing job = {spec, graphs, wanted, context, ALLOCATE_ZEROED(uint64_t, count)};
    *self = (duplicate_groups){ALLOCATE(size_t, count), ALLOCATE(struct group_range, count)};
    bool found = ((job.hashes && self->members && self->ranges) || failure_no_memory(why)) &&
                 pool_run(context->pool, graphs->part_count, hash_part, &job, why);
    if (found)
        form_groups(self, job.hashes, count);
    else
        duplicate_groups_free(self);
    free(job.hashes);
    return found;
}

void duplicate_groups_free(duplicate_groups *self) {
    free(self->members);
    free(self->ranges);
    *self = (duplicate_groups){0};
}
