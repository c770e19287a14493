#include "server/service/synopses.h"

#include "server/service/calibrations.h"

typedef struct {
    const feature_lookup *features;
    const kernel_spec *spec;
    const graph_list *list;
    const bool *wanted;
    work_context *context;
    feature_set set;
    bool is_default;
} synopsis_lookup;

/* The segment of a part that is to get a synopsis here, or else NULL. */
static segment *segment_to_fill(const synopsis_lookup *job, size_t number) {
    const snapshot *graphs = job->features->view->state.graphs;
    const graph_list_part *part = &job->list->parts[number];
    if (number >= graphs->segment_count || part->synopsis || !part_is_wanted(part, job->wanted))
        return NULL;
    segment *own = graphs->segments[number];
    /* Comparing the graphs reads 16 KB, so the segment's own two blocks are tried first. */
    cache_entry cached = segment_cached(own, &job->features->set.key);
    bool same = part->block == own->stubs || (part->block == cached.block && !cached.stale) ||
                (part->block->count == own->count &&
                 !memcmp(part->block->graphs, own->graphs, own->count * sizeof *own->graphs));
    cache_entry_release(&cached);
    return same ? own : NULL;
}

static bool is_wanted(const synopsis_lookup *job, size_t number, uint32_t offset) {
    return !job->wanted || job->wanted[job->list->parts[number].start + offset];
}

static bool covers_wanted(const synopsis_lookup *job, size_t number, const synopsis *digest) {
    for (uint32_t i = 0; digest->missing_count && i < job->list->parts[number].block->count; i++)
        if (!synopsis_covers(digest, i) && is_wanted(job, number, i)) return false;
    return true;
}

/* One that was cached before the default changed is charged wrongly, and so is passed over. */
static bool take_cached(const synopsis_lookup *job, size_t number, segment *own) {
    const synopsis *found = segment_cached(own, &job->set.key).synopsis;
    bool usable = found && job->is_default == !found->budget && covers_wanted(job, number, found);
    if (usable)
        part_set_synopsis(&job->list->parts[number], found);
    else
        synopsis_release(found);
    return usable;
}

/* `*found` stays NULL if the database has none. */
static bool load(const synopsis_lookup *job, const segment *own, synopsis **found, failure *why) {
    feature_row row = {own->digest};
    loaded_features loaded = {.claim = {job->context}};
    features_load(job->features->owner, &job->set, (feature_rows){own->sequences, &row, 1},
                  &loaded);
    if (row.body.data && (*found = synopsis_new(row.body.size, job->context, why)))
        memcpy((*found)->bytes, row.body.data, row.body.size);
    loaded_features_free(&loaded);
    return *found || !row.body.data;
}

static synopsis *build_from(const synopsis_lookup *job, const feature_block *block, failure *why) {
    synopsis *built = synopses_of(job->spec)->build(job->spec, block, job->context, why);
    if (built) synopsis_note_missing(built, block);
    return built;
}

/* The wanted graphs, and those of any earlier synopsis, so that filters cannot take turns at
 * replacing each other's. */
static void choose_graphs(const synopsis_lookup *job, size_t number, segment *own, bool *chosen) {
    const synopsis *earlier = segment_cached(own, &job->set.key).synopsis;
    for (uint32_t i = 0; i < own->count; i++)
        chosen[i] = is_wanted(job, number, i) || (earlier && synopsis_covers(earlier, i));
    synopsis_release(earlier);
}

/* Features that had to be computed are cached, since that is how they reach the database. But they
 * must not evict the very synopses that they are read for. */
static synopsis *build(const synopsis_lookup *job, size_t number, segment *own, failure *why) {
    const feature_block *at_hand = job->list->parts[number].block;
    if (!block_is_paged_out(at_hand)) return build_from(job, at_hand, why);
    graph_entry entries[BLOCK_CAPACITY];
    bool chosen[BLOCK_CAPACITY];
    choose_graphs(job, number, own, chosen);
    cache_entry old = segment_cached(own, &job->features->set.key);
    size_t relabeled = 0;
    segment_entries(own, old.block, entries);
    feature_block *block =
        features_read(job->features, entries, chosen, own->count, &relabeled, job->context, why);
    cache_entry_release(&old);
    if (!block) return NULL;
    synopsis *built = build_from(job, block, why);
    const memory_budget *cache = &job->features->owner->cached_sets.memory;
    bool harmless = job->is_default || cache->used + block->size <= cache->limit;
    if (relabeled && harmless && features_cache(job->features, own, block, true, job->context))
        block_release(block);
    else
        block_discard(block, job->context);
    return built;
}

/* Moves it from the request's claim to the cache, if there is room. */
static void keep(const synopsis_lookup *job, segment *own, synopsis *made, bool unsaved) {
    service *owner = job->features->owner;
    corpus *subject = job->features->view->corpus;
    cache_entry entry = {job->set.key, .synopsis = made, .unsaved = unsaved};
    if (job->is_default) {
        segment_cache(own, &entry);
        if (unsaved) write_queue_add(&owner->write_queue, subject);
    } else if (eviction_admit(&owner->cached_sets, subject, &entry.key, made->size)) {
        made->budget = &owner->cached_sets.memory;
        eviction_cache(&owner->cached_sets, subject, own, &entry);
    } else {
        return;
    }
    context_unreserve(job->context, made->size);
}

static bool fill(void *closure, size_t number, failure *why) {
    const synopsis_lookup *job = closure;
    segment *own = job->features->view->state.graphs->segments[number];
    synopsis *made = NULL;
    if (take_cached(job, number, own)) return true;
    if (!load(job, own, &made, why)) return false;
    bool unsaved = !made;
    if (!made && !(made = build(job, number, own, why))) return false;
    keep(job, own, made, unsaved && !made->missing_count);
    part_set_synopsis(&job->list->parts[number], made);
    return true;
}

static bool fill_if_missing(void *closure, size_t number, failure *why) {
    const synopsis_lookup *job = closure;
    const segment *own = segment_to_fill(job, number);
    return !own || features_fill_alone(job->features->owner, own, &job->set.key, fill, closure,
                                       number, job->context, why);
}

bool synopses_add(const feature_lookup *features, const kernel_spec *resolved,
                  const graph_list *list, const bool *wanted, work_context *context, failure *why) {
    corpus *subject = features->view->corpus;
    feature_key key = kernel_synopsis_key(resolved), usual = calibrations_default_synopses(subject);
    synopsis_lookup job = {features,
                           resolved,
                           list,
                           wanted,
                           context,
                           {subject->id, key},
                           feature_keys_equal(&key, &usual)};
    if (!job.is_default) eviction_touch(&features->owner->cached_sets, subject, &key);
    size_t missing = 0;
    for (size_t p = 0; p < list->part_count; p++) {
        segment *own = segment_to_fill(&job, p);
        missing += own && !take_cached(&job, p, own);
    }
    return !missing ||
           pool_run_within_memory(context->pool, list->part_count, fill_if_missing, &job, why);
}
