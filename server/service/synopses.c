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
    bool same = part->block == own->stubs ||
                (part->block->count == own->count &&
                 !memcmp(part->block->graphs, own->graphs, own->count * sizeof *own->graphs));
    return same ? own : NULL;
}

/* One that was cached before the default changed is charged wrongly, and so is passed over. */
static bool take_cached(const synopsis_lookup *job, size_t number, segment *own) {
    const synopsis *found = segment_cached(own, &job->set.key).synopsis;
    bool usable = found && job->is_default == !found->budget;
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

/* Features that had to be computed are cached, since that is how they reach the database. */
static synopsis *build(const synopsis_lookup *job, segment *own, failure *why) {
    graph_entry entries[BLOCK_CAPACITY];
    cache_entry old = segment_cached(own, &job->features->set.key);
    size_t relabeled = 0;
    segment_entries(own, old.block, entries);
    feature_block *block =
        features_read(job->features, entries, NULL, own->count, &relabeled, job->context, why);
    cache_entry_release(&old);
    if (!block) return NULL;
    synopsis *built = synopses_of(job->spec)->build(job->spec, block, job->context, why);
    if (relabeled && features_cache(job->features, own, block, true, job->context))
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
    if (!made && !(made = build(job, own, why))) return false;
    keep(job, own, made, unsaved);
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
